/* The machine, the terminal and the desktop. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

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
