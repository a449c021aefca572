#include "load/load.h"

#include "analysis/activities.h"
#include "analysis/dotnet/dotnet.h"
#include "analysis/dotnet/runtime_slices.h"
#include "analysis/findings.h"
#include "analysis/profile/profile.h"
#include "analysis/slice_stats.h"
#include "load/inputs.h"

/* One reading of all sources. */
typedef struct {
    Loader *loader;
    Parts parts;
    Arena *arena;
    SliceBuilder slices;
} Reading;

static Reading *reading_new(Loader *loader, Parts parts) {
    Arena *arena = arena_new(loader->trace->arena);
    Reading *reading = ARENA_NEW(arena, Reading);
    *reading = (Reading){loader, parts, arena};
    slices_init(&reading->slices, arena, loader->trace);
    return reading;
}

static Status reading_pass(Reading *reading, uint32_t source, Error *error) {
    Loader *loader = reading->loader;
    Arena *arena = arena_new(reading->arena);
    Pass *pass = pass_new(arena, loader->trace, source, reading->parts, &loader->request.read, &reading->slices);
    dotnet_listen(pass);
    activities_listen(pass);
    Status status = loader->formats.at[source]->read(pass, error);
    if (status == STATUS_OK) pass_finish(pass);
    arena_free(arena);
    return status;
}

static void reading_finish(Reading *reading) {
    Trace *trace = reading->loader->trace;
    trace_sort_by_time(trace, reading->parts & ~(Parts)PART_SLICES);
    if (reading->parts & PART_SLICES) {
        runtime_slices_add(&reading->slices);
        slices_finish(&reading->slices);
        trace_sort_by_time(trace, PART_SLICES);
    }
    trace->built |= reading->parts;
    health_tabulate(trace);
    arena_free(reading->arena);
}

/* A reader fails before it adds anything, so a source that cannot be read leaves no mark. */
static Status source_open(Reading *reading, const Input *input, Error *error) {
    Loader *loader = reading->loader;
    Trace *trace = loader->trace;
    uint32_t source = source_add(&trace->source);
    *VEC_AT(trace->arena, &trace->blobs, source) = input->blob;
    *VEC_AT(trace->arena, &loader->formats, source) = input->format;
    trace->source.path[source] = trace_intern(trace, input->blob.name);
    trace->source.format[source] = trace_intern(trace, input->format->name);
    trace->source.size[source] = (int64_t)input->blob.bytes.size;
    Status status = reading_pass(reading, source, error);
    if (status != STATUS_OK) trace->source.table.count--;
    if (status != STATUS_OK || !input->blob.damage) return status;
    bool cut = strstr(input->blob.damage, "cut short") || health_count(trace, source, HEALTH_TRUNCATED) > 0;
    health_note(trace, source, cut ? HEALTH_TRUNCATED : HEALTH_DAMAGED, 1, input->blob.damage);
    return STATUS_OK;
}

/* One bad file in an archive or a folder does not spoil the others: it is noted under the first that loads. */
static Status path_open(Reading *reading, const char *path, Error *error) {
    Trace *trace = reading->loader->trace;
    InputVec inputs = {0};
    Status status = inputs_find(trace->arena, path, &reading->loader->request, &inputs, error);
    if (status != STATUS_OK) return status;
    uint32_t first = trace->source.table.count;
    const char **failures = ARENA_ARRAY(reading->arena, const char *, inputs.count);
    for (size_t i = 0; i < inputs.count; i++) {
        const Input *input = &inputs.at[i];
        if (input->format && source_open(reading, input, error) != STATUS_OK)
            failures[i] = arena_copy(reading->arena, bytes_of(error->message));
        if (!input->format && input->blob.damage)
            failures[i] = text_format(reading->arena, "%s: %s", input->blob.name, input->blob.damage);
    }
    if (trace->source.table.count == first) return error->status;
    for (size_t i = 0; i < inputs.count; i++) {
        if (failures[i])
            health_note(trace, first, HEALTH_UNREADABLE_FILE, 1, failures[i]);
        else if (!inputs.at[i].format)
            health_note(trace, first, HEALTH_SKIPPED_FILE, 1, inputs.at[i].blob.name);
    }
    return STATUS_OK;
}

static void sources_sum_up(Trace *trace) {
    SourceTable *sources = &trace->source;
    for (uint32_t type = 0; type < trace->event_type.table.count; type++)
        int_accumulate(&sources->event_count[trace->event_type.source_id[type]], trace->event_type.count[type]);
    Span whole = {INT64_MAX, INT64_MIN};
    for (uint32_t source = 0; source < sources->table.count; source++)
        whole = (Span){MIN(whole.start_ts, sources->start_ts[source]), MAX(whole.end_ts, sources->end_ts[source])};
    uint32_t row = trace_bounds_add(&trace->trace_bounds);
    trace->trace_bounds.start_ts[row] = whole.start_ts;
    trace->trace_bounds.end_ts[row] = whole.end_ts;
}

Status loader_open(Arena *arena, const LoadRequest *request, Parts parts, Loader **opened, Error *error) {
    Loader *loader = *opened = ARENA_NEW(arena, Loader);
    *loader = (Loader){trace_new(arena), *request};
    Reading *reading = reading_new(loader, parts_closure(parts) & PARTS_READ);
    for (size_t i = 0; i < request->path_count; i++) {
        Status status = path_open(reading, request->paths[i], error);
        if (status != STATUS_OK) return status;
    }
    sources_sum_up(loader->trace);
    reading_finish(reading);
    Status status = scope_set(loader->trace, &request->scope, error);
    return status == STATUS_OK ? loader_require(loader, parts, error) : status;
}

Status loader_require(Loader *loader, Parts parts, Error *error) {
    Trace *trace = loader->trace;
    Parts missing = parts_closure(parts) & ~trace->built;
    if (missing & PARTS_READ) {
        Reading *reading = reading_new(loader, missing & PARTS_READ);
        for (uint32_t source = 0; source < trace->source.table.count; source++) {
            Status status = reading_pass(reading, source, error);
            if (status != STATUS_OK) return status;
        }
        reading_finish(reading);
    }
    if (missing & PART_SLICE_SUMMARY) slice_stats_tabulate(trace);
    if (missing & PART_FUNCTION_SUMMARY) profile_tabulate(trace);
    if (missing & PART_FINDINGS) findings_tabulate(trace);
    trace->built |= missing;
    return STATUS_OK;
}
