#include "record/linux/dotnet_windows.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <uchar.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/units.h"
#include "decode/files/manifest.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/search.h"
#include "record/dotnet.h"
#include "record/linux/dotnet_ipc.h"
#include "record/linux/exit_hook.h"
#include "record/linux/process.h"

enum { STEP_MS = 20, HELD_STEP_MS = 4, MOST_PROCESSES = 64 };

typedef struct {
    const Session *session; /* of which the thread reads only what never changes */
    DotnetWindows *windows;
    int32_t pid;
    bool takes_snapshots;  /* or else requests */
    const char *exit_path; /* for snapshots: the folder that the process makes when it is about to exit */
    atomic_bool has_ended;
    pthread_t thread;
    Arena *arena; /* the thread's own */
    int64_t recorded_ns, left_out_ns;
    int count;              /* of its traces */
    bool has_last_snapshot; /* from the end of the process or of the recording */
} Watcher;

struct DotnetWindows {
    Session *session;
    Sampler *sampler;
    atomic_bool is_stopping;
    VEC(Watcher *) watchers;
    IntVec pids;                                /* that have been seen */
    const char *exits_path, *closed_exits_path; /* the latter is where that folder goes, to let every process exit */

    pthread_mutex_t lock;               /* of the rest */
    int recording_count, resting_count; /* of services */
};

/* A trace that is under way. Its descriptors close with its arena. */
typedef struct {
    Arena *arena;
    int32_t pid;
    int *line, *file;
    uint64_t id;
    int64_t start_ns, size_bytes;
    bool has_ended;
    bool has_served; /* it has named the event of a request's end */
} Window;

static bool window_connect(const Window *window, int *line) {
    return ipc_connect(window->arena, ipc_socket_path(window->arena, window->pid), window->pid, line);
}

static bool window_open(Window *window, const char *path, TraceSettings settings) {
    window->line = descriptor_new(window->arena), window->file = descriptor_new(window->arena);
    return window_connect(window, window->line) &&
           ipc_start_trace(window->arena, *window->line, settings, &window->id) &&
           (*window->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)) >= 0;
}

/* Returns whether anything came within that time. */
static bool window_drain(Window *window, int most_ms) {
    static const char16_t request_stop[] = u"RequestStop";
    char bytes[1 << 16];
    if (poll(&(struct pollfd){*window->line, POLLIN}, 1, most_ms) <= 0) return false;
    ssize_t size = read(*window->line, bytes, sizeof bytes);
    window->has_ended = size <= 0 || write(*window->file, bytes, (size_t)size) != size;
    window->size_bytes += MAX(size, 0);
    window->has_served =
        window->has_served || os_memmem(bytes, (size_t)MAX(size, 0), request_stop, sizeof request_stop);
    return true;
}

/* Returns whether it was stopped, and did not end with its process. */
static bool window_close(Window *window) {
    int *line = descriptor_new(window->arena);
    bool is_stopped =
        !window->has_ended && window_connect(window, line) && ipc_stop_trace(window->arena, *line, window->id);
    while (!window->has_ended && window_drain(window, IPC_TIMEOUT_S * 1000)) continue;
    return is_stopped && window->has_ended && read(*line, &(char){0}, 1) == 1;
}

static bool process_file_has(const Watcher *self, const char *name, const char *text) {
    Arena *scratch = arena_new(self->arena);
    bool has = bytes_find(process_file(scratch, process_live_thread(scratch, self->pid), name), text) != NULL;
    arena_free(scratch);
    return has;
}

static bool process_is_held(const Watcher *self) { return self->exit_path && os_is_folder(self->exit_path); }

/* Returns false if the recording or the process has ended first. A process that is held cuts it short. */
static bool watcher_sleep(const Watcher *self, int64_t ns) {
    for (int64_t end_ns = os_now_ns() + ns;
         !self->windows->is_stopping && !process_is_held(self) && os_now_ns() < end_ns;)
        poll(NULL, 0, self->exit_path ? HELD_STEP_MS : STEP_MS);
    return !self->windows->is_stopping && process_file_has(self, "status", "VmRSS");
}

static bool service_await(const Watcher *self) {
    for (int64_t start_ns = os_now_ns(); !process_file_has(self, "maps", "/Microsoft.AspNetCore.Hosting.dll");)
        if (!watcher_sleep(self, 1 + (os_now_ns() - start_ns) / 10)) return false;
    return true;
}

/* Between windows the kernel's recording pauses too, since a service that switches so often pays much for it. */
static void services_count(DotnetWindows *windows, int more_recording, int more_resting) {
    pthread_mutex_lock(&windows->lock);
    windows->recording_count += more_recording, windows->resting_count += more_resting;
    if (windows->sampler) sampler_pause(windows->sampler, windows->resting_count > 0 && windows->recording_count == 0);
    pthread_mutex_unlock(&windows->lock);
}

/* The time that the service may still lose to the events. It earns a small part of all time. */
typedef struct {
    int64_t credit_ns, most_ns, ns;
    int64_t bytes; /* that are yet to be paid for */
} Allowance;

/* The share of its throughput that a service loses in a window, by how fast its events come. A few are written while
 * cores are idle; the worst that was measured is one client whose every request waits for them. */
static double loss_share(double bytes_a_second) {
    const double worst_share = 0.75, bytes_at_worst = 1.8e6;
    return worst_share * fmin(pow(bytes_a_second / bytes_at_worst, 2), 1);
}

/* The runtime sends its events ten times a second, so a shorter step would not show their rate. */
static void allowance_update(Allowance *allowance, int64_t new_bytes) {
    enum { EARNED_PART = 75, LEAST_STEP_NS = 95 * NS_PER_MS };
    int64_t now_ns = os_now_ns(), dur = now_ns - allowance->ns;
    allowance->bytes += new_bytes;
    if (dur < LEAST_STEP_NS) return;
    int64_t cost_ns = (int64_t)((double)dur * loss_share((double)allowance->bytes * NS_PER_SECOND / (double)dur));
    *allowance = (Allowance){MIN(allowance->credit_ns + dur / EARNED_PART - cost_ns, allowance->most_ns),
                             allowance->most_ns, now_ns};
}

static const char *requests_path(Watcher *self, Arena *arena) {
    return text_format(arena, "%s/" REQUESTS_PREFIX "%" PRId32 "-%06d" NETTRACE_SUFFIX, self->session->folder,
                       self->pid, ++self->count);
}

/* Only once the server answers: a runtime that is asked for metrics while it sets up its own can deadlock. They cost
 * each request a little, so they end with the first window, or once they have been published twice if that is later. */
static void routes_follow(Watcher *self, Window *routes, const Window *requests) {
    enum { LEAST_NS = 1100 * NS_PER_MS };
    if (!routes->arena && requests && requests->has_served) {
        *routes = (Window){arena_new(self->arena), self->pid, .start_ns = os_now_ns()};
        routes->has_ended = !window_open(routes, requests_path(self, routes->arena),
                                         (TraceSettings){providers_of_routes(routes->arena)});
    }
    while (routes->arena && !routes->has_ended && window_drain(routes, 0)) continue;
    if (routes->arena && !routes->has_ended && !requests && os_now_ns() - routes->start_ns >= LEAST_NS) {
        window_close(routes);
        routes->has_ended = true;
    }
}

/* Until the allowance is spent. Returns whether another may follow. */
static bool requests_window_take(Watcher *self, Allowance *allowance, Window *routes) {
    Window window = {arena_new(self->arena), self->pid};
    bool is_open =
        window_open(&window, requests_path(self, window.arena), (TraceSettings){providers_of_requests(window.arena)});
    int64_t start_ns = os_now_ns(), charged_bytes = 0;
    for (; is_open && !window.has_ended && allowance->credit_ns > 0 && !self->windows->is_stopping;
         charged_bytes = window.size_bytes) {
        window_drain(&window, STEP_MS);
        routes_follow(self, routes, &window);
        allowance_update(allowance, window.size_bytes - charged_bytes);
    }
    bool is_stopped = is_open && window_close(&window);
    allowance_update(allowance, window.size_bytes - charged_bytes);
    arena_free(window.arena);
    self->recorded_ns += os_now_ns() - start_ns;
    return is_stopped && !self->windows->is_stopping;
}

/* A request is timed only if it fits into a window, so each window is given more than the one before. */
static void requests_record(Watcher *self) {
    enum {
        FIRST_CREDIT_NS = 250 * NS_PER_MS,
        SECOND_CREDIT_NS = 80 * NS_PER_MS,
        MOST_CREDIT_NS = 2 * NS_PER_SECOND,
        REST_NS = 100 * NS_PER_MS
    };
    Window routes = {0};
    if (!service_await(self)) return;
    Allowance allowance = {FIRST_CREDIT_NS, FIRST_CREDIT_NS, os_now_ns()};
    services_count(self->windows, 1, 0);
    bool lives = true;
    for (int64_t next_ns = SECOND_CREDIT_NS; lives && requests_window_take(self, &allowance, &routes);
         next_ns = MIN(next_ns / 2 * 3, MOST_CREDIT_NS)) {
        int64_t end_ns = os_now_ns();
        services_count(self->windows, -1, 1);
        for (allowance.most_ns = next_ns; allowance.credit_ns < next_ns && (lives = watcher_sleep(self, REST_NS));) {
            allowance_update(&allowance, 0);
            routes_follow(self, &routes, NULL);
        }
        services_count(self->windows, 1, -1);
        self->left_out_ns += os_now_ns() - end_ns;
    }
    services_count(self->windows, -1, 0);
    if (routes.arena && !routes.has_ended) window_close(&routes);
}

/* The runtime names each type once, and anew only after a trace that asks for no types has begun. */
static void type_names_reset(const Watcher *self) {
    Window window = {arena_new(self->arena), self->pid};
    if (window_open(&window, "/dev/null", (TraceSettings){providers_of_nothing(window.arena)})) window_close(&window);
    arena_free(window.arena);
}

/* The runtime collects and walks its heap as the trace starts, and writes all of that even if it then exits. A whole
 * snapshot replaces the one before it, but that at the exit has a file of its own. */
static void snapshot_take(Watcher *self) {
    enum { BUFFER_MB = 4096, EXIT_MS = 500 };
    Window window = {arena_new(self->arena), self->pid};
    bool is_at_exit = process_is_held(self);
    const char *path = text_format(window.arena, "%s/heap-%" PRId32 "%s", self->session->folder, self->pid,
                                   is_at_exit ? EXIT_SNAPSHOT_ENDING : NETTRACE_SUFFIX),
               *partial = text_format(window.arena, "%s.part", path);
    bool is_open = window_open(&window, partial, (TraceSettings){providers_of_heap(window.arena), false, BUFFER_MB}) &&
                   window_drain(&window, IPC_TIMEOUT_S * 1000);
    if (is_at_exit) rmdir(self->exit_path);
    while (is_open && is_at_exit && !window.has_ended && window_drain(&window, EXIT_MS))
        continue; /* a stop would hold it up */
    bool has_exited = is_at_exit && window.has_ended;
    if (is_open && (window_close(&window) || is_at_exit) && rename(partial, path) == 0)
        self->count++, self->has_last_snapshot = has_exited || self->windows->is_stopping;
    unlink(partial);
    arena_free(window.arena);
}

/* A command may end with no notice, and at its exit it has dropped what Main held. So it also has snapshots taken as it
 * runs, for a twentieth of its time at most. */
static void snapshots_take(Watcher *self) {
    enum { LEAST_PAUSE_NS = NS_PER_SECOND / 2, PAUSES_FOR_A_SNAPSHOT = 20 };
    const bool has_known_end = session_is_attached(self->session);
    int64_t start_ns = os_now_ns(), pause_ns = LEAST_PAUSE_NS;
    while (watcher_sleep(self, pause_ns)) {
        if (has_known_end) continue;
        int64_t before_ns = os_now_ns();
        snapshot_take(self);
        pause_ns =
            MAX(MAX(LEAST_PAUSE_NS, (os_now_ns() - before_ns) * PAUSES_FOR_A_SNAPSHOT), (before_ns - start_ns) / 4);
        type_names_reset(self);
    }
    snapshot_take(self);
}

static Status watcher_work(void *argument) {
    Watcher *self = argument;
    self->arena = arena_new(NULL);
    (self->takes_snapshots ? snapshots_take : requests_record)(self);
    return STATUS_OK;
}

/* The main trace is worth keeping without these. */
static void *watcher_run(void *argument) {
    Watcher *self = argument;
    guard_call(&(Error){0}, watcher_work, self);
    if (self->arena) arena_free(self->arena);
    self->has_ended = true;
    if (self->exit_path) rmdir(self->exit_path);
    return NULL;
}

static void watcher_start(DotnetWindows *windows, int32_t pid, bool takes_snapshots) {
    Watcher *watcher = ARENA_NEW(windows->session->arena, Watcher);
    *watcher = (Watcher){windows->session, windows, pid, takes_snapshots};
    if (takes_snapshots)
        watcher->exit_path =
            text_format(windows->session->arena, "%s/" EXITS_FOLDER "/%" PRId32, windows->session->folder, pid);
    *VEC_ADD(windows->session->arena, &windows->watchers) = watcher;
    windows->watchers.count -= pthread_create(&watcher->thread, NULL, watcher_run, watcher) != 0;
}

static void watchers_join(void *handle) {
    DotnetWindows *windows = handle;
    if (atomic_exchange(&windows->is_stopping, true)) return;
    VEC_EACH(Watcher *const, watcher, windows->watchers) pthread_join((*watcher)->thread, NULL);
    rename(windows->exits_path, windows->closed_exits_path);
}

DotnetWindows *dotnet_windows_new(Session *session, Sampler *sampler) {
    DotnetWindows *windows = ARENA_NEW(session->arena, DotnetWindows);
    *windows = (DotnetWindows){session, sampler, .lock = PTHREAD_MUTEX_INITIALIZER};
    windows->exits_path = session_path(session, EXITS_FOLDER);
    windows->closed_exits_path = session_path(session, EXITS_FOLDER ".done");
    *arena_defer(session->arena, watchers_join) = windows;
    return windows;
}

/* Lets those go that no thread will take a snapshot of. */
static void held_processes_release(const DotnetWindows *windows, PathVec held) {
    VEC_EACH(const char *const, path, held) {
        bool is_watched = false;
        VEC_EACH(Watcher *const, each, windows->watchers)
            is_watched |= (*each)->exit_path && !(*each)->has_ended && strcmp((*each)->exit_path, *path) == 0;
        if (!is_watched) rmdir(*path);
    }
}

void dotnet_windows_look(DotnetWindows *windows) {
    Session *session = windows->session;
    bool wants_requests = providers_leave_requests(session);
    if (windows->is_stopping || !(wants_requests || session->request->takes_heap)) return;
    Arena *scratch = arena_new(session->arena);
    PathVec held = {0}, paths = {0};
    if (session->request->takes_heap) folder_list(scratch, windows->exits_path, &held);
    if (windows->pids.count < MOST_PROCESSES) folder_list(scratch, session->folder, &paths);
    VEC_EACH(const char *const, path, paths) {
        const char *name = text_file_name(*path);
        int32_t pid =
            text_starts_with(name, NETTRACE_PREFIX) ? (int32_t)strtol(name + strlen(NETTRACE_PREFIX), NULL, 10) : 0;
        bool is_new = pid > 0 && windows->pids.count < MOST_PROCESSES;
        VEC_EACH(const int64_t, known, windows->pids) is_new &= *known != pid;
        if (!is_new) continue;
        *VEC_ADD(session->arena, &windows->pids) = pid;
        if (wants_requests) watcher_start(windows, pid, false);
        if (session->request->takes_heap) watcher_start(windows, pid, true);
    }
    held_processes_release(windows, held);
    arena_free(scratch);
}

void dotnet_windows_stop(DotnetWindows *windows) {
    if (windows->is_stopping) return;
    watchers_join(windows);
    int snapshots = 0;
    VEC_EACH(Watcher *const, each, windows->watchers) {
        const Watcher *watcher = *each;
        snapshots += watcher->takes_snapshots ? watcher->count : 0;
        if (watcher->takes_snapshots && watcher->count > 0 && !watcher->has_last_snapshot)
            session_lack(windows->session,
                         "no snapshot from the end of process %" PRId32
                         ", only an earlier one: it did not end by returning from Main",
                         watcher->pid);
        if (watcher->left_out_ns > 0)
            session_lack(
                windows->session,
                "no requests, awaits or samples of process %" PRId32
                " for %s of the time: at its load they would cost too much; to have all, name their providers in --providers",
                watcher->pid,
                label_share((double)watcher->left_out_ns / (double)(watcher->left_out_ns + watcher->recorded_ns)).text);
    }
    if (windows->session->request->takes_heap && snapshots == 0)
        session_lack(
            windows->session,
            "no snapshot of the heap: that takes a .NET process with a diagnostics socket, which returns from Main or runs for half a second");
}
