/* The output formats, and writing a trace in one of them. */
#include <strings.h>

#include "base/units.h"
#include "export/export.h"

const ExportFormat export_formats[] = {
    {"speedscope", {".speedscope.json", ".speedscope"}, true, false, speedscope_write},
    {"chrome", {".json"}, false, false, chrome_write, .is_recorded = true},
    {"perfetto", {".pftrace", ".perfetto-trace", ".perfetto"}, false, false, perfetto_write, .is_recorded = true},
    {"pprof", {".pprof", ".pb.gz"}, true, true, pprof_write, .is_recorded = true},
    {"folded", {".folded", ".collapsed"}, true, false, folded_write},
    {"capture", {".capture"}, false, false, capture_write, .is_recorded = true, .is_watched_for = true},
    {"weft", {".weft"}, false, false, saved_write, .more_parts = PART(EVENTS) | PART(HEAP), .is_whole = true},
    {"parquet",
     {".parquet"},
     false,
     false,
     parquet_write,
     .more_parts = PART(EVENTS) | PART(HEAP) | PARTS_DERIVED,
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
