/* Records zones, and .NET through EventPipe. A command's runtimes write their own files where the environment can say
 * all that is wanted. Else each is attached to as soon as it has its pipe. */
#include "record/record.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/map.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/system.h"
#include "record/archive.h"
#include "record/dotnet.h"
#include "record/windows/command.h"
#include "record/windows/dotnet_pipe.h"
#include "symbols/stored_names.h"

typedef struct {
    Session session;
    RecordResult *result;
    Command command; /* only `process` if it was attached to */
    bool attaches;   /* to the command's processes */
    Map attached;    /* by pid */
    VEC(DotnetPipe *) pipes;
} Recording;

const char *signal_name(Arena *arena, int number) {
    return (DWORD)number == STATUS_CONTROL_C_EXIT ? "Ctrl-C" : text_format(arena, "exception 0x%X", (unsigned)number);
}

static HANDLE process_open(Arena *arena, int32_t pid) {
    return handle_keep(arena, OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, (DWORD)pid));
}

const char *record_process_name(Arena *arena, int32_t pid) {
    wchar_t path[OS_PATH_BYTES];
    DWORD count = OS_PATH_BYTES;
    void **name = arena_defer(arena, free);
    return *name =
               QueryFullProcessImageNameW(process_open(arena, pid), 0, path, &count) ? win32_narrow(path, count) : NULL;
}

static void folder_remove(const char *folder) {
    FolderReader *reader = os_folder_open(folder);
    for (const char *name; reader && (name = os_folder_next(reader));) {
        char path[2 * OS_PATH_BYTES];
        snprintf(path, sizeof path, "%s/%s", folder, name);
        if (strcmp(name, STORED_FOLDER) == 0) folder_remove(path);
        if (*name != '.') os_remove_file(path);
    }
    if (reader) os_folder_close(reader);
    wchar_t *wide = win32_path(folder);
    if (wide) RemoveDirectoryW(wide);
    free(wide);
}

static void folder_drop(void *folder) { folder_remove(folder); }

/* Its path is whole, since the command may change its folder. */
static Status folder_open(Session *session, Error *error) {
    Arena *arena = session->arena;
    const char *parent = TEMPORARY_FOLDER();
    uint64_t unique = 0;
    os_random(&unique, sizeof unique);
    void **wide = arena_defer(arena, free), **whole = arena_defer(arena, free),
         **made = arena_defer(arena, folder_drop);
    wchar_t full[OS_PATH_BYTES];
    if (!(*wide = win32_wide(text_format(arena, "%s/weft-%" PRIx64, parent, unique))) ||
        !_wfullpath(full, *wide, COUNT_OF(full)) || !(*whole = win32_narrow(full, wcslen(full))) ||
        !os_make_folder(*whole))
        return error_set(error, STATUS_OUTPUT, "%s: cannot hold temporary files: %s; set TMPDIR to another folder",
                         parent, strerror(errno));
    session->folder = *made = *whole;
    return folder_make(arena, session_path(session, STORED_FOLDER), error);
}

static void process_attach(Recording *self, int32_t pid) {
    DotnetPipe *pipe =
        map_get(&self->attached, 0, (uint32_t)pid) == NONE ? dotnet_pipe_open(&self->session, pid) : NULL;
    if (!pipe) return;
    *map_at(&self->attached, 0, (uint32_t)pid) = true;
    *VEC_ADD(self->session.arena, &self->pipes) = pipe;
}

static bool is_denied(int32_t pid) {
    return !OpenProcess(SYNCHRONIZE, FALSE, (DWORD)pid) && GetLastError() == ERROR_ACCESS_DENIED;
}

static Status attachment_start(Recording *self, Error *error) {
    Session *session = &self->session;
    if (!(self->command.process = process_open(session->arena, session->pid)))
        return error_set(error, STATUS_INPUT,
                         is_denied(session->pid) ? "process %" PRId32
                                                   " is another account's; run Weft as an administrator"
                                                 : "there is no running process %" PRId32,
                         session->pid);
    const char *name = record_process_name(session->arena, session->pid);
    if (name) *VEC_ADD(session->arena, &session->command) = name;
    process_attach(self, session->pid);
    if (self->pipes.count > 0) return STATUS_OK;
    return error_set(error, STATUS_INPUT,
                     "process %" PRId32
                     " has no .NET diagnostics pipe, and on Windows Weft attaches only to .NET 5 and later",
                     session->pid);
}

static Status recording_start(Recording *self, Error *error) {
    Session *session = &self->session;
    const RecordRequest *request = session->request;
    Arena *arena = session->arena;
    if (request->takes_heap) return error_set(error, STATUS_USAGE, "--heap is not available on Windows");
    if (!request->early_rate_hz || request->buffer_bytes || request->stack_bytes != USUAL_STACK_BYTES)
        return error_set(error, STATUS_USAGE,
                         "--rate, --buffer and --stack-size are for Linux's samples, and not available on Windows");
    session->providers = providers_complete(session);
    providers_add_requests(session);
    Status status = session_check_output(session, error);
    if (status == STATUS_OK) status = folder_open(session, error);
    if (status != STATUS_OK) return status;
    if (!request->command) return attachment_start(self, error);
    if ((status = dotnet_choose_port(session, &self->attaches, error)) != STATUS_OK) return status;
    PathVec settings = {0};
    dotnet_settings_add(session, !self->attaches, NULL, NULL, &settings);
    const char *zones = text_format(arena, "WEFT_RECORD_DIR=%s", session->folder);
    *VEC_ADD(arena, &settings) = zones;
    for (const char *const *word = request->command; *word; word++) *VEC_ADD(arena, &session->command) = *word;
    status = command_start(arena, request->command, settings, &self->command, error);
    session->pid = self->command.pid;
    if (status != STATUS_OK) self->result->exit_status = EXIT_NOT_STARTED;
    return status;
}

enum { STOP_ASKED = 1, STOP_NOW = 2 };
static atomic_int stop_wish; /* the console's handler has no argument */

/* The system ends a process once its handler has returned from the console's closing, or else after some seconds. */
static BOOL WINAPI on_console_event(DWORD event) {
    stop_wish += event == CTRL_C_EVENT ? STOP_ASKED : STOP_NOW;
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

/* Ctrl-C reaches the command by itself, unless that has only a window. Returns whether the process has ended. */
static bool recording_follow(Recording *self) {
    enum { TICK_MS = 10, PATIENCE_TICKS = 100 };
    Session *session = &self->session;
    const RecordRequest *request = session->request;
    int64_t end_ns = request->dur ? os_now_ns() + MIN(request->dur, INT64_MAX / 2) : INT64_MAX;
    for (int asked_ticks = 0; WaitForSingleObject(self->command.process, TICK_MS) == WAIT_TIMEOUT;) {
        session->was_interrupted = stop_wish > 0;
        if (os_now_ns() >= end_ns || stop_wish >= (session_is_attached(session) ? STOP_ASKED : STOP_NOW)) return false;
        if (stop_wish > 0 && ++asked_ticks == PATIENCE_TICKS) {
            request->warn(request->context, "the command goes on; another Ctrl-C saves the recording and ends it");
            request->started(request->context);
        }
        Arena *scratch = arena_new(session->arena);
        IntVec pids = self->attaches ? command_processes(scratch, &self->command) : (IntVec){0};
        VEC_EACH(const int64_t, pid, pids) process_attach(self, (int32_t)*pid);
        arena_free(scratch);
    }
    session->was_interrupted = stop_wish > 0;
    return true;
}

/* As the system's codes have it, and those of C++ and .NET. A program's own -1 is none. */
static bool is_exception(DWORD status) { return status >= 0x80000000 && status < 0xF0000000; }

/* Until they are gone, their files can be neither read whole nor removed. */
static void processes_end(Recording *self) {
    enum { MOST_MS = 5000 };
    Arena *arena = self->session.arena;
    IntVec pids = command_processes(arena, &self->command);
    HANDLE *handles = ARENA_ARRAY(arena, HANDLE, pids.count);
    for (size_t i = 0; i < pids.count; i++) handles[i] = process_open(arena, (int32_t)pids.at[i]);
    TerminateJobObject(self->command.job, 1);
    for (size_t i = 0; i < pids.count; i++) WaitForSingleObject(handles[i], MOST_MS);
}

static Status recording_finish(Recording *self, bool has_ended, Error *error) {
    Session *session = &self->session;
    RecordResult *result = self->result;
    DWORD status = 0;
    for (size_t i = 0; i < self->pipes.count; i++) dotnet_pipe_stop(self->pipes.at[i]);
    result->was_interrupted = session->was_interrupted;
    if (!session_is_attached(session) && !has_ended) {
        processes_end(self);
    } else if (!session_is_attached(session) && GetExitCodeProcess(self->command.process, &status)) {
        result->exit_status = session->exit_status = (int)status;
        result->end_signal = session->end_signal = is_exception(status) ? (int)status : 0;
        if (command_processes(session->arena, &self->command).count > 0)
            session_lack(
                session,
                "nothing more of the processes that outlive the command; record the program itself, and not its launcher");
    }
    return archive_save(session, &result->is_written, error);
}

Status record_run(Arena *arena, const RecordRequest *request, RecordResult *result, Error *error) {
    Arena *own = arena_new(arena);
    Recording *self = ARENA_NEW(arena, Recording);
    *result = (RecordResult){0};
    *self = (Recording){{own, request, .pid = request->pid, .exit_status = -1}, result, .attached.arena = own};
    stop_wish = 0;
    SetConsoleCtrlHandler(on_console_event, TRUE);
    Status status = recording_start(self, error);
    if (status == STATUS_OK) {
        session_lack(&self->session, "no kernel events: on Windows, record those with wpr, as docs/windows.md shows");
        request->started(request->context);
        status = recording_finish(self, recording_follow(self), error);
    }
    arena_free(own);
    SetConsoleCtrlHandler(on_console_event, FALSE);
    return status;
}
