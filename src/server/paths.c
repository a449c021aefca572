/* The critical path of the run, a frame or a request. The last one that was asked for is kept, as levels of bars, so
 * that a window of it costs the same however many steps it has. */
#include "analysis/tally.h"
#include "base/intern.h"
#include "report/step_table.h"
#include "server/table_json.h"
#include "server/viewer.h"

typedef struct {
    Arena *arena;
    const char *name; /* as `path` gave it */
    Span span;
    PathStepVec steps;
    VEC(Level) levels; /* by depth. A bar's row is its step */
} Path;

struct PathCache {
    Mutex lock;
    Arena *arena;
    Path *last; /* or NULL */
};

PathCache *path_cache_new(Arena *arena) {
    PathCache *cache = ARENA_NEW(arena, PathCache);
    cache->arena = arena_new(arena);
    os_mutex_init(&cache->lock);
    return cache;
}

/* `name` is `run`, `frame.ID` or `request.ID`. */
static PathStepVec steps_named(const AnalysisContext *context, const char *name) {
    const Trace *trace = context->trace;
    if (strcmp(name, "run") == 0) return steps_of_run(context);
    bool is_frame = text_starts_with(name, "frame.");
    if (!is_frame && !text_starts_with(name, "request."))
        guard_raise(STATUS_USAGE, "`path` must be run, frame.ID or request.ID");
    const char *number = strchr(name, '.') + 1;
    uint32_t row =
        request_list_take(&number, (int64_t)(is_frame ? trace->frame.table.count : trace->request.table.count) - 1);
    Explainer *explainer = explainer_new(context->arena, trace);
    return steps_of_stretch(context, explainer,
                            is_frame ? stretch_of_frame(explainer, row) : stretch_of_request(trace, row));
}

static Path *path_new(Arena *arena, PathStepVec steps, const char *name) {
    Path *path = ARENA_NEW(arena, Path);
    *path = (Path){arena, arena_copy(arena, bytes_of(name)), SPAN_UNSEEN};
    VEC_EACH(const PathStep, step, steps) {
        Level *level = VEC_AT(arena, &path->levels, step->depth);
        *VEC_ADD(arena, &level->bars) =
            (Bar){step->span.start_ts, step->span.end_ts, {{(uint32_t)path->steps.count, STR_NULL}}};
        *VEC_ADD(arena, &path->steps) = *step;
        path->span = span_join(path->span, step->span);
    }
    VEC_EACH(Level, level, path->levels) level_finish(arena, level);
    return path;
}

static void mutex_release(void *lock) { os_mutex_unlock(lock); }

/* The path holds until the request ends. */
static const Path *request_path(const Request *request, const Trace *trace) {
    PathCache *cache = ((Viewer *)request->context)->paths;
    const char *name = request_text(request, "path") ? request_text(request, "path") : "";
    void **held = arena_defer(request->arena, mutex_release);
    os_mutex_lock(&cache->lock);
    *held = &cache->lock;
    if (cache->last && strcmp(cache->last->name, name) == 0) return cache->last;
    AnalysisContext context = context_new(request->arena, trace);
    PathStepVec steps = steps_named(&context, name);
    if (steps.count == 0)
        guard_raise(STATUS_USAGE, "the trace has no switches, tasks or awaits that tell this critical path");
    if (cache->last) arena_free(cache->last->arena);
    cache->last = NULL;
    return cache->last = path_new(arena_new(cache->arena), steps, name);
}

static void steps_write(Request *request, const Trace *trace, const Path *path, PathStepVec steps,
                        Explainer *explainer) {
    AnalysisContext context = context_new(request->arena, trace);
    json_put_table(&request->json, "steps", step_table(&context, explainer, steps, span_dur(path->span)), trace);
}

/* The longest of each kind, with the kinds that take most in all first. A kind is one thread's running, or its waits in
 * one place. */
static PathStepVec steps_longest(Arena *arena, const Trace *trace, const Path *path) {
    enum { MOST_KINDS = 100 };
    Interner keys = {arena};
    Tally kinds = tally_new(arena);
    VEC_EACH(const PathStep, step, path->steps) {
        const uint32_t key[] = {step->utid,
                                step->activity,
                                step->cause,
                                step->depth > 0,
                                step->span_plus_1 ? step_object(trace, step) : step->task,
                                step->wait == NONE ? step->task_wait : trace->wait.stack_id[step->wait]};
        tally_add(&kinds, intern_add(&keys, (Bytes){(const uint8_t *)key, sizeof key}), span_dur(step->span),
                  (uint32_t)(step - path->steps.at));
    }
    tally_sort(&kinds, TALLY_BY_SUM);
    PathStepVec longest = {0};
    for (size_t i = 0; i < MIN(kinds.groups.count, MOST_KINDS); i++)
        *VEC_ADD(arena, &longest) = path->steps.at[kinds.groups.at[i].max_row];
    return longest;
}

/* Its span, its threads, and its longest steps. */
Status route_path(Request *request, UNUSED Error *error) {
    const Trace *trace = viewer_timeline(request)->trace;
    const Path *path = request_path(request, trace);
    JsonWriter *json = &request->json;
    bool *has_thread = ARENA_ARRAY(request->arena, bool, trace->thread.table.count);
    json_begin_object(json, NULL);
    json_put_time(json, "ts", path->span.start_ts);
    json_put_time(json, "dur", span_dur(path->span));
    json_begin_array(json, "utids");
    size_t own_count = 0;
    for (int of_holders = 0; of_holders <= 1; of_holders++)
        VEC_EACH(const PathStep, step, path->steps) {
            uint32_t utid = !of_holders ? step->utid : step->cause == CAUSE_LOCK ? step->other_utid : NONE;
            if (utid == NONE || has_thread[utid]) continue;
            has_thread[utid] = true;
            own_count += !of_holders;
            json_put_int(json, NULL, utid);
        }
    json_end(json);
    json_put_int(json, "thread_count", (int64_t)own_count);
    steps_write(request, trace, path, steps_longest(request->arena, trace, path), explainer_new(request->arena, trace));
    json_end(json);
    return STATUS_OK;
}

/* The steps in a window. Those under a few pixels wide are bundled, and the longest stands for them. */
Status route_steps(Request *request, UNUSED Error *error) {
    enum { MOST_WIDTH = 8192, GRAIN_PIXELS = 4 };
    const Trace *trace = viewer_timeline(request)->trace;
    const Path *path = request_path(request, trace);
    Span window = request_window(request);
    int64_t grain_ns = MAX(span_dur(window) / (request_int(request, "width", 1, MOST_WIDTH) / GRAIN_PIXELS + 1), 1);
    JsonWriter *json = &request->json;
    json_begin_array(json, NULL);
    VEC_EACH(const Level, level, path->levels) {
        BundleVec bundles = {0};
        level_reduce(level, window, grain_ns, request->arena, &bundles);
        VEC_EACH(const Bundle, bundle, bundles) {
            const PathStep *step = &path->steps.at[level->bars.at[bundle->heaviest].row];
            json_begin_object(json, NULL);
            json_put_time(json, "ts", bundle->ts);
            json_put_time(json, "dur", bundle->end_ts - bundle->ts);
            json_put_time(json, "step_ts", step->span.start_ts);
            json_put_bool(json, "several", bundle_is_several(bundle));
            json_put_int(json, "depth", step->depth);
            json_put_int(json, "utid", (int32_t)step->utid);
            json_put_int(json, "blocker", (int32_t)step->other_utid);
            json_put_text(json, "activity", activity_name(step->activity));
            json_put_text(json, "what", step_does(step));
            json_put_text(json, "object", trace_text(trace, step_object(trace, step)));
            json_end(json);
        }
    }
    json_end(json);
    return STATUS_OK;
}

/* The step of a depth that is under way at `ts`, with its stack. */
Status route_step(Request *request, Error *error) {
    const Trace *trace = viewer_timeline(request)->trace;
    const Path *path = request_path(request, trace);
    const Level *level = &path->levels.at[request_int(request, "depth", 0, (int64_t)path->levels.count - 1)];
    int64_t ts = request_int(request, "ts", -TS_LIMIT, TS_LIMIT);
    uint32_t after = level_find(level, ts + 1);
    if (after == 0 || level->bars.at[after - 1].end_ts <= ts)
        return error_set(error, STATUS_USAGE, "the path has no step then");
    PathStep step = path->steps.at[level->bars.at[after - 1].row];
    Explainer *explainer = explainer_new(request->arena, trace);
    json_begin_object(&request->json, NULL);
    steps_write(request, trace, path, (PathStepVec){&step, 1}, explainer);
    json_put_stack(&request->json, trace, step_stack(explainer, request->arena, &step));
    json_end(&request->json);
    return STATUS_OK;
}
