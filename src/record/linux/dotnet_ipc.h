/* The .NET runtime's diagnostics socket. A connection takes one command. */
#pragma once

#include "record/dotnet_messages.h"
#include "record/linux/process.h"

/* What a runtime says first on each connection that it makes to a diagnostics port. */
typedef struct {
    char magic[8];
    uint8_t cookie[16]; /* of one start of one runtime */
    uint8_t pid_and_spare[10];
} IpcGreeting;

/* The socket on which a process's runtime listens, if it has one. */
const char *ipc_socket_path(Arena *arena, int32_t pid);

/* False with errno set, as are the rest. `line` is set either way. */
bool ipc_connect(Arena *arena, const char *path, int32_t pid, int *line);

/* Makes reads and writes give up after this long. */
enum { IPC_TIMEOUT_S = 10 };
void ipc_limit_waits(int line);

/* The connection then carries the trace. ECONNREFUSED if the runtime will not. */
bool ipc_start_trace(Arena *arena, int line, TraceSettings settings, uint64_t *id);

/* The runtime then writes the names of its methods, and ends the trace. */
bool ipc_stop_trace(Arena *arena, int line, uint64_t id);

/* Lets a runtime go on that waits at its start. */
bool ipc_resume(Arena *arena, int line);
