/* Temporary files, whose failures raise, since nothing can be read without them. Nothing here allocates. */
#pragma once

#include "os/file.h"

/* Raises on failure. */
FileHandle temporary_open(void);

/* Raises "cannot `doing` a temporary file", with the cause and the remedy. `failure` is an errno. */
_Noreturn void temporary_raise(const char *doing, int failure);
