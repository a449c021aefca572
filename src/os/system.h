/* The machine, the environment, the terminal and the desktop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* Makes the standard streams binary, and the terminal take UTF-8. Returns the program's arguments in UTF-8. */
char **os_program_start(char **words);

/* As snprintf() does, copies a variable of the environment and returns its length. Returns -1 if it is not set. */
ptrdiff_t os_variable(const char *name, char *value, size_t room_bytes);

/* The shell that users of this system type commands into. Only a POSIX one expands wildcards for a program. */
typedef enum { SHELL_POSIX, SHELL_POWERSHELL } ShellKind;
extern const ShellKind os_shell;

/* The variable that names the user's home folder. */
extern const char os_home_variable[];

bool os_is_terminal(FILE *file);

/* Returns 0 if the file is not a terminal. */
size_t os_terminal_width(FILE *file);

typedef struct {
    char host[72], release[72]; /* as uname() gives them */
} MachineNames;

MachineNames os_machine_names(void);

/* Fills in up to 256 bytes that cannot be guessed. Returns false, with errno set, on failure. */
bool os_random(void *bytes, size_t size_bytes);

/* Asks the desktop to open it, and does not wait. Returns false if there is no desktop. */
bool os_open_url(const char *url);
