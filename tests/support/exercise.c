#include "support/exercise.h"

#include <stdlib.h>
#include <xxhash.h>

#include "export/export.h"
#include "export/parquet/table_file.h"
#include "model/health.h"
#include "model/validate.h"
#include "report/commands.h"
#include "report/render/render.h"

typedef struct {
    const Exercise *exercise;
    Bytes bytes;
    Arena *arena;
    FILE *printed;
    XXH3_state_t *digest;
    Outcome outcome;
    Error error;
} Work;

static Status load_all(Work *work, Loader **loader) {
    const Exercise *exercise = work->exercise;
    const Parts all = PARTS_READ | PART(HEALTH) | (exercise->only_reads ? 0 : PARTS_DERIVED);
    static const char name[] = "input", *const names[] = {name, name};
    LoadRequest request = request_new();
    request.paths = names;
    request.path_count = 1 + exercise->twice;
    *VEC_ADD(work->arena, &request.held) = (HeldInput){names[0], work->bytes};
    request.format = exercise->format ? format_named(exercise->format) : NULL;
    request.read = exercise->read;
    Status status = loader_open(work->arena, &request, exercise->part_by_part ? 0 : all, loader, &work->error);
    for (Parts part = 1; part != 0 && exercise->part_by_part && status == STATUS_OK; part <<= 1)
        status = loader_require(*loader, part & all, &work->error);
    return status;
}

static void show_all(Work *work, const Trace *trace, OutputFormat format) {
    Outfile file = {work->printed, "memory"};
    for (const Command *const *command = report_commands; *command; command++) {
        if ((*command)->loads_itself || (*command)->trace_optional) continue;
        Arena *arena = arena_new(work->arena);
        Report *report = report_new(arena, *command);
        report->shared.format = format;
        report->shared.limit = work->exercise->brief || format == FORMAT_TEXT ? 200 : 0;
        TableWriter *writer = table_writer_new(output_new(arena, &file), format);
        writer->out->width = 80;
        if (report_prepare(report, &work->error) != STATUS_OK) abort();
        report_use_trace(report, trace);
        if (report_begin(report, &work->error) == STATUS_OK) render_report(report, writer, &work->error);
        table_writer_finish(writer);
        arena_free(arena);
    }
}

static Status export_run(void *export) {
    export_write(export);
    return STATUS_OK;
}

static void export_all(Work *work, Trace *trace) {
    for (size_t i = 0; i < export_format_count; i++) {
        if (export_formats[i].is_folder) continue;
        Arena *arena = arena_new(work->arena);
        Outfile *nowhere;
        if (outfile_open(arena, "/dev/null", &nowhere, &work->error) != STATUS_OK) abort();
        Export export = {&export_formats[i], trace, context_new(arena, trace), .name = "",
                         .sink = sink_new(arena, nowhere, false, &(Progress){0})};
        Status status = guard_call(&work->error, export_run, &export);
        if (status != STATUS_OK && status != STATUS_INPUT) abort();
        arena_free(arena);
    }
}

static void tables_encode(Work *work, const Trace *trace) {
    Outfile *nowhere;
    if (outfile_open(work->arena, "/dev/null", &nowhere, &work->error) != STATUS_OK) abort();
    Sink *sink = sink_new(work->arena, nowhere, false, &(Progress){0});
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (trace_table(trace, id)->count > 0)
            table_file_write(work->arena, sink, trace, id, "", NULL, trace_table(trace, id)->count);
}

static ssize_t text_write(void *text, const char *bytes, size_t size) {
    text_add_bytes(text, (Bytes){(const uint8_t *)bytes, size});
    return (ssize_t)size;
}

static void save(Work *work, Trace *trace) {
    Outfile file = {fopencookie(work->exercise->saved, "w", (cookie_io_functions_t){.write = text_write}), "memory"};
    Export export = {export_format_named("weft"), trace, context_new(work->arena, trace), .name = "",
                     .sink = sink_new(work->arena, &file, false, &(Progress){0})};
    if (guard_call(&work->error, export_run, &export) != STATUS_OK && !source_is_saved(trace, 0))
        fputs(work->error.message, stderr), abort();
    fclose(file.file);
}

static Status work_run(void *argument) {
    Work *work = argument;
    Loader *loader;
    Status status = load_all(work, &loader);
    if (status != STATUS_OK) return status;
    const Trace *trace = loader->trace;
    const char *fault = source_is_saved(trace, 0) ? NULL : trace_fault(work->arena, trace);
    if (fault) fputs(fault, stderr), abort();
    if (work->exercise->silent) return status;
    show_all(work, trace, FORMAT_JSON);
    TableWriter *writer = table_writer_new(output_new(work->arena, &(Outfile){work->printed, "memory"}), FORMAT_CSV);
    for (TableId id = 0; id < TABLE_COUNT; id++)
        if (table_decls[id].help)
            table_writer_result(writer, "",
                                result_of_table(work->arena, trace, id, work->exercise->brief ? 200 : SIZE_MAX), NULL);
    table_writer_finish(writer);
    work->outcome.data_digest = XXH3_64bits_digest(work->digest);
    show_all(work, trace, FORMAT_TEXT);
    if (work->exercise->saved) save(work, loader->trace);
    if (work->exercise->exports) export_all(work, loader->trace), tables_encode(work, trace);
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        work->outcome.events += int_or(trace->source.event_count[source], 0);
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++)
        work->outcome.losses +=
            health_decls[kind].severity == SEVERITY_LOSS ? health_total(trace, &trace->scope, kind) : 0;
    return STATUS_OK;
}

static ssize_t digest_write(void *state, const char *bytes, size_t size) {
    XXH3_64bits_update(state, bytes, size);
    return (ssize_t)size;
}

Outcome exercise_run(const Exercise *exercise, Bytes bytes) {
    uint8_t *copy = malloc(MAX(bytes.size, 1)); /* of the exact size, so that a read past its end is seen */
    if (bytes.size > 0) memcpy(copy, bytes.at, bytes.size);
    XXH3_state_t *digest = XXH3_createState();
    XXH3_64bits_reset(digest);
    Work work = {exercise,
                 {copy, bytes.size},
                 .arena = arena_new(NULL),
                 .digest = digest,
                 .printed = fopencookie(digest, "w", (cookie_io_functions_t){.write = digest_write})};
    work.outcome.status = guard_call(&work.error, work_run, &work);
    fclose(work.printed);
    work.outcome.digest = XXH3_64bits_digest(digest);
    XXH3_freeState(digest);
    arena_free(work.arena);
    free(copy);
    return work.outcome;
}

Exercise exercise_for_fuzzing(const char *format, Bytes bytes) {
    uint64_t choice = XXH3_64bits(bytes.at, bytes.size);
    return (Exercise){format,        {.jobs = 1},     .silent = choice % 128 != 0,
                      .brief = true, .exports = true, .only_reads = choice % 16 != 0};
}
