#include "record/dotnet_ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistr.h>

#include "base/lines.h"

enum { HEADER_BYTES = 20, SIZE_AT = 14, COMMAND_AT = 17 };
enum { SET_EVENT_PIPE = 2, SET_PROCESS = 4 };

static Text message_begin(Arena *arena, uint8_t set, uint8_t command) {
    const uint8_t rest[] = {0, 0, 0, set, command, 0, 0};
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

static bool message_send(Text *message, int line) {
    if (message->size > UINT16_MAX) return errno = E2BIG, false;
    memcpy(message->at + SIZE_AT, &(uint16_t){(uint16_t)message->size}, sizeof(uint16_t));
    return send(line, message->at, message->size, MSG_NOSIGNAL) == (ssize_t)message->size;
}

void ipc_limit_waits(int line) {
    const struct timeval timeout = {IPC_TIMEOUT_S};
    setsockopt(line, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
}

/* Anyone can make a socket in /tmp, so its owner is checked. */
bool ipc_connect(Arena *arena, const char *path, int32_t pid, int *line) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer;
    int *place = descriptor_new(arena); /* its whole path may be too long for an address */
    if ((*place = open(path, O_PATH | O_CLOEXEC)) < 0 || (*line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", *place);
    ipc_limit_waits(*line);
    if (connect(*line, (struct sockaddr *)&address, sizeof address) != 0 ||
        getsockopt(*line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0)
        return false;
    if (peer.pid != pid) errno = EPERM;
    return peer.pid == pid;
}

static Bytes entry_find(Bytes entries, char separator, const char *prefix) {
    while (entries.size > 0) {
        Bytes entry = bytes_split(&entries, separator);
        if (bytes_skip(&entry, prefix)) return entry;
    }
    return (Bytes){0};
}

/* It is named after the process as that sees itself, which differs in a container. The runtime cuts a path that is too
 * long for a socket. */
const char *ipc_socket_path(Arena *arena, int32_t pid) {
    enum { START_TIME = 22, MOST_BYTES = 107 };
    int32_t tid = process_live_thread(arena, pid);
    Bytes folder = entry_find(process_file(arena, tid, "environ"), '\0', "TMPDIR="),
          ids = entry_find(process_file(arena, pid, "status"), '\n', "NSpid:"), own = word_take_last(&ids);
    if (folder.size == 0) folder = bytes_of("/tmp");
    bytes_cut_suffix(&folder, "/");
    const char *path = text_format(arena, "%s/dotnet-diagnostic-%s-%s-socket", arena_copy(arena, folder),
                                   own.size ? arena_copy(arena, own) : text_format(arena, "%" PRId32, pid),
                                   arena_copy(arena, process_stat(arena, pid, START_TIME)));
    return text_format(arena, "/proc/%" PRId32 "/%s/%.*s", tid, *path == '/' ? "root" : "cwd", MOST_BYTES, path);
}

bool ipc_start_trace(Arena *arena, int line, TraceSettings settings, uint64_t *id) {
    const ProviderVec providers = settings.providers;
    enum { COLLECT_TRACING_2 = 3, BUFFER_MB = 256, NETTRACE = 1 };
    Text message = message_begin(arena, SET_EVENT_PIPE, COLLECT_TRACING_2);
    text_add_le(&message, settings.buffer_mb ? settings.buffer_mb : BUFFER_MB, 4);
    text_add_le(&message, NETTRACE, 4);
    text_add_le(&message, settings.ends_with_names, 1);
    text_add_le(&message, providers.count, 4);
    for (const Provider *provider = providers.at; provider < providers.at + providers.count; provider++) {
        text_add_le(&message, provider->keywords, 8);
        text_add_le(&message, provider->level, 4);
        message_add_text(&message, provider->name);
        message_add_text(&message, provider->arguments);
    }
    uint8_t answer[HEADER_BYTES + sizeof *id];
    ssize_t size = message_send(&message, line) ? recv(line, answer, sizeof answer, MSG_WAITALL) : -1;
    if (size < 0) return false;
    if (size != sizeof answer || answer[COMMAND_AT] != 0) return errno = ECONNREFUSED, false;
    *id = load_u64(answer + HEADER_BYTES);
    return true;
}

bool ipc_stop_trace(Arena *arena, int line, uint64_t id) {
    enum { STOP_TRACING = 1 };
    Text message = message_begin(arena, SET_EVENT_PIPE, STOP_TRACING);
    text_add_le(&message, id, 8);
    return message_send(&message, line);
}

bool ipc_resume(Arena *arena, int line) {
    enum { RESUME_RUNTIME = 1 };
    Text message = message_begin(arena, SET_PROCESS, RESUME_RUNTIME);
    return message_send(&message, line);
}
