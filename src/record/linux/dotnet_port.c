#include "record/linux/dotnet_port.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/file.h"
#include "record/linux/exit_hook.h"

static void port_remove(const DotnetPort *port) {
    unlink(port->path);
    unlink(port->hook_path);
    rmdir(port->folder);
}

static bool port_has_users(const DotnetPort *port) {
    return poll(&(struct pollfd){*port->users_pipe[0]}, 1, 0) == 0 ||
           (port->traces && dotnet_traces_have_callers(port->traces));
}

static void port_close(void *handle) {
    DotnetPort *port = handle;
    descriptor_close(port->users_pipe[1]);
    if (port->successor > 0) {
        if (port_has_users(port)) return;
        kill(port->successor, SIGKILL);
        waitpid(port->successor, NULL, 0);
    }
    port_remove(port);
}

typedef struct {
    Session *session;
    DotnetPort *port;
} Successor;

/* Runtimes that were connected call again at once, and are waited for. */
static Status successor_serve(void *argument) {
    enum { LINGER_MS = 500 };
    const Successor *successor = argument;
    DotnetPort *port = successor->port;
    port->traces = dotnet_traces_accept(successor->session, *port->listener);
    dotnet_traces_stop(port->traces);
    while (dotnet_traces_serve(port->traces, LINGER_MS) || port_has_users(port)) continue;
    return STATUS_OK;
}

/* It has a session of its own, so that what kills the whole group spares it, and keeps no stream of the caller's open.
 */
static _Noreturn void successor_run(Session *session, DotnetPort *port) {
    setsid();
    prctl(PR_SET_NAME, "weft-dotnet");
    int nothing = open("/dev/null", O_RDWR);
    for (int file = 0; file <= STDERR_FILENO; file++) dup2(nothing, file);
    descriptor_close(port->owner_pipe[1]);
    descriptor_close(port->users_pipe[1]);
    while (poll(&(struct pollfd){*port->owner_pipe[0]}, 1, -1) < 0 && errno == EINTR) continue;
    guard_call(&(Error){0}, successor_serve, &(Successor){session, port});
    port_remove(port);
    _exit(0);
}

static bool pipe_open(Arena *arena, int *ends[2]) {
    int made[2];
    ends[0] = descriptor_new(arena), ends[1] = descriptor_new(arena);
    if (pipe2(made, O_CLOEXEC) != 0) return false;
    *ends[0] = made[0], *ends[1] = made[1];
    return true;
}

/* Its number is above those that a script chooses for itself. */
static bool descriptor_hand_over(int *descriptor) {
    enum { LEAST_NUMBER = 30 };
    int copy = fcntl(*descriptor, F_DUPFD, LEAST_NUMBER);
    descriptor_close(descriptor);
    return (*descriptor = copy) >= 0;
}

/* An address is short, and the runtime splits its lists of ports and hooks at commas, semicolons and colons. */
static const char *parent_folder(Arena *arena) {
    enum { MOST_BYTES = 80 };
    const char *folder = TEMPORARY_FOLDER();
    return *folder == '/' && strlen(folder) <= MOST_BYTES && !strpbrk(folder, ",;:")
               ? arena_copy(arena, bytes_of(folder))
               : "/tmp";
}

static bool port_listen(const DotnetPort *port) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, port->path, strlen(port->path));
    return (*port->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) >= 0 &&
           bind(*port->listener, (struct sockaddr *)&address, sizeof address) == 0 && chmod(port->path, 0666) == 0 &&
           chmod(port->folder, 0711) == 0 && listen(*port->listener, SOMAXCONN) == 0;
}

Status dotnet_port_open(Session *session, DotnetPort **opened, Error *error) {
    Arena *arena = session->arena;
    DotnetPort *port = *opened = ARENA_NEW(arena, DotnetPort);
    char *folder = text_format(arena, "%s/weft-port-XXXXXX", parent_folder(arena));
    port->listener = descriptor_new(arena);
    if (pipe_open(arena, port->owner_pipe) && pipe_open(arena, port->users_pipe) &&
        descriptor_hand_over(port->users_pipe[1]) && (port->folder = mkdtemp(folder))) {
        port->path = text_format(arena, "%s/dotnet", folder);
        port->hook_path = text_format(arena, "%s/" EXIT_HOOK_FILE, folder);
        *arena_defer(arena, port_close) = port;
        if (port_listen(port) && (port->successor = fork()) == 0) successor_run(session, port);
    }
    if (port->successor <= 0)
        return error_set(error, STATUS_OUTPUT, "%s: cannot hold a socket for .NET: %s; set TMPDIR to another folder",
                         parent_folder(arena), strerror(errno));
    port->traces = dotnet_traces_accept(session, *port->listener);
    return STATUS_OK;
}
