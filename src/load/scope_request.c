#include "load/scope_request.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/labels.h"
#include "base/pattern.h"
#include "model/clock.h"

enum { MOST_LISTED = 30 };

static bool id_matches(const char *wanted, int64_t id) {
    char *end;
    int64_t number = strtoll(wanted, &end, 10);
    return end != wanted && *end == '\0' && number == id;
}

/* A Chrome trace's process may be `NAME: LABEL`, and goes by either. */
static bool labelled_name_matches(Arena *scratch, const char *wanted, const char *name) {
    const char *colon = strstr(name, ": ");
    return colon && (program_names_match(wanted, colon + 2) ||
                     program_names_match(wanted, text_format(scratch, "%.*s", (int)(colon - name), name)));
}

/* By name, or by the executable that its command line starts with: `dotnet app.dll` is both. */
static bool process_matches(Arena *scratch, const Trace *trace, uint32_t upid, const char *wanted) {
    const char *cmdline = trace_text(trace, trace->process.cmdline[upid]);
    return id_matches(wanted, trace->process.pid[upid]) ||
           program_names_match(wanted, trace_text(trace, trace->process.name[upid])) ||
           labelled_name_matches(scratch, wanted, trace_text(trace, trace->process.name[upid])) ||
           program_names_match(wanted, text_file_name(cmdline_next_word(scratch, &cmdline)));
}

static bool thread_matches(const Trace *trace, uint32_t utid, const char *wanted) {
    return id_matches(wanted, trace->thread.tid[utid]) ||
           (*wanted && (caseless_equal(wanted, trace_text(trace, trace->thread.name[utid])) ||
                        caseless_equal(wanted, trace_text(trace, trace->thread.role[utid]))));
}

static void list_add(Text *list, size_t *count, const char *item) {
    if (*count < MOST_LISTED) text_addf(list, "%s%s", *count ? ", " : "", item);
    if (*count == MOST_LISTED) text_add(list, " and more (see `weft info`)");
    ++*count;
}

/* Two recorders of one run may know a process by different names. */
static void same_pid_processes_add(Arena *scratch, const Trace *trace, bool *has) {
    const ProcessTable *processes = &trace->process;
    Map chosen = {.arena = scratch};
    for (uint32_t upid = 0; upid < processes->table.count; upid++)
        if (has[upid] && processes->pid[upid] != NULL_INT) *map_at(&chosen, 0, (uint64_t)processes->pid[upid]) = upid;
    for (uint32_t upid = 0; upid < processes->table.count; upid++) {
        uint32_t same_pid = map_get(&chosen, 0, (uint64_t)processes->pid[upid]), source = processes->source_id[upid];
        has[upid] |= same_pid != NONE &&
                     trace->source.format[processes->source_id[same_pid]] != trace->source.format[source] &&
                     recordings_overlap(trace, processes->source_id[same_pid], source);
    }
}

static Status scope_set_processes(Arena *scratch, Trace *trace, const char *wanted, Error *error) {
    bool *has = ARENA_ARRAY(trace->arena, bool, trace->process.table.count), any = false;
    Text list = {.arena = scratch};
    size_t listed = 0;
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++) {
        any |= has[upid] = process_matches(scratch, trace, upid, wanted);
        list_add(&list, &listed, process_label(scratch, trace, upid));
    }
    same_pid_processes_add(scratch, trace, has);
    trace->scope.has_process = has;
    if (any) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "no process matches '%s'; the trace has %s", wanted,
                     listed ? text_string(&list) : "none");
}

static Status scope_set_threads(Arena *scratch, Trace *trace, const char *wanted, Error *error) {
    bool *has = ARENA_ARRAY(trace->arena, bool, trace->thread.table.count), any = false;
    bool *has_process = ARENA_ARRAY(trace->arena, bool, trace->process.table.count);
    Text list = {.arena = scratch};
    size_t listed = 0;
    for (uint32_t utid = 0; utid < trace->thread.table.count; utid++) {
        if (!scope_has_process(&trace->scope, trace->thread.upid[utid])) continue;
        any |= has[utid] = !wanted || thread_matches(trace, utid, wanted);
        has_process[trace->thread.upid[utid]] |= has[utid];
        Str title = thread_title(trace, utid);
        if (listed <= MOST_LISTED)
            list_add(&list, &listed,
                     trace->thread.tid[utid] == NULL_INT
                         ? (title ? trace_text(trace, title) : "one of unknown id")
                         : text_format(scratch, "%" PRId64 "%s%s%s", trace->thread.tid[utid], title ? " (" : "",
                                       trace_text(trace, title), title ? ")" : ""));
    }
    trace->scope.has_thread = has;
    if (!wanted) return STATUS_OK;
    trace->scope.has_process = has_process;
    trace->scope.names_threads = true;
    if (any) return STATUS_OK;
    return error_set(error, STATUS_INPUT, "no thread matches '%s'; the trace has %s", wanted,
                     listed ? text_string(&list) : "none");
}

/* One of the chosen threads comes before any other. */
static Status scope_set_slice(Arena *scratch, Trace *trace, const char *wanted, Error *error) {
    const SliceTable *slices = &trace->slice;
    Map seen = {.arena = scratch};
    Text list = {.arena = scratch};
    size_t listed = 0;
    uint32_t found = NONE;
    for (uint32_t row = 0; row < slices->table.count; row++) {
        if (map_get(&seen, 0, slices->name[row]) != NONE || !scope_has_time(&trace->scope, slices->ts[row])) continue;
        const char *name = trace_text(trace, slices->name[row]), *category = trace_text(trace, slices->category[row]);
        if (!pattern_matches(wanted, name)) {
            *map_at(&seen, 0, slices->name[row]) = row;
            if (strcmp(category, "jit") != 0 && listed < MOST_LISTED) list_add(&list, &listed, name);
            continue;
        }
        bool is_chosen = scope_has_track(&trace->scope, trace, slices->track_id[row]);
        if (is_chosen || found == NONE) found = row;
        if (is_chosen) break;
    }
    if (found != NONE) {
        trace->scope.start_ts = slices->ts[found];
        trace->scope.end_ts = MIN(trace->scope.end_ts, slices->ts[found] + MAX(slices->dur[found] - 1, 0));
        return STATUS_OK;
    }
    return error_set(
        error, STATUS_INPUT, "no slice is named '%s'; %s has %s%s", wanted,
        span_dur(scope_span(trace)) < trace->trace_bounds.end_ts[0] - trace->trace_bounds.start_ts[0] ? "that time"
                                                                                                      : "the trace",
        listed ? text_string(&list) : "none", listed == MOST_LISTED ? " and more (see `weft slices`)" : "");
}

static void route_times_set(Trace *trace) {
    const OperationRunTable *runs = &trace->operation_run;
    ThreadTimes *times = ARENA_ARRAY(trace->arena, ThreadTimes, trace->thread.table.count);
    for (uint32_t row = 0; row < runs->table.count; row++) {
        uint32_t request = trace->operation.request_id[runs->operation_id[row]];
        if (request == NONE || !trace->scope.has_request[request]) continue;
        IntVec *edges = &times[runs->utid[row]].edges;
        int64_t start_ts = MAX(runs->ts[row], edges->count ? edges->at[edges->count - 1] : INT64_MIN);
        *VEC_ADD(trace->arena, edges) = start_ts;
        *VEC_ADD(trace->arena, edges) = MAX(start_ts, runs->ts[row] + runs->dur[row] + 1);
    }
    trace->scope.times = times;
}

Status scope_set_route(Trace *trace, const char *wanted, Error *error) {
    const RequestTable *requests = &trace->request;
    Arena *scratch = arena_new(trace->arena);
    bool *has_request = ARENA_ARRAY(trace->arena, bool, requests->table.count), any = false;
    Map matches = {scratch};
    Text list = {.arena = scratch};
    size_t listed = 0;
    Str exact = strings_find(&trace->strings, bytes_of(wanted));
    bool is_exact = false; /* a template such as /{*path} is then no pattern */
    for (uint32_t row = 0; exact && row < requests->table.count && !is_exact; row++)
        is_exact = requests->name[row] == exact && requests->direction[row] == DIRECTION_IN;
    for (uint32_t row = 0; row < requests->table.count; row++) {
        if (requests->direction[row] == DIRECTION_OUT) {
            has_request[row] = requests->parent_id[row] != NONE && has_request[requests->parent_id[row]];
            continue;
        }
        const char *name = trace_text(trace, requests->name[row]);
        uint32_t *is_match = map_at(&matches, 0, requests->name[row]);
        if (*is_match == NONE && listed < MOST_LISTED) list_add(&list, &listed, name);
        if (*is_match == NONE)
            *is_match = is_exact ? requests->name[row] == exact
                                 : pattern_matches(wanted, name) ||
                                       pattern_matches(wanted, trace_text(trace, requests->route[row]));
        any |= has_request[row] = *is_match;
    }
    Status status = any ? STATUS_OK
                        : error_set(error, STATUS_INPUT, "no route matches '%s'; the trace has %s%s", wanted,
                                    listed ? text_string(&list) : "no requests",
                                    listed == MOST_LISTED ? " and more (see `weft requests`)" : "");
    arena_free(scratch);
    if (any) trace->scope.has_request = has_request, route_times_set(trace);
    return status;
}

Status scope_set(Trace *trace, const ScopeRequest *request, Error *error) {
    int64_t start_ts = trace->trace_bounds.start_ts[0], dur = trace->trace_bounds.end_ts[0] - start_ts;
    if ((request->from_ns != NULL_INT || request->to_ns != NULL_INT) && !trace_is_timed(trace))
        return error_set(error, STATUS_INPUT, "%s: is a profile, which keeps no times; leave out --time",
                         trace_text(trace, trace->source.path[0]));
    if (request->from_ns > dur)
        return error_set(error, STATUS_INPUT, "the time range starts at %s, but the trace is only %s long",
                         label_dur(request->from_ns).text, label_dur(dur).text);
    if (request->from_ns != NULL_INT) trace->scope.start_ts = start_ts + request->from_ns;
    if (request->to_ns != NULL_INT && request->to_ns <= dur) trace->scope.end_ts = start_ts + request->to_ns - 1;
    Arena *scratch = arena_new(trace->arena);
    Status status = request->process ? scope_set_processes(scratch, trace, request->process, error) : STATUS_OK;
    if (status == STATUS_OK && (request->process || request->thread))
        status = scope_set_threads(scratch, trace, request->thread, error);
    if (trace->scope.has_process)
        trace->scope.has_source = scope_sources_of(trace->arena, trace, trace->scope.has_process);
    if (status == STATUS_OK && request->within) status = scope_set_slice(scratch, trace, request->within, error);
    arena_free(scratch);
    return status;
}
