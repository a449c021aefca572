#include "record/windows/dotnet_pipe.h"

#include <stdatomic.h>

#include "os/thread.h"
#include "record/dotnet.h"
#include "record/dotnet_messages.h"
#include "record/windows/command.h"

enum { ANSWER_MS = 10000, BUSY_MS = 1000 };

struct DotnetPipe {
    Session *session;
    int32_t pid;
    HANDLE line;
    FILE *file;
    Thread copier;
    HANDLE has_answered, has_ended; /* events that the copier sets */
    uint64_t trace_id;
    atomic_bool is_tracing, is_full;
    atomic_size_t copied_bytes;
};

/* Anyone can make a pipe of that name, so its owner is checked, and may not act as this user. */
static HANDLE line_connect(Arena *arena, int32_t pid) {
    const char *name = text_format(arena, "\\\\.\\pipe\\dotnet-diagnostic-%d", pid);
    ULONG owner = 0;
    if (!WaitNamedPipeA(name, BUSY_MS)) return NULL;
    HANDLE line = handle_keep(arena, CreateFileA(name, GENERIC_READ | GENERIC_WRITE, 0, NULL, OPEN_EXISTING,
                                                 SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, NULL));
    return line && GetNamedPipeServerProcessId(line, &owner) && owner == (ULONG)pid ? line : NULL;
}

static void *copier_run(void *untyped) {
    DotnetPipe *pipe = untyped;
    uint8_t bytes[1 << 16];
    ptrdiff_t size = os_file_read((FileHandle)pipe->line, bytes, START_ANSWER_BYTES);
    for (ptrdiff_t more = size; more > 0 && size < START_ANSWER_BYTES; size += MAX(more, 0))
        more = os_file_read((FileHandle)pipe->line, bytes + size, (size_t)(START_ANSWER_BYTES - size));
    pipe->is_tracing = start_answer_read((Bytes){bytes, (size_t)size}, &pipe->trace_id);
    SetEvent(pipe->has_answered);
    while (pipe->is_tracing && (size = os_file_read((FileHandle)pipe->line, bytes, sizeof bytes)) > 0) {
        if (!pipe->is_full) pipe->is_full = fwrite(bytes, 1, (size_t)size, pipe->file) != (size_t)size;
        pipe->copied_bytes += (size_t)size;
    }
    if (fclose(pipe->file) != 0) pipe->is_full = true;
    SetEvent(pipe->has_ended);
    return NULL;
}

static void copier_end(void *untyped) {
    DotnetPipe *pipe = untyped;
    while (WaitForSingleObject(pipe->has_ended, 1) == WAIT_TIMEOUT) CancelIoEx(pipe->line, NULL);
    os_thread_join(&pipe->copier);
}

DotnetPipe *dotnet_pipe_open(Session *session, int32_t pid) {
    Arena *arena = arena_new(session->arena);
    HANDLE line = line_connect(arena, pid);
    if (!line) return arena_free(arena), NULL;
    DotnetPipe *pipe = ARENA_NEW(arena, DotnetPipe);
    const char *path = dotnet_trace_path(arena, session, pid);
    Bytes message = message_to_start_trace(arena, (TraceSettings){session->providers, true});
    void **copier = arena_defer(arena, copier_end);
    *pipe = (DotnetPipe){session,
                         pid,
                         line,
                         os_stream_create(path, path),
                         .has_answered = handle_keep(session->arena, CreateEventW(NULL, TRUE, FALSE, NULL)),
                         handle_keep(session->arena, CreateEventW(NULL, TRUE, FALSE, NULL))};
    if (pipe->file && os_file_write((FileHandle)line, message.at, message.size) &&
        os_thread_start(&pipe->copier, copier_run, pipe))
        *copier = pipe, WaitForSingleObject(pipe->has_answered, ANSWER_MS);
    else if (pipe->file)
        fclose(pipe->file);
    if (!pipe->is_tracing)
        session_lack(session, "no .NET events of process %d: its runtime does not answer, or refused to trace", pid);
    return pipe;
}

/* A large program takes long to name its methods, so the wait goes on while bytes come. */
void dotnet_pipe_stop(DotnetPipe *pipe) {
    if (!pipe->is_tracing) return;
    Arena *scratch = arena_new(pipe->session->arena);
    HANDLE line = WaitForSingleObject(pipe->has_ended, 0) == WAIT_TIMEOUT ? line_connect(scratch, pipe->pid) : NULL;
    Bytes message = message_to_stop_trace(scratch, pipe->trace_id);
    if (line) os_file_write((FileHandle)line, message.at, message.size);
    for (size_t before = SIZE_MAX; before != pipe->copied_bytes; WaitForSingleObject(pipe->has_ended, ANSWER_MS))
        before = pipe->copied_bytes;
    if (pipe->is_full)
        session_lack(pipe->session, "no further .NET events: %s is full; set TMPDIR to another folder",
                     pipe->session->folder);
    arena_free(scratch);
}
