#include "os/lease.h"

Lease *os_lease_take(FileHandle file, void (*on_break)(void *context), void *context) {
    return (void)file, (void)on_break, (void)context, NULL;
}

void os_lease_end(Lease *lease) { (void)lease; }
