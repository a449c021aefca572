/* What every command goes through. */
#include <assert.h>

#include "base/system.h"
#include "cli/command.h"
#include "cli/output_format.h"
#include "cli/sections.h"
#include "cli/signals.h"
#include "model/health.h"

#define COMMAND_ADDRESS(name) &command_##name,
const Command *const commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

OptionDecl command_option(const Command *command, OptionId id) {
    OptionDecl decl = option_decls[id];
    if (id == OPTION_KIND && command && command->kind.help)
        decl.value_name = command->kind.value_name, decl.help = command->kind.help;
    return decl;
}

Status command_check_kind(const Command *command, const Options *options, Error *error) {
    const char *kind = options->given[OPTION_KIND], *choices = command_option(command, OPTION_KIND).value_name;
    return kind && strchr(choices, '|') ? options_choose("kind", choices, kind, &(unsigned){0}, error) : STATUS_OK;
}

bool run_has_input(const Run *run, const char *path) {
    const LoadRequest *load = &run->options.load;
    const char *const others[] = {run->options.given[OPTION_SQL_FILE], run->options.given[OPTION_BASELINE]};
    bool is_input = run->loader && loader_has_input(run->arena, run->loader, path);
    for (size_t i = 0; i < load->path_count; i++)
        is_input |= system_same_file(path, strcmp(load->paths[i], "-") == 0 ? "/dev/stdin" : load->paths[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++) is_input |= others[i] && system_same_file(path, others[i]);
    return is_input;
}

Status run_check_output(const Run *run, const char *path, Error *error) {
    return path && system_is_file(path) && run_has_input(run, path)
               ? error_set(error, STATUS_USAGE, "%s is an input, and would be overwritten; give -o another file", path)
               : STATUS_OK;
}

static Status check_paths(const Run *run, Error *error) {
    const LoadRequest *load = &run->options.load;
    if (run->command->takes_command) return STATUS_OK;
    if (load->path_count == 0 && !run->command->trace_optional)
        return error_set(error, STATUS_USAGE, "%s needs a trace, as in `%s`", run->command->name,
                         run->command->example);
    size_t piped = 0;
    for (size_t i = 0; i < load->path_count; i++) piped += strcmp(load->paths[i], "-") == 0;
    if (piped > 1) return error_set(error, STATUS_USAGE, "standard input can be read only once");
    return run->command->loads_itself ? STATUS_OK : run_check_output(run, run->options.given[OPTION_OUTPUT], error);
}

static const char *health_line(const Run *run, uint32_t row) {
    const Trace *trace = run->loader->trace;
    return text_format(run->arena, "%s: %s", trace_text(trace, trace->source.path[trace->health.source_id[row]]),
                       trace_text(trace, trace->health.message[row]));
}

/* A file that could not be read is noted under another, and may have held any process. */
static bool health_is_in_scope(const Trace *trace, uint32_t row) {
    return scope_has_source(&trace->scope, trace->health.source_id[row]) ||
           strcmp(trace_text(trace, trace->health.name[row]), health_decls[HEALTH_UNREADABLE_FILE].name) == 0;
}

static_assert(HEALTH_KIND_COUNT <= 64, "Run.warned has a bit for each kind");

void run_warn(Run *run) {
    const Trace *trace = run->loader->trace;
    Parts bearing = run->options.load.lists_health ? PARTS_READ : parts_closure(run->parts) | PART_BASE;
    for (HealthKind kind = 0; kind < HEALTH_KIND_COUNT; kind++) {
        const HealthDecl *decl = &health_decls[kind];
        bool warns = decl->severity != SEVERITY_INFO && (decl->affects & bearing);
        if ((!warns && kind != HEALTH_DUPLICATE_FILE) || (run->warned >> kind & 1)) continue;
        for (uint32_t row = 0; row < trace->health.table.count; row++) {
            if (strcmp(trace_text(trace, trace->health.name[row]), decl->name) != 0 || !health_is_in_scope(trace, row))
                continue;
            console_print(run->console, run->arena, warns ? "warning" : "note", health_line(run, row));
            run->warned |= (uint64_t)1 << kind;
        }
    }
}

Status run_load(Run *run, Error *error) {
    const Options *options = &run->options;
    bool strict = options->given[OPTION_STRICT];
    Status status =
        loader_open(run->arena, &options->load, run->parts | run->command->side_parts | (strict ? PART_HEALTH : 0),
                    &run->loader, error);
    if (status == STATUS_OK) status = run_check_output(run, options->given[OPTION_OUTPUT], error);
    if (status != STATUS_OK) return status;
    const Trace *trace = run->loader->trace;
    for (uint32_t row = 0; strict && row < trace->health.table.count; row++)
        if (trace->health.severity[row] != SEVERITY_INFO && health_is_in_scope(trace, row))
            return error_set(error, STATUS_INPUT, "%s Leave out --strict to use what is there.", health_line(run, row));
    run->out->origin_ts = trace->trace_bounds.start_ts[0];
    run->out->several_processes = trace->process.table.count > 1;
    if (!(run->command->shows_health && run_wants_prose(run) && run->out->terminal)) run_warn(run);
    return STATUS_OK;
}

static void context_begin(Run *run) {
    run->context =
        context_on(run->options.context, run->arena, run->loader ? run->loader->trace : trace_new(run->arena));
    run->context.limit = run->context.limit ? run->context.limit : SIZE_MAX;
}

/* An error that does not name the input is made to. */
Status run_load_one(const Run *run, const char *const *path, Parts parts, Run *one, Error *error) {
    *one = *run;
    one->arena = arena_new(run->arena);
    one->parts = parts;
    one->options.load.paths = path;
    one->options.load.path_count = 1;
    Status status = run_load(one, error);
    if (status == STATUS_OK) context_begin(one);
    return status == STATUS_OK ? status : error_name(error, *path);
}

Status run_command(Run *run, Error *error) {
    const Command *command = run->command;
    run->parts = command->parts;
    run->options.load.read.progress = console_start_progress(run->console);
    Status status = run_choose_format(run, error);
    if (status == STATUS_OK) status = check_paths(run, error);
    if (status == STATUS_OK) status = sections_check(run, error);
    if (status == STATUS_OK) status = command_check_kind(command, &run->options, error);
    if (status == STATUS_OK && command->prepare) status = command->prepare(run, error);
    Outfile *file = NULL;
    if (status == STATUS_OK)
        status = outfile_open(run->arena, command->drive ? NULL : run->options.given[OPTION_OUTPUT], &file, error);
    if (status != STATUS_OK) return status;
    signals_remove_on_exit(file->temporary);
    run->out = output_new(run->arena, file, run->options.format, run->console);
    if (command->drive) return command->drive(run, error);
    if (run->options.load.path_count > 0 && !command->loads_itself && !run->loads_itself &&
        (status = run_load(run, error)) != STATUS_OK)
        return status;
    context_begin(run);
    status = (command->show ? command->show : sections_show)(run, error);
    output_finish(run->out);
    if (status == STATUS_OK) status = outfile_commit(file, error);
    if (status == STATUS_OK) *error = run->verdict;
    return status == STATUS_OK ? error->status : status;
}
