#include "cli/output_format.h"

#include "base/container.h"
#include "base/pattern.h"
#include "export/export.h"

/* By OutputFormat. */
static const struct {
    const char *name, *extensions; /* the usual one first */
} output_formats[] = {{"text", ".txt"},      {"csv", ".csv"},
                      {"json", ".json"},     {"markdown", ".md,.markdown"},
                      {"junit", ".xml"},     {"folded", ".folded,.collapsed"},
                      {"html", ".html,.htm"}};

#define UNWRITTEN_EXTENSIONS \
    ".svg,.png,.jpg,.pdf,.tsv,.xls,.xlsx,.docx,.yaml,.yml,.toml,.jsonl,.ndjson,.db,.sqlite,.tar"

const char *output_extension(const char *path) {
    const char *name = text_file_name(path), *dot = strrchr(name, '.');
    return dot && dot > name ? dot : "";
}

const char *output_format_of_path(const char *path) {
    for (size_t i = 0; i < COUNT_OF(output_formats) && !pattern_matches("*.speedscope.json", path); i++)
        if (pattern_matches(output_formats[i].extensions, output_extension(path))) return output_formats[i].name;
    return NULL;
}

bool output_names_format(const char *path) {
    const char *extension = output_extension(path);
    return output_format_of_path(path) || export_format_of_path(path) || container_has_extension(extension) ||
           pattern_matches(UNWRITTEN_EXTENSIONS, extension);
}

static Status check_offered(const Report *report, const char *name, Error *error) {
    const char *more = report->command->more_formats;
    return option_choose("format", text_format(report->arena, USUAL_FORMATS "%s", more ? more : ""), name, NULL, error);
}

static Status fail_extension(const Report *report, const char *path, Error *error) {
    const ExportFormat *exported = export_format_of_path(path);
    if (exported && !pattern_matches("*.json.gz", path))
        return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; `weft export` does", path, report->command->name,
                         exported->name);
    Text offered = {.arena = report->arena};
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (check_offered(report, output_formats[i].name, error) == STATUS_OK)
            text_addf(&offered, "%s%.*s", i ? ", " : "", (int)strcspn(output_formats[i].extensions, ","),
                      output_formats[i].extensions);
    return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; it writes %s, and --format overrides the name", path,
                     report->command->name, output_extension(path), text_string(&offered));
}

Status output_choose_format(Report *report, bool ignores_output, Error *error) {
    const char *name = report->shared.format_name, *path = report->shared.output;
    if (name && check_offered(report, name, error) != STATUS_OK) return STATUS_USAGE;
    if (!name && path && !ignores_output && output_names_format(path)) {
        name = output_format_of_path(path);
        if (!name || check_offered(report, name, error) != STATUS_OK) return fail_extension(report, path, error);
    }
    for (OutputFormat format = 0; name && format < COUNT_OF(output_formats); format++)
        if (strcmp(name, output_formats[format].name) == 0) report->shared.format = format;
    return STATUS_OK;
}
