/* Lines that the user types and edits at a terminal. */
#pragma once

/* The keys that it has, in words for the user, and the one that ends the input. */
extern const char os_prompt_keys[], os_prompt_end_key[];

/* Tab completes `words`, and at the start of a line `dot_words`. Both lists end in NULL, and must last, as must the
 * path, which may be NULL. */
void os_prompt_start(const char *history_path, const char *const *words, const char *const *dot_words);

/* Returns a line to free(), or NULL at the end of the input or after Ctrl-C. */
char *os_prompt_read(const char *prompt);

void os_prompt_remember(const char *line);
