/* Unlinked files in $TMPDIR, which are gone however the program ends. Nothing here allocates. */
#pragma once

#include "base/bytes.h"

const char *temporary_folder(void);

/* A descriptor. Raises on failure. */
int temporary_open(void);

/* False with errno set. */
bool temporary_write(int file, Bytes bytes);

/* "cannot `doing` a temporary file", with the cause and the remedy. */
_Noreturn void temporary_raise(const char *doing, int failure);
