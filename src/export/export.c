#include "export/export.h"

#include <strings.h>

#include "analysis/profile/profile.h"
#include "analysis/profile/samples.h"
#include "analysis/slice_choice.h"
#include "base/units.h"

const ExportFormat export_formats[] = {
    {"speedscope", {".speedscope.json", ".speedscope"}, true, false, speedscope_write},
    {"chrome", {".json"}, false, false, chrome_write, .is_recorded = true},
    {"perfetto", {".pftrace", ".perfetto-trace", ".perfetto"}, false, false, perfetto_write, .is_recorded = true},
    {"pprof", {".pprof", ".pb.gz"}, true, true, pprof_write, .is_recorded = true},
    {"folded", {".folded", ".collapsed"}, true, false, folded_write},
    {"capture", {".capture"}, false, false, capture_write, .is_recorded = true, .is_watched_for = true},
    {"weft", {".weft"}, false, false, saved_write, .more_parts = PART(EVENTS), .is_whole = true},
    {"parquet",
     {".parquet"},
     false,
     false,
     parquet_write,
     .more_parts = PART(EVENTS) | PARTS_DERIVED,
     .is_folder = true},
};

const size_t export_format_count = COUNT_OF(export_formats);

const ExportFormat *export_format_named(const char *name) {
    for (size_t i = 0; i < export_format_count; i++)
        if (strcmp(export_formats[i].name, name) == 0) return &export_formats[i];
    return NULL;
}

static bool has_extension(const char *path, size_t size, const char *extension) {
    return size >= strlen(extension) && strncasecmp(path + size - strlen(extension), extension, strlen(extension)) == 0;
}

const ExportFormat *export_format_of_path(const char *path) {
    size_t size = strlen(path), unpacked_size = has_extension(path, size, ".gz") ? size - 3 : size;
    for (const ExportFormat *format = export_formats; format < export_formats + export_format_count; format++)
        for (size_t i = 0; i < COUNT_OF(format->extensions) && format->extensions[i]; i++)
            if (has_extension(path, size, format->extensions[i]) ||
                has_extension(path, unpacked_size, format->extensions[i]))
                return format;
    return NULL;
}

const char *export_formats_list(Arena *arena, bool by_extension) {
    Text list = {.arena = arena};
    for (size_t i = 0; i < export_format_count; i++)
        text_addf(&list, "%s%s",
                  i == 0                        ? ""
                  : i + 1 < export_format_count ? ", "
                                                : " or ",
                  by_extension ? export_formats[i].extensions[0] : export_formats[i].name);
    return text_string(&list);
}

void export_note(Export *export, const char *note) { *VEC_ADD(export->context.arena, &export->notes) = note; }

const char *export_stamp(const Export *export, bool at_end) {
    const AnalysisContext *context = &export->context;
    Origin origin = export->origin;
    origin.generation += !export->format->is_whole;
    origin.is_partial = scope_is_narrowed(&export->trace->scope) || export->weigh_given ||
                        profile_sample_kind(export->profile) || export->profile.type;
    return origin_stamp(context->arena, &origin, at_end ? sink_plain_size(export->sink) : 0);
}

const char *export_left_out(const Export *export) {
    SubjectCounts left = export->held;
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++) left.of[subject] -= export->written.of[subject];
    return subjects_list(export->context.arena, &left, ALL_SUBJECTS);
}

static void export_require_any(const Export *export) {
    const Trace *trace = export->trace;
    Arena *arena = export->context.arena;
    bool is_empty = true;
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        is_empty &= trace->source.event_count[source] == 0;
    if (is_empty || subjects_list(arena, &export->written, ALL_SUBJECTS)) return;
    const Subjects weighable = SUBJECT_BIT(SLICES) | SUBJECT_BIT(SAMPLES) | SUBJECT_BIT(ALLOCATIONS) |
                               SUBJECT_BIT(EXCEPTIONS) | SUBJECT_BIT(LOCK_WAITS);
    const char *held = export_left_out(export), *advice = "";
    if (held)
        advice = subjects_list(arena, &export->held, weighable)
                     ? export->held.of[SUBJECT_SAMPLES] > 0 && !export->format->of_stacks
                           ? "; try --to speedscope, pprof or folded"
                           : "; try pprof with another --weight, or --to perfetto"
                     : "; try --to perfetto";
    guard_raise(
        STATUS_INPUT,
        text_format(arena, "%s: %s nothing to write as %s%s%s%s", trace_text(trace, trace->source.path[0]),
                    scope_is_narrowed(&trace->scope) || export->profile.category ? "that part of it has" : "has",
                    export->format->name, held ? "; the trace has " : "; --pair makes slices of plain events",
                    held ? held : "", advice));
}

static void slices_take(Export *export, Subjects subjects) {
    SliceChoice choice = slice_choice_new(&export->context, (SliceFilter){.category = export->profile.category}, true);
    export->written = (SubjectCounts){0};
    EACH_CHOSEN_SLICE(row, choice) {
        Subject subject = subject_of_category(export->trace, choice.slices->category[row]);
        export->written.of[subject] += (subjects >> subject & 1) != 0;
    }
}

IndexVec samples_on_timeline(const Export *export) {
    IndexVec rows = samples_chosen(&export->context, profile_sample_kind(export->profile));
    size_t kept = 0;
    for (size_t i = 0; i < rows.count; i++)
        if (sample_is_timed(export->trace, rows.at[i])) rows.at[kept++] = rows.at[i];
    rows.count = kept;
    return rows;
}

void export_take(Export *export, Subjects subjects) {
    for (Subject subject = 0; subject < SUBJECT_COUNT; subject++)
        if (subjects >> subject & 1) export->written.of[subject] = export->held.of[subject];
    if (export->profile.category) slices_take(export, subjects);
    if (subjects & SUBJECT_BIT(SAMPLES))
        export->written.of[SUBJECT_SAMPLES] = (int64_t)samples_on_timeline(export).count;
    export_require_any(export);
}

void export_take_weighed(Export *export, int64_t rows) {
    static const Subject subjects[WEIGH_COUNT] = {SUBJECT_SAMPLES, SUBJECT_ALLOCATIONS, SUBJECT_EXCEPTIONS,
                                                  SUBJECT_LOCK_WAITS, SUBJECT_SLICES};
    export->written.of[subjects[export->profile.weigh]] = rows;
    if (export->profile.category) slices_take(export, ALL_SUBJECTS);
    export_require_any(export);
}

static void note_if_far_apart(Export *export) {
    enum { MOST_TIMES_LONGER = 100, USUAL_SECONDS = 3600 };
    const Trace *trace = export->trace;
    int64_t whole_dur = span_dur(scope_span(trace)), recorded_dur = 0;
    for (uint32_t source = 0; source < trace->source.table.count; source++)
        recorded_dur += trace->source.end_ts[source] - trace->source.start_ts[source];
    if (whole_dur / NS_PER_SECOND > USUAL_SECONDS && whole_dur / MOST_TIMES_LONGER > recorded_dur)
        export_note(export,
                    text_format(export->context.arena, "the inputs lie %s apart; --clock-offset moves the later ones",
                                label_dur(whole_dur).text));
}

void export_write(Export *export) {
    export->held = subjects_count(export->context.arena, export->trace);
    if (export->format->of_stacks && !export->weigh_given)
        export->profile.weigh = profile_usual_weigh(&export->context, export->profile);
    export->format->write(export);
    sink_finish(export->sink);
    note_if_far_apart(export);
    int64_t samples = export->written.of[SUBJECT_SAMPLES];
    if (samples > 0 && samples < export->held.of[SUBJECT_SAMPLES])
        export_note(export, "the samples left out are of another --kind or --event, such as idle, or have no thread");
}

Status export_to_path(Export *export, const char *path, const Progress *progress, Error *error) {
    Arena *arena = export->context.arena;
    bool is_folder = export->format->is_folder;
    Outfile *file;
    Status status = outfile_open(arena, is_folder ? NULL : path, &file, error);
    if (status != STATUS_OK) return status;
    if (export->note_temporary) export->note_temporary(file->temporary);
    export->sink = sink_new(
        arena, file, !is_folder && (export->format->gzipped || has_extension(path, strlen(path), ".gz")), progress);
    export->folder = is_folder ? path : NULL;
    export_write(export);
    return outfile_commit(file, error);
}
