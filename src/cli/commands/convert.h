/* What `weft export`, `merge` and `watch` share: one conversion, the name of its output, and its summary. */
#pragma once

#include "cli/run.h"
#include "export/export.h"
#include "report/weights.h"

typedef struct {
    WeightOptions weights;
    const char *to;
    bool takes_each; /* only `weft export` offers it */
} ConvertOptions;

/* For a file whose `Options` are ConvertOptions. */
// clang-format off
#define CONVERT_OPTIONS WEIGHT_OPTIONS(weights), {AS_CHOICE(to), "to", EXPORT_FORMATS, "The format to write"}
// clang-format on

typedef struct {
    const char *const *inputs;
    size_t input_count;
    const ExportFormat *format; /* NULL for a capture, if all inputs are captures */
    const char *output;         /* "-" for standard output */
} Conversion;

/* From --to, or else `otherwise`, which may be NULL. Checks the options that depend on it. */
Status convert_choose_format(Run *run, const ExportFormat *otherwise, const ExportFormat **format, Error *error);

/* Loads, writes and prints a summary, in memory of its own. Never raises. Call convert_finish() after the last. */
Status convert(Run *run, Conversion conversion, Error *error);

/* Ends the table of summaries, in CSV and JSON. */
void convert_finish(Run *run);

/* NAME of NAME.ext or NAME.ext.gz, with the format's extension, in `folder` or else beside the input. Later attempts
 * give other names: first with the input's own extension, and then with a number. */
const char *convert_output_path(Arena *arena, const char *input, const char *folder, const ExportFormat *format,
                                unsigned attempt);
