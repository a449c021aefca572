/* A lease on a file, under which the system holds up whoever wants to change it. Only Linux has them. */
#pragma once

#include "os/file.h"

typedef struct Lease Lease;

/* Returns NULL if none is granted, as for a file of another user, or one that is open for writing. Else, when a writer
 * comes, `on_break` is called once, on a thread of its own, and the writer goes on after that. */
Lease *os_lease_take(FileHandle file, void (*on_break)(void *context), void *context);

/* Waits for `on_break`, if that is running. */
void os_lease_end(Lease *lease);
