#include "os/prompt.h"

#include <editline/readline.h>
#include <string.h>
#include <strings.h>

const char os_prompt_keys[] = "Tab completes", os_prompt_end_key[] = "Ctrl-D";

/* Libedit's callbacks take no context. */
static struct {
    const char *history_path;
    const char *const *words, *const *next_word, *const *dot_words;
} state;

static char *next_completion(const char *start, int later) {
    if (!later) state.next_word = state.words;
    while (*state.next_word) {
        const char *word = *state.next_word++;
        if (strncasecmp(word, start, strlen(start)) == 0) return strdup(word);
    }
    return NULL;
}

static char **complete(const char *start, int from, int to) {
    (void)to;
    rl_attempted_completion_over = 1; /* never the names of files */
    if (from != 1 || rl_line_buffer[0] != '.') return rl_completion_matches(start, next_completion);
    for (const char *const *word = state.dot_words; *word && *start; word++)
        if (strncmp(*word + 1, start, strlen(start)) == 0) rl_insert_text(*word + 1 + strlen(start));
    return NULL;
}

void os_prompt_start(const char *history_path, const char *const *words, const char *const *dot_words) {
    enum { HISTORY_LINES = 1000 };
    state.history_path = history_path, state.words = words, state.dot_words = dot_words;
    rl_basic_word_break_characters = " \t\n\"'`,.;()<>=+-*/|";
    rl_attempted_completion_function = complete;
    rl_outstream = stderr;
    stifle_history(HISTORY_LINES);
    if (history_path) read_history(history_path);
}

char *os_prompt_read(const char *prompt) { return readline(prompt); }

void os_prompt_remember(const char *line) {
    add_history(line);
    if (state.history_path) write_history(state.history_path);
}
