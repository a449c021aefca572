#include "record/windows/command.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/environment.h"

static void handle_close(void *handle) { CloseHandle(handle); }

HANDLE handle_keep(Arena *arena, HANDLE handle) {
    return *arena_defer(arena, handle_close) = handle == INVALID_HANDLE_VALUE ? NULL : handle;
}

static wchar_t *wide_of(Arena *arena, const char *text) {
    void **wide = arena_defer(arena, free);
    if (!(*wide = win32_wide(text))) guard_raise_exhausted();
    return *wide;
}

/* A C runtime takes backslashes as they are, unless a quote comes after them. */
static void word_add(Text *line, const char *word) {
    bool is_quoted = !*word || strpbrk(word, " \t\n\"");
    text_add(line, is_quoted ? "\"" : "");
    for (const char *at = word; *at; at++) {
        bool is_before_quote = at[strspn(at, "\\")] == '"' || (is_quoted && !at[strspn(at, "\\")]);
        if (is_before_quote) text_add_char(line, '\\');
        text_add_char(line, *at);
    }
    text_add(line, is_quoted ? "\"" : "");
}

static wchar_t *line_of(Arena *arena, const char *const *words) {
    Text line = {.arena = arena};
    word_add(&line, *words);
    for (size_t i = 0; i < line.size; i++)
        if (line.at[i] == '/') line.at[i] = '\\';
    while (*++words) text_add_char(&line, ' '), word_add(&line, *words);
    return wide_of(arena, text_string(&line));
}

typedef struct {
    const wchar_t *name, *value; /* NULL if it was not set */
} Variable;

static void variable_restore(void *variable) {
    SetEnvironmentVariableW(((Variable *)variable)->name, ((Variable *)variable)->value);
}

/* In this process, until the arena is freed. The system keeps the variables in the order that it needs. */
static void variable_set(Arena *arena, const char *setting) {
    const char *value = strchr(setting, '=') + 1,
               *name = text_format(arena, "%.*s", (int)(value - 1 - setting), setting),
               *before = environment_get(arena, name);
    Variable *variable = ARENA_NEW(arena, Variable);
    *variable = (Variable){wide_of(arena, name), before ? wide_of(arena, before) : NULL};
    *arena_defer(arena, variable_restore) = variable;
    SetEnvironmentVariableW(variable->name, wide_of(arena, value));
}

Status command_start(Arena *arena, const char *const *words, PathVec settings, Command *command, Error *error) {
    Arena *scratch = arena_new(arena);
    PROCESS_INFORMATION made;
    STARTUPINFOW start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
    VEC_EACH(const char *const, setting, settings) variable_set(scratch, *setting);
    bool has_started = CreateProcessW(NULL, line_of(scratch, words), NULL, NULL, TRUE,
                                      CREATE_SUSPENDED | CREATE_DEFAULT_ERROR_MODE, NULL, NULL, &start, &made) ||
                       win32_fail();
    int failure = errno;
    arena_free(scratch);
    if (!has_started)
        return error_set(error, STATUS_INPUT, "%s: cannot be started: %s", words[0],
                         failure == ENOENT && !strpbrk(words[0], "/\\") ? "there is no such program in PATH"
                                                                        : strerror(failure));
    *command = (Command){handle_keep(arena, CreateJobObjectW(NULL, NULL)), handle_keep(arena, made.hProcess),
                         (int32_t)made.dwProcessId};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    SetInformationJobObject(command->job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(command->job, command->process);
    ResumeThread(handle_keep(arena, made.hThread));
    return STATUS_OK;
}

IntVec command_processes(Arena *arena, const Command *command) {
    enum { LIST_BYTES = 64 << 10 };
    JOBOBJECT_BASIC_PROCESS_ID_LIST *list = arena_alloc(arena, 1, LIST_BYTES);
    const ULONG_PTR *ids = list->ProcessIdList;
    IntVec pids = {0};
    QueryInformationJobObject(command->job, JobObjectBasicProcessIdList, list, LIST_BYTES, NULL);
    for (size_t i = 0; i < list->NumberOfProcessIdsInList; i++) *VEC_ADD(arena, &pids) = (int64_t)ids[i];
    return pids;
}
