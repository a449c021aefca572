/* The .NET runtime's diagnostics protocol, as far as starting and stopping a trace. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <unistr.h>

#include "base/lines.h"
#include "record/dotnet.h"

enum { HEADER_BYTES = 20, SIZE_AT = 14, COMMAND_AT = 17, STOP_TRACING = 1, COLLECT_TRACING_2 = 3, PATIENCE_S = 10 };

static Text message_begin(Arena *arena, uint8_t command) {
    enum { EVENT_PIPE = 2 };
    const uint8_t rest[] = {0, 0, 0, EVENT_PIPE, command, 0, 0};
    Text message = {.arena = arena};
    text_add(&message, "DOTNET_IPC_V1");
    text_add_bytes(&message, (Bytes){rest, sizeof rest});
    return message;
}

/* Its length in units, with the zero that ends it; or only a length of 0. */
static void message_add_text(Text *message, const char *text) {
    size_t count = strlen(text) + 1;
    uint16_t *room = ARENA_ARRAY(message->arena, uint16_t, count);
    if (!*text || !u8_to_u16((const uint8_t *)text, count, room, &count)) count = 0;
    text_add_le(message, count, 4);
    text_add_bytes(message, (Bytes){(const uint8_t *)room, 2 * count});
}

/* Each command has a connection of its own. Anyone can make a socket in /tmp, so its owner is checked. */
static bool message_send(const DotnetLink *link, Text *message, int *line) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    const struct timeval patience = {PATIENCE_S};
    int *place = descriptor_new(message->arena); /* its whole path may be too long for an address */
    if ((*place = open(link->socket_path, O_PATH | O_CLOEXEC)) < 0 ||
        (*line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", *place);
    setsockopt(*line, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(*line, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    if (connect(*line, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockopt(*line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    if (peer.pid != link->session->pid) return errno = EPERM, false;
    if (message->size > UINT16_MAX) return errno = E2BIG, false;
    memcpy(message->at + SIZE_AT, &(uint16_t){(uint16_t)message->size}, sizeof(uint16_t));
    return send(*line, message->at, message->size, MSG_NOSIGNAL) == (ssize_t)message->size;
}

static Bytes entry_find(Bytes entries, char separator, const char *prefix) {
    while (entries.size > 0) {
        Bytes entry = bytes_split(&entries, separator);
        if (bytes_skip(&entry, prefix)) return entry;
    }
    return (Bytes){0};
}

/* It is named after the process as that sees itself, which differs in a container. */
static const char *socket_path(Arena *arena, int32_t pid) {
    enum { START_TIME = 22 };
    Bytes folder = entry_find(process_file(arena, pid, "environ"), '\0', "TMPDIR="),
          ids = entry_find(process_file(arena, pid, "status"), '\n', "NSpid:"), own = word_take_last(&ids);
    if (folder.size == 0) folder = bytes_of("/tmp");
    return text_format(arena, "/proc/%" PRId32 "/%s/%s/dotnet-diagnostic-%s-%s-socket", pid,
                       folder.at[0] == '/' ? "root" : "cwd", arena_copy(arena, folder),
                       own.size ? arena_copy(arena, own) : text_format(arena, "%" PRId32, pid),
                       arena_copy(arena, process_stat(arena, pid, START_TIME)));
}

static Text collect_message(const Session *session) {
    enum { BUFFER_MB = 256, NETTRACE = 1 };
    const ProviderVec *providers = &session->request->providers;
    Text message = message_begin(session->arena, COLLECT_TRACING_2);
    text_add_le(&message, BUFFER_MB, 4);
    text_add_le(&message, NETTRACE, 4);
    text_add_le(&message, true, 1); /* names at the end */
    text_add_le(&message, providers->count, 4);
    for (const Provider *provider = providers->at; provider < providers->at + providers->count; provider++) {
        text_add_le(&message, provider->keywords, 8);
        text_add_le(&message, provider->level, 4);
        message_add_text(&message, provider->name);
        message_add_text(&message, provider->arguments);
    }
    return message;
}

DotnetLink *dotnet_attach(Session *session) {
    Arena *arena = session->arena;
    DotnetLink *link = ARENA_NEW(arena, DotnetLink);
    *link = (DotnetLink){session, socket_path(arena, session->pid), descriptor_new(arena), descriptor_new(arena)};
    if (access(link->socket_path, F_OK) != 0) {
        if (bytes_find(process_file(arena, session->pid, "maps"), "/libcoreclr.so"))
            session_lack(
                session,
                "no .NET events: the process has no diagnostics socket; start it without DOTNET_EnableDiagnostics=0, or under `weft record --`");
        return NULL;
    }
    Text message = collect_message(session);
    uint8_t answer[HEADER_BYTES + sizeof link->id];
    ssize_t size =
        message_send(link, &message, link->stream) ? recv(*link->stream, answer, sizeof answer, MSG_WAITALL) : -1;
    if (size != sizeof answer || answer[COMMAND_AT] != 0) {
        session_lack(session, "no .NET events: %s; start the program under `weft record --` instead",
                     size >= 0 ? "the runtime refused to trace"
                     : errno == EAGAIN
                         ? "the runtime does not answer"
                         : text_format(arena, "its diagnostics socket cannot be used (%s)", strerror(errno)));
        return NULL;
    }
    link->id = load_u64(answer + HEADER_BYTES);
    *link->file =
        open(session_path(session, text_format(arena, NETTRACE_PREFIX "%" PRId32 NETTRACE_SUFFIX, session->pid)),
             O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return link;
}

void dotnet_drain(DotnetLink *link) {
    char bytes[1 << 16];
    ssize_t size = read(*link->stream, bytes, sizeof bytes);
    if (size > 0 && write(*link->file, bytes, (size_t)size) == size) return;
    if (size > 0)
        session_lack(link->session, "no further .NET events: %s is full; set TMPDIR to another folder",
                     link->session->folder);
    descriptor_close(link->stream);
}

void dotnet_detach(DotnetLink *link) {
    enum { ENDING_MS = 1000 }; /* a runtime that exits removes its socket before it closes the stream */
    Text message = message_begin(link->session->arena, STOP_TRACING);
    text_add_le(&message, link->id, 8);
    int *line = descriptor_new(link->session->arena);
    if (*link->stream >= 0 && !message_send(link, &message, line) &&
        poll(&(struct pollfd){*link->stream, POLLRDHUP}, 1, ENDING_MS) == 0) {
        session_lack(link->session,
                     "no names from the end of the .NET trace: its runtime can no longer be asked to stop");
        descriptor_close(link->stream);
    }
    while (*link->stream >= 0 && poll(&(struct pollfd){*link->stream, POLLIN}, 1, PATIENCE_S * 1000) > 0)
        dotnet_drain(link);
}
