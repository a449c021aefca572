#include "report/report.h"

#include "base/spelling.h"
#include "model/java.h"
#include "os/file.h"
#include "query/user_rules.h"

Report *report_new(Arena *arena, const Command *command) {
    Report *report = ARENA_NEW(arena, Report);
    *report = (Report){arena, command, {request_new()}, .parts = command->parts, .missing = command->missing};
    report->shared.load.read.skips_debug_info = command->shows_no_names;
    report->options = arena_alloc(arena, 1, command->options.size);
    if (command->options.defaults) memcpy(report->options, command->options.defaults, command->options.size);
    return report;
}

const Option *command_option(const Command *command, const char *name) {
    const Option *own = option_named(command->options.list, name);
    return own ? own : option_named(shared_options, name);
}

Status report_set_option(Report *report, const Option *option, const char *word, Error *error) {
    char *values = option_named(shared_options, option->name) == option ? (char *)&report->shared : report->options;
    *VEC_ADD(report->arena, &report->given) = (OptionUse){option, word};
    return option->read(report->arena, option, word, values + option->offset, error);
}

static Status option_check(const Report *report, NamedOption given, Error *error) {
    const Command *command = report->command;
    const Option *option = command_option(command, given.name);
    if (option && !option->value_name && given.word && *given.word)
        return error_set(error, STATUS_USAGE, "--%s takes no value", option->name);
    if (option && option->value_name && !given.word && !(option->flags & OPTION_MAY_LACK_VALUE))
        return error_set(error, STATUS_USAGE, "--%s needs a value: %s", option->name, option->value_name);
    if (option) return STATUS_OK;
    Spelling spelling = spelling_new(given.name);
    EACH_OPTION(own, command->options.list) spelling_offer(&spelling, own->name);
    EACH_OPTION(shared, shared_options) spelling_offer(&spelling, shared->name);
    return error_set(error, STATUS_USAGE, "%s has no option --%s; %s", command->name, given.name,
                     spelling.best ? text_format(report->arena, "did you mean --%s?", spelling.best)
                                   : text_format(report->arena, "see `weft %s --help`", command->name));
}

Status report_set_options(Report *report, NamedOptionVec options, Error *error) {
    const Option *const lists[] = {shared_options, report->command->options.list};
    VEC_EACH(const NamedOption, given, options) {
        if (option_check(report, *given, error) != STATUS_OK) return STATUS_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH_OPTION(option, lists[i]) {
            VEC_EACH(const NamedOption, given, options) {
                if (command_option(report->command, given->name) != option) continue;
                if (!(option->flags & OPTION_REPEATS) && report_option_word(report, option->name))
                    return error_set(error, STATUS_USAGE, "--%s is given twice, and takes one value", option->name);
                if (report_set_option(report, option, given->word ? given->word : "", error) != STATUS_OK)
                    return STATUS_USAGE;
            }
        }
    return STATUS_OK;
}

void named_options_complete(Arena *arena, NamedOptionVec *options, NamedOptionVec general) {
    size_t own_count = options->count;
    VEC_EACH(const NamedOption, fallback, general) {
        size_t index = 0;
        while (index < own_count && strcmp(options->at[index].name, fallback->name) != 0) index++;
        if (index == own_count)
            *VEC_ADD(arena, options) = *fallback;
        else if (!options->at[index].word || !*options->at[index].word)
            options->at[index] = *fallback;
    }
}

Status report_set_format(Report *report, const char *name, Error *error) {
    const char *more = report->command->more_formats;
    Status status =
        option_choose("format", text_format(report->arena, USUAL_FORMATS "%s", more ? more : ""), name, NULL, error);
    return status == STATUS_OK ? option_choose("format", ALL_FORMATS, name, &report->shared.format, error) : status;
}

const char *report_option_word(const Report *report, const char *name) {
    VEC_EACH(const OptionUse, use, report->given) {
        if (strcmp(use->option->name, name) == 0) return use->word;
    }
    return NULL;
}

Status report_find_section(const Report *report, const char *name, const Section **found, Error *error) {
    const Command *command = report->command;
    if (!command->sections)
        return error_set(error, STATUS_USAGE, "%s has no tables to choose from; leave out --table", command->name);
    Text names = {.arena = report->arena};
    EACH_SECTION(section, command) text_addf(&names, "%s%s", names.size ? "|" : "", section->name);
    unsigned index;
    if (option_choose("table", text_string(&names), name, &index, error) != STATUS_OK) return STATUS_USAGE;
    const char *needed = (*found = &command->sections[index])->needed_option;
    return !needed || report_option_word(report, needed)
               ? STATUS_OK
               : error_set(error, STATUS_USAGE, "--table %s needs --%s", name, needed);
}

Status report_prepare(Report *report, Error *error) {
    const Section *section;
    if (report->shared.table && report_find_section(report, report->shared.table, &section, error) != STATUS_OK)
        return STATUS_USAGE;
    return report->command->prepare ? report->command->prepare(report, error) : STATUS_OK;
}

bool report_has_input(const Report *report, const char *path) {
    const LoadRequest *load = &report->shared.load;
    bool is_input = report->loader && loader_has_input(report->arena, report->loader, path);
    for (size_t i = 0; i < load->path_count; i++)
        is_input |= strcmp(load->paths[i], "-") == 0 ? os_is_file_of(path, stdin) : os_same_file(path, load->paths[i]);
    VEC_EACH(const OptionUse, use, report->given) {
        is_input |= (use->option->flags & OPTION_NAMES_FILE) && os_same_file(path, use->word);
    }
    return is_input;
}

Status report_check_output(const Report *report, const char *path, Error *error) {
    return path && os_is_file(path) && report_has_input(report, path)
               ? error_set(error, STATUS_USAGE, "%s is an input, and would be overwritten; give -o another file", path)
               : STATUS_OK;
}

static const char *health_line(const Report *report, uint32_t row) {
    const Trace *trace = report->context.trace;
    return text_format(report->arena, "%s: %s", trace_text(trace, trace->source.path[trace->health.source_id[row]]),
                       trace_text(trace, trace->health.message[row]));
}

/* A file that could not be read is noted under another, and may have held any process. */
static bool health_is_in_scope(const Trace *trace, uint32_t row) {
    return scope_has_source(&trace->scope, trace->health.source_id[row]) ||
           strcmp(trace_text(trace, trace->health.name[row]), health_decls[HEALTH_UNREADABLE_FILE].name) == 0;
}

void report_warn_of_health(Report *report) {
    const Trace *trace = report->context.trace;
    Parts bearing = report->shared.load.lists_health ? PARTS_READ : parts_closure(report->parts) | PART(BASE);
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        const HealthDecl *decl = &health_decls[kind];
        bool warns = decl->severity != SEVERITY_INFO && (decl->affects & bearing);
        if ((!warns && kind != HEALTH_DUPLICATE_FILE) || report->has_warned[kind]) continue;
        for (uint32_t row = 0; row < trace->health.table.count; row++) {
            if (strcmp(trace_text(trace, trace->health.name[row]), decl->name) != 0 || !health_is_in_scope(trace, row))
                continue;
            if (warns && trace->health.severity[row] == SEVERITY_INFO) continue;
            report_warn(report, warns ? "warning" : "note", health_line(report, row));
            report->has_warned[kind] = true;
        }
    }
}

void report_use_trace(Report *report, const Trace *trace) {
    report->context = context_new(report->arena, trace);
    if (report->shared.limit) report->context.limit = report->shared.limit;
}

static Status inputs_load(Report *report, Parts parts, const Trace **trace, Error *error) {
    Status status = loader_open(report->arena, &report->shared.load, parts, &report->loader, error);
    if (status == STATUS_OK) status = report_check_output(report, report->shared.output, error);
    if (status == STATUS_OK) status = user_rules_apply(report->loader, error);
    if (status == STATUS_OK) *trace = report->loader->trace;
    return status;
}

Status report_load(Report *report, Error *error) {
    const SharedOptions *shared = &report->shared;
    Parts parts = report->parts | report->command->side_parts | (shared->is_strict ? PART(HEALTH) : 0);
    const Trace *trace = NULL;
    Status status = report->kept ? kept_trace_take(report->kept, report->arena, &shared->load, parts, &trace,
                                                   &report->loader, error)
                                 : inputs_load(report, parts, &trace, error);
    if (status != STATUS_OK) return status;
    report_use_trace(report, trace);
    for (uint32_t row = 0; shared->is_strict && row < trace->health.table.count; row++)
        if (trace->health.severity[row] != SEVERITY_INFO && health_is_in_scope(trace, row))
            return error_set(error, STATUS_INPUT, "%s Leave out --strict to use what is there.",
                             health_line(report, row));
    report_warn_of_health(report);
    return STATUS_OK;
}

Status report_begin(Report *report, Error *error) {
    if (!report->context.trace) report_use_trace(report, trace_new(report->arena));
    return report->command->begin ? report->command->begin(report, error) : STATUS_OK;
}

Status report_run(Report *report, Error *error) {
    Status status = report_prepare(report, error);
    if (status == STATUS_OK && report->shared.load.path_count > 0 && !report->command->loads_itself)
        status = report_load(report, error);
    return status == STATUS_OK ? report_begin(report, error) : status;
}

/* Whether the command would have something to say if nothing narrowed it. */
static bool whole_has_any(const Report *report) {
    Report *plain = report_new(report->arena, report->command);
    Error error;
    VEC_EACH(const OptionUse, use, report->given) {
        if (use->option->flags & OPTION_IS_TOPIC) report_set_option(plain, use->option, use->word, &error);
    }
    Trace whole = *report->context.trace;
    whole.scope = (Scope){INT64_MIN, INT64_MAX};
    AnalysisContext context = context_new(report->arena, &whole);
    return report_prepare(plain, &error) == STATUS_OK && report_headline(plain, &context);
}

const char *report_missing(const Report *report) {
    Text narrowing = {.arena = report->arena};
    bool widens = false;
    VEC_EACH(const OptionUse, use, report->given) {
        if (use->option->flags & OPTION_NARROWS)
            text_addf(&narrowing, " --%s%s%s", use->option->name, *use->word ? " " : "", use->word);
        widens |= use->option->flags & OPTION_WIDENS;
    }
    if (narrowing.size > 0 && (widens || whole_has_any(report)))
        return text_format(report->arena, "Nothing matches%s", text_string(&narrowing));
    const Command *command = report->command;
    bool is_java = command->missing_in_java && report->missing == command->missing && report->context.trace &&
                   trace_is_java(report->context.trace);
    return is_java ? command->missing_in_java : report->missing;
}

const char *report_sentence(const Report *report) {
    if (report->verdict.status == STATUS_INPUT) return report->verdict.message;
    const char *headline = report_headline(report, &report->context);
    return headline || !report->command->headline ? headline : report_missing(report);
}

Report *report_for_inputs(const Report *report, Arena *parent, const char *const *paths, size_t count) {
    Arena *arena = arena_new(parent);
    Report *copy = ARENA_NEW(arena, Report);
    *copy = (Report){arena,         report->command, report->shared, report->options,
                     report->given, report->parts,   report->missing};
    copy->shared.load.paths = paths;
    copy->shared.load.path_count = count;
    return copy;
}

Status report_open_input(const Report *report, size_t index, Parts parts, Report **input, Error *error) {
    const char *const *path = report->traces ? NULL : &report->shared.load.paths[index];
    *input = report_for_inputs(report, report->arena, path, path != NULL);
    (*input)->parts = parts;
    if (path) return report_load(*input, error) == STATUS_OK ? STATUS_OK : error_name(error, *path);
    report_use_trace(*input, report->traces[index]);
    return STATUS_OK;
}

void report_close_input(Report *report, Report *input) {
    VEC_EACH(const Warning, warning, input->warnings) {
        report_warn(report, warning->kind, arena_copy(report->arena, bytes_of(warning->text)));
    }
    arena_free(input->arena);
}
