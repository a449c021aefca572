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

static Status fail_extension(Report *report, const char *path, Error *error) {
    const ExportFormat *exported = export_format_of_path(path);
    if (exported && !pattern_matches("*.json.gz", path))
        return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; `weft export` does", path, report->command->name,
                         exported->name);
    Text offered = {.arena = report->arena};
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (report_set_format(report, output_formats[i].name, error) == STATUS_OK)
            text_addf(&offered, "%s%.*s", i ? ", " : "", (int)strcspn(output_formats[i].extensions, ","),
                      output_formats[i].extensions);
    return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; it writes %s, and --format overrides the name", path,
                     report->command->name, output_extension(path), text_string(&offered));
}

Status output_choose_format(Report *report, bool ignores_output, Error *error) {
    const char *name = report->shared.format_name, *path = report->shared.output;
    if (name && report_set_format(report, name, error) != STATUS_OK) return STATUS_USAGE;
    if (path && report->command->writes_baseline && output_names_format(path) &&
        !(output_format_of_path(path) && pattern_matches("json,text", output_format_of_path(path))))
        return error_set(error, STATUS_USAGE, "%s: a baseline is JSON; give -o a name that ends in .json", path);
    if (!name && path && !ignores_output && output_names_format(path)) {
        name = output_format_of_path(path);
        if (!name || report_set_format(report, name, error) != STATUS_OK) return fail_extension(report, path, error);
    }
    return STATUS_OK;
}
