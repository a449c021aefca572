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

/* False if the extension is that of no format which a command prints. */
static bool format_of_path(const char *path, OutputFormat *format) {
    if (pattern_matches("*.speedscope.json", path)) return false;
    for (*format = 0; *format < COUNT_OF(output_formats); ++*format)
        if (pattern_matches(output_formats[*format].extensions, output_extension(path))) return true;
    return false;
}

bool output_names_format(const char *path) {
    const char *extension = output_extension(path);
    return format_of_path(path, &(OutputFormat){0}) || export_format_of_path(path) ||
           container_has_extension(extension) || pattern_matches(UNWRITTEN_EXTENSIONS, extension);
}

static Status check_offered(const Run *run, const char *name, Error *error) {
    const char *more = run->command->more_formats;
    return options_choose("format",
                          text_format(run->arena, "%s%s", option_decls[OPTION_FORMAT].value_name, more ? more : ""),
                          name, &(unsigned){0}, error);
}

static Status fail_extension(const Run *run, const char *path, Error *error) {
    const ExportFormat *exported = export_format_of_path(path);
    if (exported && !pattern_matches("*.json.gz", path))
        return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; `weft export` does", path, run->command->name,
                         exported->name);
    Text offered = {.arena = run->arena};
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (check_offered(run, output_formats[i].name, error) == STATUS_OK)
            text_addf(&offered, "%s%.*s", i ? ", " : "", (int)strcspn(output_formats[i].extensions, ","),
                      output_formats[i].extensions);
    return error_set(error, STATUS_USAGE, "%s: %s cannot write %s; it writes %s, and --format overrides the name", path,
                     run->command->name, output_extension(path), text_string(&offered));
}

/* For these two, --format is that of what they print, and the file has one format only. */
static Status check_own_file(const Run *run, const char *path, Error *error) {
    OutputFormat format;
    bool is_printed = format_of_path(path, &format);
    if (run->command == &command_baseline &&
        (is_printed ? format != FORMAT_JSON && format != FORMAT_TEXT : output_names_format(path)))
        return error_set(error, STATUS_USAGE, "%s: a baseline is JSON; give -o a name that ends in .json", path);
    if (run->command == &command_record && is_printed)
        return error_set(error, STATUS_USAGE,
                         "%s: -o names the recording, which is not %s; `weft report` or `weft export` makes that of it",
                         path, output_formats[format].name);
    return STATUS_OK;
}

Status run_choose_format(Run *run, Error *error) {
    const char **given = run->options.given, *path = given[OPTION_OUTPUT];
    if (given[OPTION_FORMAT] && check_offered(run, given[OPTION_FORMAT], error) != STATUS_OK) return STATUS_USAGE;
    if (path && run->command->drive) return check_own_file(run, path, error);
    if (!path || given[OPTION_FORMAT] || !output_names_format(path)) return STATUS_OK;
    OutputFormat format;
    if (!format_of_path(path, &format) || check_offered(run, output_formats[format].name, error) != STATUS_OK)
        return fail_extension(run, path, error);
    given[OPTION_FORMAT] = output_formats[format].name;
    run->options.format = format;
    return STATUS_OK;
}
