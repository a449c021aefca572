#include "mcp/open_traces.h"

#include <inttypes.h>

#include "base/limits.h"
#include "base/pattern.h"
#include "os/path.h"

static Status fail_outside(const ToolCall *call, const char *path, Error *error) {
    Text folders = {.arena = call->arena};
    VEC_EACH(const char *const, folder, call->server->setup.folders) {
        char real[OS_PATH_BYTES];
        text_addf(&folders, "%s%s", folders.size ? ", " : "", os_real_path(*folder, real) ? real : *folder);
    }
    return error_set(
        error, STATUS_INPUT,
        "%s: is not there, or lies outside the folders that this server may read (%s); check the path, or have the user add its folder to `weft mcp`",
        path, text_string(&folders));
}

/* Goes through all that a load of the path would open. Adds to `stamp` what changes when one of those files does. */
static Status path_walk(const ToolCall *call, const char *path, Text *stamp, Error *error) {
    PathVec left = {0};
    *VEC_ADD(call->arena, &left) = path;
    for (size_t i = 0; i < left.count; i++) {
        const char *next = left.at[i];
        bool is_passed_over = i > 0 && os_is_link(next) && !os_is_file(next);
        if (is_passed_over) continue;
        if (!path_is_within(next, call->server->setup.folders)) return fail_outside(call, next, error);
        FileInfo info = os_path_info(next);
        if (i == 0 && info.kind != FILE_REGULAR && info.kind != FILE_FOLDER)
            return error_set(error, STATUS_INPUT, "%s: is neither a file nor a folder", path);
        if (left.count > LIMIT_FILES) return blob_fail_too_many(path, error);
        PathVec inside = {0};
        if (info.kind == FILE_FOLDER) folder_list(call->arena, next, &inside);
        VEC_EACH(const char *const, inner, inside) *VEC_ADD(call->arena, &left) = *inner;
        text_addf(stamp, "%s %" PRId64 " %" PRId64 " %" PRIu64 "\n", next, info.size_bytes, info.changed_ns,
                  info.inode);
    }
    return STATUS_OK;
}

Status paths_take(const ToolCall *call, const char *argument, PathVec *paths, Error *error) {
    const json_t *given = json_object_get(call->arguments, argument);
    const char *home = call->server->setup.folders.at[0];
    for (size_t i = 0; i < MAX(json_array_size(given), 1); i++) {
        const char *path = json_string_value(json_is_array(given) ? json_array_get(given, i) : given);
        if (!path || !*path)
            return error_set(error, STATUS_USAGE,
                             "`%s` takes the path of a trace file or of a folder, or a list of such paths", argument);
        bool is_as_given = os_path_is_absolute(path) || (strcmp(home, ".") == 0 && !pattern_matches("-,vs", path));
        if (!is_as_given) path = path_join(call->arena, home, path);
        Status status = path_walk(call, path, &(Text){.arena = call->arena}, error);
        if (status != STATUS_OK) return status;
        *VEC_ADD(call->arena, paths) = path;
    }
    return STATUS_OK;
}

/* Returns the place of the trace with those paths, or else the one that has not been used for longest. */
static OpenTrace *place_find(McpServer *server, const char *key) {
    OpenTrace *oldest = server->traces;
    for (OpenTrace *open = server->traces; open < server->traces + MOST_OPEN_TRACES; open++) {
        if (open->kept && strcmp(open->key, key) == 0) return open;
        if (open->last_call < oldest->last_call) oldest = open;
    }
    return oldest;
}

static Status trace_open(McpServer *server, OpenTrace *open, const Report *report, Error *error) {
    Arena *arena = open->arena;
    const LoadRequest *wanted = &report->shared.load;
    LoadRequest *request = ARENA_NEW(arena, LoadRequest);
    *request = request_new();
    const char **paths = ARENA_ARRAY(arena, const char *, wanted->path_count);
    for (size_t i = 0; i < wanted->path_count; i++) paths[i] = arena_copy(arena, bytes_of(wanted->paths[i]));
    request->paths = paths, request->path_count = wanted->path_count;
    request->takes_snapshots = request->never_fetches = true;
    request->read.progress = server->progress;
    VEC_EACH(const NamedOption, option, server->setup.options)
        request_set(arena, request, option->name, option->word, error);
    KeptTrace *kept = NULL;
    Status status = kept_trace_open(arena, request, report->parts | report->command->side_parts, &kept, error);
    if (status == STATUS_OK) open->kept = kept;
    return status;
}

Status open_trace_take(const ToolCall *call, Report *report, Error *error) {
    McpServer *server = call->server;
    const LoadRequest *load = &report->shared.load;
    Text stamp = {.arena = call->arena};
    Status status = STATUS_OK;
    for (size_t i = 0; i < load->path_count && status == STATUS_OK; i++)
        status = path_walk(call, load->paths[i], &stamp, error);
    if (status != STATUS_OK) return status;
    const char *key = request_shell_words(call->arena, load);
    OpenTrace *open = place_find(server, key);
    if (!open->kept || strcmp(open->stamp, text_string(&stamp)) != 0 ||
        open->kept->loader->failure.status != STATUS_OK) {
        arena_free(open->arena);
        *open = (OpenTrace){0};
        open->arena = arena_new(server->arena);
        open->key = arena_copy(open->arena, bytes_of(key));
        open->stamp = arena_copy(open->arena, text_bytes(&stamp));
        if ((status = trace_open(server, open, report, error)) != STATUS_OK) return status;
    }
    open->last_call = ++server->call_count;
    report->kept = open->kept;
    return STATUS_OK;
}
