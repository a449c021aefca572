#include "record/linux/script_runtimes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/pattern.h"

static const struct {
    const char *variable, *value;
    const char *own_options; /* a pattern for the words by which a user asks for the files */
} runtimes[RUNTIME_COUNT] = {
    [RUNTIME_NODE] = {"NODE_OPTIONS", "--perf-basic-prof --perf-prof --interpreted-frames-native-stack",
                      "--perf?basic?prof*,--perf?prof*,--prof,--log*"},
    /* A JVM older than 16 lacks the map, and would refuse to start. */
    [RUNTIME_JAVA] =
        {"JAVA_TOOL_OPTIONS",
         "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer",
         "-XX:+DumpPerfMapAtExit"},
    [RUNTIME_PYTHON] = {"PYTHONPERFSUPPORT", "1", "1,perf,-Xperf"}};

void script_runtimes_set_up(Arena *arena, PathVec *settings) {
    for (ScriptRuntime runtime = RUNTIME_NONE + 1; runtime < RUNTIME_COUNT; runtime++) {
        const char *variable = runtimes[runtime].variable, *own = getenv(variable);
        if (runtime == RUNTIME_PYTHON && (own || getenv("PYTHON_PERF_JIT_SUPPORT"))) continue;
        const char *setting =
            text_format(arena, "%s=%s%s%s", variable, runtimes[runtime].value, own ? " " : "", own ? own : "");
        *VEC_ADD(arena, settings) = setting;
    }
}

/* `program` may be NULL. */
static bool user_wants_files(Arena *arena, ScriptRuntime runtime, const Program *program) {
    const char *own = getenv(runtimes[runtime].variable), *options = runtimes[runtime].own_options;
    bool wants = false;
    for (Bytes rest = bytes_of(own ? own : ""); rest.size > 0;)
        wants |= pattern_matches(options, arena_copy(arena, word_take(&rest)));
    for (Bytes rest = program ? program->words : (Bytes){0}; rest.size > 0;) {
        const char *word = arena_copy(arena, bytes_split(&rest, '\0'));
        wants |= strcmp(word, "1") != 0 && pattern_matches(options, word);
    }
    return wants;
}

/* V8 starts a log for each of its threads beside the map, in the folder that it was started in. */
static void logs_remove(Arena *arena, const char *folder, int32_t pid) {
    PathVec paths = {0};
    folder_list(arena, folder, &paths);
    const char *pattern = text_format(arena, "isolate-0x*-%" PRId32 "-v8.log", pid);
    VEC_EACH(const char *const, path, paths) {
        if (pattern_matches(pattern, text_file_name(*path))) unlink(*path);
    }
}

static const char *node_folder(Arena *arena, const CodeProcess *process) {
    const char *dump = process->jitdump;
    return dump ? text_format(arena, "%.*s", (int)(text_file_name(dump) - dump), dump) : ".";
}

static void files_remove(Arena *arena, const CodeProcess *process, const Program *program) {
    bool has_map = false;
    for (ScriptRuntime runtime = RUNTIME_NONE + 1; runtime < RUNTIME_COUNT; runtime++) {
        if (!(process->runtimes >> runtime & 1)) continue;
        if (user_wants_files(arena, runtime, program)) return;
        has_map = true;
        if (runtime == RUNTIME_NODE) logs_remove(arena, node_folder(arena, process), process->pid);
    }
    if (process->jitdump) unlink(process->jitdump);
    if (has_map) unlink(text_format(arena, "/tmp/perf-%" PRId32 ".map", process->pid));
}

void script_runtimes_finish(Session *session, const CodeMap *code) {
    Arena *scratch = arena_new(session->arena);
    Map last_programs = {scratch};
    for (uint32_t i = 0; i < session->programs.count; i++)
        *map_at(&last_programs, 0, (uint32_t)session->programs.at[i].pid) = i;
    const char *old_python = NULL;
    VEC_EACH(const CodeProcess, process, code->processes) {
        uint32_t index = map_get(&last_programs, 0, (uint32_t)process->pid);
        Arena *own = arena_new(scratch);
        if (!session_is_attached(session))
            files_remove(own, process, index == NONE ? NULL : &session->programs.at[index]);
        arena_free(own);
        if (process->old_python) old_python = process->old_python;
    }
    if (old_python)
        session_lack(session,
                     "no names of Python functions: Python %.*s cannot give them; run the program with 3.12 or later",
                     (int)(2 + strspn(old_python + 2, "0123456789")), old_python);
    arena_free(scratch);
}
