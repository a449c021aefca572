#include "record/windows/command.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/environment.h"
#include "base/pattern.h"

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

/* Returns the file that a shell would run for the word, or NULL. */
static const char *program_find(Arena *arena, const char *word) {
    static const char *const extensions[] = {".exe", ".com", ".cmd", ".bat", ""};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        wchar_t found[OS_PATH_BYTES];
        DWORD size = SearchPathW(NULL, wide_of(arena, text_format(arena, "%s%s", word, extensions[i])), NULL,
                                 COUNT_OF(found), found, NULL);
        void **path = arena_defer(arena, free);
        if (size > 0 && size < COUNT_OF(found) && (*path = win32_narrow(found, size)) && os_is_file(*path))
            return *path;
    }
    return NULL;
}

/* A batch file's words go through cmd.exe, for which only quotes keep `&` and the like plain, and nothing keeps `%`. */
static Status line_make(Arena *arena, const char *const *words, Text *line, Error *error) {
    const char *program = program_find(arena, *words);
    if (!program)
        return error_set(error, STATUS_INPUT, "%s: cannot be started: %s", *words,
                         strpbrk(*words, "/\\") ? strerror(ENOENT) : "there is no such program in PATH");
    if (pattern_matches("*.ps1", program))
        return error_set(error, STATUS_INPUT, "%s: is a script, and no program; put `pwsh -File` before it", *words);
    bool is_batch = pattern_matches("*.cmd,*.bat", program);
    const char *shell = environment_get(arena, "ComSpec");
    if (is_batch) text_addf(line, "\"%s\" /d /s /c \"", shell ? shell : "cmd.exe");
    text_addf(line, "\"%s\"", program);
    while (*++words) {
        if (is_batch && strpbrk(*words, "%\"\r\n"))
            return error_set(
                error, STATUS_USAGE,
                "%s: a batch file cannot be given a word with %%, a quote or a line break; run its program itself",
                program);
        text_add_char(line, ' ');
        if (is_batch)
            text_addf(line, !**words || strpbrk(*words, " \t&|<>^(),;=!") ? "\"%s\"" : "%s", *words);
        else
            word_add(line, *words);
    }
    if (is_batch) text_add_char(line, '"');
    return STATUS_OK;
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
    Text line = {.arena = arena};
    Status status = line_make(arena, words, &line, error);
    if (status != STATUS_OK) return status;
    Arena *scratch = arena_new(arena);
    PROCESS_INFORMATION made;
    STARTUPINFOW start = {sizeof start, .dwFlags = STARTF_USESTDHANDLES, .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          GetStdHandle(STD_OUTPUT_HANDLE), GetStdHandle(STD_ERROR_HANDLE)};
    VEC_EACH(const char *const, setting, settings) variable_set(scratch, *setting);
    bool has_started = CreateProcessW(NULL, wide_of(scratch, text_string(&line)), NULL, NULL, TRUE,
                                      CREATE_SUSPENDED | CREATE_DEFAULT_ERROR_MODE, NULL, NULL, &start, &made) ||
                       win32_fail();
    int failure = errno;
    arena_free(scratch);
    if (!has_started) return error_set(error, STATUS_INPUT, "%s: cannot be started: %s", words[0], strerror(failure));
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
