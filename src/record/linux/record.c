#include "record/record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "record/archive.h"
#include "record/dotnet.h"
#include "record/linux/child.h"
#include "record/linux/counters.h"
#include "record/linux/dotnet_port.h"
#include "record/linux/dotnet_windows.h"
#include "record/linux/exit_hook.h"
#include "record/linux/flight_recorder.h"
#include "record/linux/perf_open.h"
#include "record/linux/sampler.h"
#include "record/linux/script_runtimes.h"
#include "record/linux/workplace.h"

typedef struct {
    Session session;
    RecordResult *result;
    Child *child;
    DotnetWindows *windows;
    Sampler *sampler; /* each of these three may be NULL */
    Counters *counters;
    DotnetTraces *dotnet;
    PollVec waits;
    int64_t pause_ns; /* that the sampler asks for */
    struct rlimit files_before;
    bool is_out_of_time, is_stopped;
} Recording;

enum { WAIT_SIGNALS, WAIT_DOTNET };

static bool process_lives(Arena *arena, int32_t pid) {
    enum { STATE = 3, THREADS = 20 };
    Arena *scratch = arena_new(arena);
    Bytes state = process_stat(scratch, pid, STATE);
    bool lives = state.size > 0 && (!strchr("ZX", state.at[0]) || !bytes_are(process_stat(scratch, pid, THREADS), "1"));
    arena_free(scratch);
    return lives;
}

static Status process_check(Arena *arena, int32_t pid, Error *error) {
    struct stat about;
    if (!process_lives(arena, pid) || stat(text_format(arena, "/proc/%" PRId32, pid), &about) != 0)
        return error_set(error, STATUS_INPUT, "there is no running process %" PRId32, pid);
    const char *group = strstr(arena_copy(arena, process_file(arena, pid, "status")), "\nTgid:");
    long leader = group ? strtol(group + strlen("\nTgid:"), NULL, 10) : pid;
    if (leader != pid)
        return error_set(error, STATUS_INPUT, "%" PRId32 " is a thread; its process is --pid %ld", pid, leader);
    if (geteuid() != 0 && about.st_uid != geteuid())
        return error_set(error, STATUS_INPUT, "process %" PRId32 " belongs to another user; record as that user", pid);
    return STATUS_OK;
}

static void file_limit_restore(void *limit) { setrlimit(RLIMIT_NOFILE, limit); }

/* Each thread needs a descriptor for each core and event. The command keeps the limit that it had. */
static void file_limit_raise(Recording *self) {
    if (getrlimit(RLIMIT_NOFILE, &self->files_before) != 0) return;
    *arena_defer(self->session.arena, file_limit_restore) = &self->files_before;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){self->files_before.rlim_max, self->files_before.rlim_max});
}

static PathVec command_of(Arena *arena, const RecordRequest *request) {
    PathVec words = {0};
    for (const char *const *word = request->command; word && *word; word++) *VEC_ADD(arena, &words) = *word;
    if (request->command) return words;
    for (Bytes rest = process_file(arena, process_live_thread(arena, request->pid), "cmdline"); rest.size > 0;) {
        const char *word = arena_copy(arena, bytes_split(&rest, '\0'));
        *VEC_ADD(arena, &words) = word;
    }
    return words;
}

static Status recording_start(Recording *self, Error *error) {
    Session *session = &self->session;
    const RecordRequest *request = session->request;
    Arena *arena = session->arena;
    session->command = command_of(arena, request);
    PerfAttributes clock = perf_attributes(session, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    session->kernel_samples = perf_try(session, &clock) == 0;
    session->providers = providers_complete(session);
    bool needs_port = false;
    DotnetPort *port = NULL;
    Status status = request->command ? dotnet_choose_port(session, &needs_port, error) : STATUS_OK;
    if (status == STATUS_OK && needs_port) status = dotnet_port_open(session, &port, error);
    if (status != STATUS_OK) return status;
    self->child = child_new(arena);
    if ((status = folder_open(session, error)) != STATUS_OK) return status;
    cleanup_process_start(session);
    if (request->command) {
        PathVec settings = {0};
        const char *hook_path = port && request->takes_heap ? port->hook_path : NULL;
        if (hook_path && (status = exit_hook_write(session, hook_path, error)) != STATUS_OK) return status;
        dotnet_settings_add(session, !port, port ? port->path : NULL, hook_path, &settings);
        if (session->kernel_samples) script_runtimes_set_up(arena, &settings);
        self->dotnet = port ? port->traces : NULL;
        const char *zones = text_format(arena, "WEFT_RECORD_DIR=%s", session->folder);
        *VEC_ADD(arena, &settings) = zones;
        if ((status = child_fork(self->child, arena, flight_recorder_set_up(session), settings, error)) != STATUS_OK)
            return status;
        session->pid = self->child->pid;
    } else {
        self->dotnet = dotnet_traces_attach(session);
    }
    file_limit_raise(self);
    *VEC_AT(arena, &self->waits, WAIT_SIGNALS) = (struct pollfd){*self->child->signals, POLLIN};
    *VEC_AT(arena, &self->waits, WAIT_DOTNET) =
        (struct pollfd){self->dotnet ? dotnet_traces_descriptor(self->dotnet) : -1, POLLIN};
    self->sampler = sampler_open(session, &self->waits);
    self->windows = dotnet_windows_new(session, self->sampler);
    self->counters = self->sampler ? counters_open(session) : NULL;
    if (!request->command && !self->sampler && !self->dotnet)
        return error_set(error, STATUS_INPUT, "no recorder can attach to process %" PRId32, session->pid);
    if (self->counters) counters_start(self->counters);
    return request->command ? child_release(self->child, request->command[0], error) : STATUS_OK;
}

static void recorders_serve(Recording *self, int64_t most_ns) {
    struct pollfd *waits = self->waits.at;
    ppoll(waits, self->waits.count,
          &(struct timespec){0, MAX(MIN(most_ns, self->sampler ? self->pause_ns : most_ns), 0)}, NULL);
    if (waits[WAIT_DOTNET].revents) dotnet_traces_serve(self->dotnet, 0);
    if (waits[WAIT_DOTNET].revents && self->session.request->takes_heap)
        dotnet_windows_look(self->windows); /* it may exit soon */
    if (self->sampler) self->pause_ns = sampler_drain(self->sampler, waits + WAIT_DOTNET + 1);
}

static void recorders_stop(Recording *self) {
    if (self->counters && !self->is_stopped) counters_read(self->counters);
    if (self->sampler && !self->is_stopped) sampler_stop(self->sampler);
    dotnet_windows_stop(self->windows);
    if (self->dotnet) dotnet_traces_stop(self->dotnet);
    self->is_stopped = true;
}

/* When its time is up, a command is asked to end, and after a while made to. .NET would not end its trace first. */
static void recording_follow(Recording *self) {
    enum { TICK_NS = 100 * NS_PER_MS, GRACE_S = 10 };
    const Session *session = &self->session;
    int64_t now_ns = os_now_ns(), tick_ns = now_ns + TICK_NS,
            end_ns = session->request->dur ? now_ns + MIN(session->request->dur, INT64_MAX / 2) : INT64_MAX;
    for (;;) {
        recorders_serve(self, MIN(tick_ns, end_ns) - now_ns);
        now_ns = os_now_ns();
        self->result->was_interrupted |= child_take_signals(self->child);
        if (session_is_attached(session) ? self->result->was_interrupted || now_ns >= end_ns ||
                                               (now_ns >= tick_ns && !process_lives(session->arena, session->pid))
                                         : self->child->pid == 0)
            return;
        if (now_ns >= end_ns) {
            dotnet_windows_stop(self->windows);
            if (self->dotnet && dotnet_traces_are_under_way(self->dotnet)) recorders_stop(self);
            kill(self->child->pid, self->is_out_of_time ? SIGKILL : SIGTERM);
            self->is_out_of_time = true;
            end_ns = os_now_ns() + (int64_t)GRACE_S * NS_PER_SECOND;
        }
        if (now_ns < tick_ns) continue;
        dotnet_windows_look(self->windows);
        if (self->counters && !self->is_stopped) counters_read(self->counters);
        tick_ns = now_ns + TICK_NS;
    }
}

static Status recording_finish(Recording *self, Error *error) {
    recorders_stop(self);
    if (self->sampler) sampler_finish(self->sampler);
    dotnet_leftovers_remove(&self->session);
    flight_recorder_finish(&self->session);
    self->session.was_interrupted = self->result->was_interrupted;
    if (!session_is_attached(&self->session) && !self->is_out_of_time) {
        self->session.exit_status = self->child->exit_status;
        self->result->end_signal = self->session.end_signal = self->child->end_signal;
        self->result->had_ctrl_c = self->child->had_ctrl_c;
    }
    return archive_save(&self->session, &self->result->is_written, error);
}

Status record_run(Arena *arena, const RecordRequest *request, RecordResult *result, Error *error) {
    Arena *own = arena_new(arena);
    Recording *self = ARENA_NEW(arena, Recording);
    *result = (RecordResult){0};
    *self = (Recording){{own, request, .pid = request->pid, .exit_status = -1}, result};
    Status status = request->command ? STATUS_OK : process_check(own, request->pid, error);
    if (status == STATUS_OK) status = session_check_output(&self->session, error);
    if (status == STATUS_OK) status = recording_start(self, error);
    if (status == STATUS_OK) {
        request->started(request->context);
        recording_follow(self);
        status = recording_finish(self, error);
    }
    result->exit_status = self->child && !self->is_out_of_time ? self->child->exit_status : 0;
    arena_free(own);
    return status;
}
