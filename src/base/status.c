#include "base/status.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/path.h"

typedef struct {
    jmp_buf jump;
    Error *error;
} Guard;

static _Thread_local Guard *innermost;

Status error_set(Error *error, Status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return error->status = status;
}

Status error_name(Error *error, const char *name) {
    size_t size = strlen(name);
    if (size > 0 && strncmp(error->message, name, size) == 0 &&
        (os_is_separator(name[size - 1]) || strspn(error->message + size, ":!/") > 0))
        return error->status;
    Error plain = *error;
    return error_set(error, plain.status, "%s: %s", name, plain.message);
}

Status guard_call(Error *error, Status (*work)(void *argument), void *argument) {
    Guard *outer = innermost;
    Guard guard = {.error = error};
    if (setjmp(guard.jump)) {
        innermost = outer;
        return error->status;
    }
    innermost = &guard;
    Status status = work(argument);
    innermost = outer;
    return status;
}

_Noreturn void guard_raise(Status status, const char *message) {
    if (!innermost) abort();
    error_set(innermost->error, status, "%s", message);
    longjmp(innermost->jump, 1);
}

_Noreturn void guard_raise_exhausted(void) { guard_raise(STATUS_MEMORY, "out of memory"); }
