/* Writes the part of a trace that is in scope in another tool's format. A new format is a file, a line in
 * formats.c and a word in EXPORT_FORMATS. */
#pragma once

#include "analysis/profile/profile.h"
#include "export/sink.h"
#include "export/subjects.h"
#include "load/origin.h"

typedef struct ExportFormat ExportFormat;

typedef struct {
    const ExportFormat *format;
    Trace *trace;            /* with PARTS_ANALYSED; only its strings are added to */
    AnalysisContext context; /* of that trace */
    ProfileParams profile;   /* which samples and slices to take, and what a format of call stacks adds up */
    bool weigh_given;        /* else a format of call stacks takes profile_usual_weigh() */
    bool own_frames;         /* they were not made by the reader */
    const char *name;        /* of the document */
    Origin origin;           /* of the trace */
    Sink *sink;
    const char *folder;                       /* for a format that is one; the sink then only counts the bytes */
    void (*note_temporary)(const char *path); /* of each file, while that is half written; may be NULL */

    /* Results. */
    const char *trace_id; /* in a data set; else NULL */
    SubjectCounts held, written;
    VEC(const char *) notes; /* of whatever else was left out or changed */
} Export;

struct ExportFormat {
    const char *name;
    const char *extensions[3]; /* the usual one first */
    bool of_stacks;            /* it takes a weight */
    bool gzipped;              /* whatever its name */
    void (*write)(Export *export);
    bool is_recorded;    /* a file of this format may well be an original */
    bool is_watched_for; /* and may yet come into a folder that is watched */
    Parts more_parts;    /* that it needs */
    bool is_folder;      /* that many traces can share */
    bool is_whole;       /* it cannot be narrowed */
};

#define EXPORT_FORMATS "speedscope|chrome|perfetto|pprof|folded|capture|weft|parquet"
extern const ExportFormat export_formats[];
extern const size_t export_format_count;

/* Each gives NULL if none matches. `.gz` may follow an extension. */
const ExportFormat *export_format_named(const char *name);
const ExportFormat *export_format_of_path(const char *path);

/* "a, b or c". */
const char *export_formats_list(Arena *arena, bool by_extension);

/* Raises STATUS_INPUT, before any byte is written, if the trace has nothing for the format. */
void export_write(Export *export);

/* As export_write(), into a file, which appears only when it is whole, or into a folder. Sets `sink` and `folder`. */
Status export_to_path(Export *export, const char *path, const Progress *progress, Error *error);

/* What was in scope and not written, or NULL. */
const char *export_left_out(const Export *export);

/* The rest is for writers. */
void speedscope_write(Export *export);
void chrome_write(Export *export);
void perfetto_write(Export *export);
void pprof_write(Export *export);
void folded_write(Export *export);
void capture_write(Export *export);
void saved_write(Export *export);
void parquet_write(Export *export);

/* Says, before writing, that these subjects will be. Raises if there is none of any, unless the trace is just empty. */
void export_take(Export *export, Subjects subjects);

/* As export_take(), for the subject that the profile weighs, of which `rows` were added up. */
void export_take_weighed(Export *export, int64_t rows);

/* The text by which Weft knows the file for a conversion. If it goes `at_end`, it must be the last that is written, but
 * for a few bytes of framing. */
const char *export_stamp(const Export *export, bool at_end);

void export_note(Export *export, const char *note);

/* The time of the scope, to cut pieces to. */
static inline Span export_window(const Export *export) {
    const Scope *scope = &export->context.scope;
    return (Span){scope->start_ts, scope->end_ts + (scope->end_ts < INT64_MAX)};
}

/* Rows of `sample`: those that are chosen, but for any that have no time. */
IndexVec samples_on_timeline(const Export *export);
