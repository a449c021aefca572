#include "record/linux/dotnet_ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/lines.h"

static bool message_send(Bytes message, int line) {
    if (message.size == 0) return errno = E2BIG, false;
    return send(line, message.at, message.size, MSG_NOSIGNAL) == (ssize_t)message.size;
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
    uint8_t answer[START_ANSWER_BYTES];
    ssize_t size = message_send(message_to_start_trace(arena, settings), line)
                       ? recv(line, answer, sizeof answer, MSG_WAITALL)
                       : -1;
    return size >= 0 && (start_answer_read((Bytes){answer, (size_t)size}, id) || (errno = ECONNREFUSED, false));
}

bool ipc_stop_trace(Arena *arena, int line, uint64_t id) {
    return message_send(message_to_stop_trace(arena, id), line);
}

bool ipc_resume(Arena *arena, int line) { return message_send(message_to_resume(arena), line); }
