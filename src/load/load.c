#include "load/load.h"

#include "analysis/dotnet/runtime_slices.h"
#include "analysis/frames/task_links.h"
#include "analysis/health_text.h"
#include "analysis/pairs.h"
#include "analysis/profile/sample_dur.h"
#include "base/inflow.h"
#include "base/pattern.h"
#include "diagnosis/findings.h"
#include "load/recordings.h"
#include "load/saved_inputs.h"
#include "model/cut_slices.h"
#include "model/frames.h"
#include "model/own_code.h"

/* One reading of all sources. */
typedef struct {
    Loader *loader;
    Parts parts;
    Arena *arena;
    SliceBuilder slices;
    CodeRanges *code; /* of the last file of this recording that named functions, or NULL */
} ReadRun;

static ReadRun *read_run_new(Loader *loader, Parts parts) {
    Arena *arena = arena_new(loader->trace->arena);
    ReadRun *read_run = ARENA_NEW(arena, ReadRun);
    *read_run = (ReadRun){loader, parts, arena};
    slices_init(&read_run->slices, arena, loader->trace);
    return read_run;
}

typedef struct {
    const Format *format;
    Pass *pass;
    Error *error;
    Status status;
} FormatCall;

static Status format_call_run(void *argument) {
    FormatCall *format_call = argument;
    progress_report(&format_call->pass->options->progress, "reading", 0, blob_size(format_call->pass->blob));
    format_call->status = format_call->format->read(format_call->pass, format_call->error);
    if (format_call->status == STATUS_OK) pass_finish(format_call->pass);
    return STATUS_OK;
}

/* A builder that meets a limit does not know the file. */
static Status format_read(const Format *format, Pass *pass, Error *error) {
    FormatCall format_call = {format, pass, error};
    Error raised;
    if (guard_call(&raised, format_call_run, &format_call) == STATUS_OK) return format_call.status;
    if (raised.status == STATUS_INPUT) error_name(&raised, pass->blob->name);
    guard_raise(raised.status, raised.message);
}

/* By the manifest of a recording. */
static bool source_is_listed(const Loader *loader, uint32_t source) {
    VEC_EACH(const Input, input, loader->inputs) {
        if (input->source == source) return input->is_listed;
    }
    return false;
}

/* Reads a source, and those that are read with it. */
static Status read_run_pass(ReadRun *read_run, uint32_t source, Error *error) {
    Loader *loader = read_run->loader;
    Arena *arena = arena_new(read_run->arena);
    Pass *pass = pass_new(arena, loader->trace, source, read_run->parts, &loader->request.read, &read_run->slices);
    pass->source_count = loader->pass_sizes.at[source];
    read_run->slices.source = source;
    if (loader->trace->source.recording_id[source] == source) read_run->code = NULL;
    pass->code.earlier = read_run->code;
#define LISTENER(listen) listen(pass);
#include "model/schema/tables.def"
    uint32_t first_rows[TABLE_COUNT];
    for (TableId id = 0; id < TABLE_COUNT; id++) first_rows[id] = trace_table(loader->trace, id)->count;
    Status status = format_read(loader->formats.at[source], pass, error);
    for (TableId id = 0; id < TABLE_COUNT && status == STATUS_OK; id++)
        if (table_decls[id].part & read_run->parts & health_decls[HEALTH_NEGATIVE_DUR].affects)
            health_clear_negative_durs(loader->trace, source, id, first_rows[id]);
    read_run->slices.source = NONE;
    if (status == STATUS_OK && pass->code.functions.items.count > 0 && source_is_listed(loader, source)) {
        code_ranges_finish(&pass->code); /* and the pass's memory stays until all are read */
        read_run->code = &pass->code;
    } else {
        arena_free(arena);
    }
    return status;
}

static Status read_run_finish(ReadRun *read_run, Error *error) {
    Trace *trace = read_run->loader->trace;
    Status status = STATUS_OK;
    trace_sort_by_time(trace, read_run->parts & ~PART(SLICES));
    if ((read_run->parts & PART(STACKS)) && !read_run->loader->request.read.skips_debug_info) stacks_settle(trace);
    if (read_run->parts & PART(STACKS)) own_code_mark(trace, read_run->loader->request.own);
    if (read_run->parts & PART(SAMPLES)) samples_fill_durs(trace);
    if (read_run->parts & PART(SLICES)) {
        runtime_slices_add(&read_run->slices);
        for (uint32_t source = 0; source < trace->source.table.count; source++)
            slices_cuts(&read_run->slices, source)->normal = read_run->loader->formats.at[source]->cut_slices;
        slices_finish(&read_run->slices);
        status = frames_finish(trace, read_run->loader->request.read.frame_slice, error);
        trace_sort_by_time(trace, PART(SLICES));
    }
    if (read_run->parts & PART(TASKS)) task_links_make(trace);
    trace->built |= read_run->parts;
    health_tabulate(trace);
    arena_free(read_run->arena);
    return status;
}

static void source_enter(Loader *loader, Input *input, uint32_t recording) {
    Trace *trace = loader->trace;
    uint32_t source = input->source = source_add(&trace->source);
    *VEC_AT(trace->arena, &trace->blobs, source) = input->blob;
    *VEC_AT(trace->arena, &loader->formats, source) = input->format;
    *VEC_AT(trace->arena, &loader->pass_sizes, source) = 0;
    trace->source.recording_id[source] = recording;
    trace->source.path[source] = trace_intern(trace, input->blob.name);
    trace->source.format[source] = trace_intern(trace, input->format->name);
    trace->source.size[source] = (int64_t)blob_size(&input->blob);
}

static void saved_input_open(ReadRun *read_run, Input *input, Error *error) {
    Loader *loader = read_run->loader;
    Trace *trace = loader->trace;
    uint32_t first = trace->source.table.count;
    if (saved_input_add(&read_run->slices, &input->blob, &loader->request.read, error) == STATUS_OK)
        input->source = first;
    else
        input->failure = arena_copy(read_run->arena, bytes_of(error->message));
    for (uint32_t source = first; source < trace->source.table.count; source++) {
        const Format *format = format_named(trace_text(trace, trace->source.format[source]));
        *VEC_AT(trace->arena, &loader->formats, source) = format ? format : input->format;
    }
}

/* Reads an input as part of a recording, together with the later ones that it joins. A reader fails before it adds
 * anything, so one that cannot be read leaves no mark. */
static void input_open(ReadRun *read_run, InputVec *inputs, size_t index, uint32_t recording, Error *error) {
    Trace *trace = read_run->loader->trace;
    Input *leader = &inputs->at[index];
    uint32_t first = trace->source.table.count;
    if (!leader->format || leader->source != NONE || leader->failure) return;
    if (!leader->format->read) {
        saved_input_open(read_run, leader, error);
        return;
    }
    source_enter(read_run->loader, leader, recording);
    for (uint32_t member = first; leader->format->joins && member < trace->source.table.count; member++)
        for (Input *other = leader + 1; other < inputs->at + inputs->count; other++)
            if (other->format == leader->format && other->source == NONE && !other->failure &&
                leader->format->joins(trace->blobs.at[member].bytes, other->blob.bytes))
                source_enter(read_run->loader, other, recording);
    read_run->loader->pass_sizes.at[first] = trace->source.table.count - first;
    Status status = read_run_pass(read_run, first, error);
    if (leader->blob.inflow) {
        blob_finish(&leader->blob, &read_run->loader->request.read.progress);
        trace->source.size[first] = (int64_t)leader->blob.bytes.size;
    }
    if (status == STATUS_OK) return;
    trace->source.table.count = first;
    const char *failure = arena_copy(read_run->arena, bytes_of(error->message));
    for (Input *input = leader; input < inputs->at + inputs->count; input++)
        if (input->source != NONE && input->source >= first) input->source = NONE, input->failure = failure;
}

static void manifest_open(ReadRun *read_run, InputVec *inputs, const Manifest *manifest, Error *error) {
    Trace *trace = read_run->loader->trace;
    uint32_t recording = trace->source.table.count;
    *VEC_AT(trace->arena, &trace->side_files, recording) = manifest->side_files;
    for (size_t i = 0; i < manifest->parts.count; i++)
        input_open(read_run, inputs, manifest->parts.at[i], recording, error);
    if (trace->source.table.count > recording)
        manifest_apply(trace, manifest, recording);
    else
        trace->side_files.count = recording;
}

static void file_note(Trace *trace, uint32_t source, HealthKind kind, const char *detail) {
    health_note_once(trace, source, kind, trace_intern(trace, detail), detail);
}

static void input_note(Trace *trace, const Input *input, uint32_t first_source) {
    const char *name = input->blob.name, *damage = input->blob.damage;
    if (input->source != NONE) {
        bool cut = damage && !text_ends_with(damage, "stream is damaged") &&
                   (strstr(damage, "cut short") || health_count(trace, input->source, HEALTH_TRUNCATED) > 0);
        health_note(trace, input->source, cut ? HEALTH_TRUNCATED : HEALTH_DAMAGED, damage != NULL, damage);
    } else if (input->same_as) {
        file_note(trace, first_source, HEALTH_DUPLICATE_FILE,
                  text_format(trace->arena, "%s repeats %s", name, input->same_as));
    } else if (input->failure) {
        file_note(trace, first_source, HEALTH_UNREADABLE_FILE, input->failure);
    } else if (damage || (input->is_listed && !input->is_side_file)) {
        file_note(trace, first_source, HEALTH_UNREADABLE_FILE,
                  text_format(trace->arena, "%s: %s", name, damage ? damage : "is no trace"));
    } else if (!input->is_side_file) {
        health_note(trace, first_source, HEALTH_SKIPPED_FILE, 1, name);
    }
}

/* One bad file in an archive or a folder does not spoil the others: it is noted under the first that loads. */
static Status path_settle(Trace *trace, const Input *first, const Input *end, Error *error) {
    uint32_t source = NONE;
    const char *failure = NULL, *damage = NULL;
    for (const Input *input = first; input < end; input++) {
        source = MIN(source, input->source);
        if (!failure) failure = input->failure;
        if (!damage) damage = input->blob.damage;
    }
    if (source == NONE)
        return error_set(error, STATUS_INPUT, "%s%s%s", failure, damage ? ". Note that " : "", damage ? damage : "");
    for (const Input *input = first; input < end; input++) input_note(trace, input, source);
    return STATUS_OK;
}

/* `ends` has the number of inputs that come before each path, and then of all. */
static Status inputs_read(ReadRun *read_run, InputVec *inputs, const size_t *ends, Error *error) {
    Trace *trace = read_run->loader->trace;
    for (int companions = false; companions <= true; companions++)
        for (size_t i = 0; i < inputs->count; i++)
            if (inputs->at[i].manifest && !companions)
                manifest_open(read_run, inputs, inputs->at[i].manifest, error);
            else if (inputs->at[i].format && !inputs->at[i].is_listed && inputs->at[i].format->companion == companions)
                input_open(read_run, inputs, i, trace->source.table.count, error);
    Status status = STATUS_OK;
    for (size_t i = 0; i < read_run->loader->request.path_count && status == STATUS_OK; i++)
        status = path_settle(trace, inputs->at + ends[i], inputs->at + ends[i + 1], error);
    return status;
}

/* A companion does not widen the trace that it goes with. */
static void sources_sum_up(const Loader *loader) {
    Trace *trace = loader->trace;
    SourceTable *sources = &trace->source;
    for (uint32_t type = 0; type < trace->event_type.table.count; type++)
        if (!source_is_saved(trace, trace->event_type.source_id[type]))
            int_accumulate(&sources->event_count[trace->event_type.source_id[type]], trace->event_type.count[type]);
    Span whole = SPAN_UNSEEN;
    for (uint32_t source = 0; source < sources->table.count; source++)
        if (loader->formats.at[source]->companion == loader->formats.at[0]->companion)
            whole = span_join(whole, (Span){sources->start_ts[source], sources->end_ts[source]});
    uint32_t row = trace_bounds_add(&trace->trace_bounds);
    trace->trace_bounds.start_ts[row] = whole.start_ts;
    trace->trace_bounds.end_ts[row] = whole.end_ts;
}

static Status sources_read(Loader *loader, InputVec *inputs, const size_t *ends, Parts parts, Error *error) {
    ReadRun *read_run = read_run_new(loader, parts);
    Status status = inputs_read(read_run, inputs, ends, error);
    if (status == STATUS_OK) status = pairs_check(loader->trace, &loader->request.read.pairs, error);
    if (status != STATUS_OK) return status;
    sources_sum_up(loader);
    return read_run_finish(read_run, error);
}

static Status saved_parts_map(Loader *loader, Parts parts, Error *error) {
    Trace *trace = loader->trace;
    saved_require(loader->saved, parts);
    if (parts & PART(STACKS)) own_code_mark(trace, loader->request.own);
    if ((parts & PART(SAMPLES)) && !samples_have_durs(trace)) samples_fill_durs(trace);
    trace->built |= parts;
    health_tabulate(trace);
    if (!(parts & PART(SLICES)) || !loader->request.read.frame_slice) return STATUS_OK;
    Status status = frames_finish(trace, loader->request.read.frame_slice, error);
    trace_sort_by_time(trace, PART(SLICES));
    return status;
}

/* PART(HEALTH) tells a reader that it may leave out rows which can show no damage. Narrowing needs them all. */
static Parts parts_for_health(const LoadRequest *request) {
    return !request->lists_health ? 0 : request_is_narrowed(request) ? PARTS_ANALYSED : PARTS_ANALYSED | PART(HEALTH);
}

static Status inputs_open(Loader *loader, const size_t *ends, Parts parts, Error *error) {
    const LoadRequest *request = &loader->request;
    Trace *trace = loader->trace;
    InputVec *inputs = &loader->inputs;
    size_t saved_count = 0;
    VEC_EACH(Input, input, *inputs) {
        saved_count += input->format && !input->format->read;
        if (input->format || !input->blob.member || !pattern_matches("*.pdb", input->blob.name)) continue;
        input->is_side_file = true;
        *VEC_ADD(trace->arena, &trace->pdb_files) = (SideFile){input->blob.name, input->blob.bytes};
    }
    bool is_one_saved = saved_count == 1 && inputs->count == 1;
    if (is_one_saved && request->read.symbols.is_given && !saved_has_locations(inputs->at[0].blob.bytes))
        return error_set(error, STATUS_USAGE,
                         "a .weft file of version 1 keeps the names that it was saved with; give --symbols when "
                         "saving it again from its trace");
    if (is_one_saved && request->clock_offset_ns)
        return error_set(error, STATUS_USAGE,
                         "a .weft file keeps the times that it was saved with; give --clock-offset when saving it");
    /* Saved rows that are copied come all at once, and so then do those of the other inputs. */
    if (!is_one_saved || request->read.pairs.count > 0 || request->read.symbols.is_given)
        return sources_read(loader, inputs, ends, saved_count ? PARTS_READ : parts | parts_for_health(request), error);
    inputs->at[0].source = 0;
    loader->saved = saved_open(trace, &inputs->at[0].blob);
    return saved_parts_map(loader, parts, error);
}

/* As parts_closure(), and findings also need all that any rule needs. */
static Parts parts_needed(Parts parts) {
    parts = parts_closure(parts);
    return parts & PART(FINDING) ? parts_closure(parts | findings_needs()) : parts;
}

Loader *loader_new(Arena *arena, const LoadRequest *request) {
    Loader *loader = ARENA_NEW(arena, Loader);
    *loader = (Loader){trace_new(arena_new(arena)), *request}; /* its own, since other threads may build on it */
    loader->request.read.symbols = symbol_places_complete(loader->trace->arena, &request->read.symbols);
    loader->trace->settings = request->settings;
    loader->trace->jobs = request->read.jobs;
    loader->trace->later_offset_ns = request->clock_offset_ns;
    return loader;
}

Status loader_load(Loader *loader, const size_t *ends, Parts parts, Error *error) {
    const LoadRequest *request = &loader->request;
    Status status = inputs_open(loader, ends,
                                parts_needed(parts | (request->scope.within ? PART(SLICES) : 0) |
                                             (request->scope.route ? PART(OPERATION) : 0)) &
                                    PARTS_READ,
                                error);
    if (status == STATUS_OK) status = scope_set(loader->trace, &request->scope, error);
    if (status == STATUS_OK && request->scope.route &&
        (status = loader_require(loader, PART(OPERATION), error)) == STATUS_OK)
        status = scope_set_route(loader->trace, request->scope.route, error);
    return status == STATUS_OK ? loader_require(loader, parts, error) : status;
}

Status loader_open_inputs(Arena *arena, const LoadRequest *request, InputVec inputs, Parts parts, Loader **opened,
                          Error *error) {
    *opened = loader_new(arena, request);
    (*opened)->inputs = inputs;
    size_t *ends = ARENA_ARRAY(arena, size_t, 2);
    ends[(*opened)->request.path_count = 1] = inputs.count;
    return loader_load(*opened, ends, parts, error);
}

/* A table that is made from another derived table comes after it. */
static void derived_tables_make(Trace *trace, Parts parts) {
    static const struct {
        Parts part;
        void (*make)(Trace *trace);
    } tables[] = {
#define DERIVED_TABLE(name, Name, NAME, needs, make, ...) {PART(NAME), make},
#include "model/schema/tables.def"
    };
    while (parts & PARTS_DERIVED)
        for (size_t i = 0; i < COUNT_OF(tables); i++)
            if ((parts_needed(tables[i].part) & parts & PARTS_DERIVED) == tables[i].part) {
                tables[i].make(trace);
                trace_sort_by_time(trace, tables[i].part);
                trace->built |= tables[i].part;
                parts &= ~tables[i].part;
            }
}

typedef struct {
    Loader *loader;
    Parts missing;
} PartRequest;

static Status part_request_meet(void *argument) {
    Loader *loader = ((PartRequest *)argument)->loader;
    Parts missing = ((PartRequest *)argument)->missing;
    Trace *trace = loader->trace;
    Error *error = &loader->failure;
    if ((missing & PARTS_READ) && loader->saved) {
        Status status = saved_parts_map(loader, missing & PARTS_READ, error);
        if (status != STATUS_OK) return status;
    } else if (missing & PARTS_READ) {
        ReadRun *read_run = read_run_new(loader, missing & PARTS_READ);
        for (uint32_t source = 0; source < trace->source.table.count; source++) {
            Status status = loader->pass_sizes.at[source] > 0 ? read_run_pass(read_run, source, error) : STATUS_OK;
            if (status != STATUS_OK) return status;
        }
        Status status = read_run_finish(read_run, error);
        if (status != STATUS_OK) return status;
    }
    trace->built |= missing & ~PARTS_DERIVED;
    derived_tables_make(trace, missing);
    return STATUS_OK;
}

Status loader_require(Loader *loader, Parts parts, Error *error) {
    Error *failure = &loader->failure;
    if (failure->status == STATUS_OK)
        failure->status =
            guard_call(failure, part_request_meet, &(PartRequest){loader, parts_needed(parts) & ~loader->trace->built});
    if (failure->status != STATUS_OK) *error = *failure;
    return failure->status;
}
