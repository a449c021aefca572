#include "record/linux/dotnet_traces.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/map.h"
#include "record/dotnet.h"
#include "record/linux/dotnet_ipc.h"

/* What the next connection of a runtime is for. It makes a new one whenever the last has been given a command. */
typedef enum { NEXT_START, NEXT_RESUME, NEXT_STOP, NEXT_NOTHING } NextCommand;

typedef struct Connection Connection;

typedef struct {
    int32_t pid;
    NextCommand next;
    uint64_t trace_id;
    Connection *stream, *spare; /* either may be NULL; the latter waits for a command */
} Runtime;

struct Connection {
    int *socket;
    int *file;        /* NULL unless it carries a trace */
    Runtime *runtime; /* NULL until it has greeted */
};

struct DotnetTraces {
    Session *session;
    int *epoll;
    int listener;            /* -1 if attached */
    const char *socket_path; /* NULL unless attached */
    VEC(Runtime *) runtimes;
    Map by_cookie;                         /* indexes into `runtimes` */
    size_t connection_count, stream_count; /* that are open */
    bool is_stopped;
};

static void socket_watch(const DotnetTraces *traces, int socket, Connection *connection) {
    if (epoll_ctl(*traces->epoll, EPOLL_CTL_ADD, socket, &(struct epoll_event){EPOLLIN, {connection}}) != 0)
        guard_raise(STATUS_MEMORY,
                    text_format(traces->session->arena, "cannot wait for .NET events: %s", strerror(errno)));
}

static DotnetTraces *traces_new(Session *session, int listener) {
    DotnetTraces *traces = ARENA_NEW(session->arena, DotnetTraces);
    *traces = (DotnetTraces){session, descriptor_new(session->arena), listener, .by_cookie.arena = session->arena};
    *traces->epoll = epoll_create1(EPOLL_CLOEXEC);
    return traces;
}

static Connection *connection_new(Arena *arena) {
    Connection *connection = ARENA_NEW(arena, Connection);
    connection->socket = descriptor_new(arena);
    return connection;
}

static void connection_watch(DotnetTraces *traces, Connection *connection) {
    socket_watch(traces, *connection->socket, connection);
    traces->connection_count++;
}

/* A forked process may hold the socket too, so closing it would not end the watch. */
static void connection_close(DotnetTraces *traces, Connection *connection) {
    epoll_ctl(*traces->epoll, EPOLL_CTL_DEL, *connection->socket, NULL);
    descriptor_close(connection->socket);
    traces->connection_count--;
    Runtime *runtime = connection->runtime;
    if (runtime && runtime->spare == connection) runtime->spare = NULL;
    if (!runtime || runtime->stream != connection) return;
    descriptor_close(connection->file);
    runtime->stream = NULL;
    traces->stream_count--;
}

static Runtime *runtime_add(DotnetTraces *traces, int32_t pid) {
    Runtime *runtime = ARENA_NEW(traces->session->arena, Runtime);
    runtime->pid = pid;
    return *VEC_ADD(traces->session->arena, &traces->runtimes) = runtime;
}

/* A pid can come again, as after an exec. */
static int file_create(Session *session, int32_t pid) {
    const char *stem = session_path(session, text_format(session->arena, NETTRACE_PREFIX "%" PRId32, pid)), *mark = "";
    for (int number = 2;; mark = text_format(session->arena, "-%d", number++)) {
        int file = open(text_format(session->arena, "%s%s" NETTRACE_SUFFIX, stem, mark),
                        O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file >= 0 || errno != EEXIST) return file;
    }
}

static bool trace_start(DotnetTraces *traces, Connection *connection) {
    Session *session = traces->session;
    Runtime *runtime = connection->runtime;
    if (!ipc_start_trace(session->arena, *connection->socket, (TraceSettings){session->providers, true},
                         &runtime->trace_id))
        return false;
    connection->file = descriptor_new(session->arena);
    *connection->file = file_create(session, runtime->pid);
    runtime->stream = connection;
    traces->stream_count++;
    return true;
}

static const char *failure_cause(Arena *arena, int failure) {
    return failure == ECONNREFUSED ? "the runtime refused to trace"
           : failure == EAGAIN     ? "the runtime does not answer"
                               : text_format(arena, "its diagnostics socket cannot be used (%s)", strerror(failure));
}

DotnetTraces *dotnet_traces_attach(Session *session) {
    Arena *arena = session->arena;
    const char *path = ipc_socket_path(arena, session->pid);
    if (access(path, F_OK) != 0) {
        if (bytes_find(process_file(arena, session->pid, "maps"), "/libcoreclr.so"))
            session_lack(
                session,
                "no .NET events: the process has no diagnostics socket; start it without DOTNET_EnableDiagnostics=0, or under `weft record --`");
        return NULL;
    }
    DotnetTraces *traces = traces_new(session, -1);
    traces->socket_path = path;
    Connection *connection = connection_new(arena);
    connection->runtime = runtime_add(traces, session->pid);
    if (!ipc_connect(arena, path, session->pid, connection->socket) || !trace_start(traces, connection)) {
        session_lack(session, "no .NET events: %s; start the program under `weft record --` instead",
                     failure_cause(arena, errno));
        return NULL;
    }
    connection->runtime->next = NEXT_STOP;
    connection_watch(traces, connection);
    return traces;
}

DotnetTraces *dotnet_traces_accept(Session *session, int listener) {
    DotnetTraces *traces = traces_new(session, listener);
    socket_watch(traces, listener, NULL);
    return traces;
}

int dotnet_traces_descriptor(const DotnetTraces *traces) { return *traces->epoll; }

bool dotnet_traces_are_under_way(const DotnetTraces *traces) { return traces->stream_count > 0; }

bool dotnet_traces_have_callers(const DotnetTraces *traces) { return traces->connection_count > 0; }

/* Gives the runtime's spare connection its command, if one is due. */
static void runtime_advance(DotnetTraces *traces, Runtime *runtime) {
    Session *session = traces->session;
    Connection *spare = runtime->spare;
    if (!spare || runtime->next == NEXT_NOTHING ||
        (runtime->next == NEXT_STOP && !(traces->is_stopped && runtime->stream)))
        return;
    runtime->spare = NULL;
    NextCommand command = runtime->next++;
    if (command == NEXT_RESUME) ipc_resume(session->arena, *spare->socket);
    if (command == NEXT_STOP) ipc_stop_trace(session->arena, *spare->socket, runtime->trace_id);
    if (command == NEXT_START && !trace_start(traces, spare)) {
        session_lack(session, "no .NET events of process %" PRId32 ": %s", runtime->pid,
                     failure_cause(session->arena, errno));
        connection_close(traces, spare);
    }
}

/* Anyone may call, so that a child that has become another user does not wait for ever. Only this user is traced. */
static void greeting_take(DotnetTraces *traces, Connection *connection) {
    IpcGreeting greeting;
    struct ucred peer;
    if (recv(*connection->socket, &greeting, sizeof greeting, MSG_DONTWAIT) != sizeof greeting ||
        strncmp(greeting.magic, "ADVR_V1", sizeof greeting.magic) != 0 ||
        getsockopt(*connection->socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0) {
        connection_close(traces, connection);
        return;
    }
    uint32_t *index = map_at(&traces->by_cookie, (uint32_t)peer.pid, load_u64(greeting.cookie));
    if (*index == NONE) {
        *index = (uint32_t)traces->runtimes.count;
        runtime_add(traces, peer.pid)->next = traces->is_stopped || peer.uid != geteuid() ? NEXT_RESUME : NEXT_START;
    }
    connection->runtime = traces->runtimes.at[*index];
    connection->runtime->spare = connection;
    runtime_advance(traces, connection->runtime);
}

/* What comes on a connection that carries no trace is the answer to a command, which is not needed. */
static void connection_drain(DotnetTraces *traces, Connection *connection) {
    char bytes[1 << 16];
    ssize_t size = read(*connection->socket, bytes, sizeof bytes);
    if (size > 0 && (!connection->file || write(*connection->file, bytes, (size_t)size) == size)) return;
    if (size > 0)
        session_lack(traces->session, "no further .NET events: %s is full; set TMPDIR to another folder",
                     traces->session->folder);
    connection_close(traces, connection);
}

static void caller_accept(DotnetTraces *traces) {
    Connection *connection = connection_new(traces->session->arena);
    if ((*connection->socket = accept4(traces->listener, NULL, NULL, SOCK_CLOEXEC)) < 0) return;
    ipc_limit_waits(*connection->socket);
    connection_watch(traces, connection);
}

bool dotnet_traces_serve(DotnetTraces *traces, int most_ms) {
    struct epoll_event ready[64];
    int count = epoll_wait(*traces->epoll, ready, COUNT_OF(ready), most_ms);
    for (int i = 0; i < count; i++) {
        Connection *connection = ready[i].data.ptr;
        if (!connection)
            caller_accept(traces);
        else if (!connection->runtime)
            greeting_take(traces, connection);
        else
            connection_drain(traces, connection);
    }
    return count > 0 || (count < 0 && errno == EINTR);
}

static void attached_stop(DotnetTraces *traces, Runtime *runtime) {
    enum { ENDING_MS = 1000 }; /* a runtime that exits removes its socket before it closes the stream */
    Arena *arena = traces->session->arena;
    int *line = descriptor_new(arena);
    if ((ipc_connect(arena, traces->socket_path, runtime->pid, line) &&
         ipc_stop_trace(arena, *line, runtime->trace_id)) ||
        poll(&(struct pollfd){*runtime->stream->socket, POLLRDHUP}, 1, ENDING_MS) != 0)
        return;
    session_lack(traces->session,
                 "no names from the end of the .NET trace: its runtime can no longer be asked to stop");
    connection_close(traces, runtime->stream);
}

void dotnet_traces_stop(DotnetTraces *traces) {
    traces->is_stopped = true;
    for (size_t i = 0; i < traces->runtimes.count; i++) {
        Runtime *runtime = traces->runtimes.at[i];
        if (runtime->stream && traces->socket_path) attached_stop(traces, runtime);
        runtime_advance(traces, runtime);
    }
    while (traces->stream_count > 0 && dotnet_traces_serve(traces, IPC_TIMEOUT_S * 1000)) continue;
    for (size_t i = 0; i < traces->runtimes.count; i++)
        if (traces->runtimes.at[i]->stream) connection_close(traces, traces->runtimes.at[i]->stream);
    dotnet_traces_serve(traces, 0);
}
