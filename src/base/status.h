/* Failure to go on. Damage that can be read around is not a failure: it is a row of `health`. */
#pragma once

#define UNUSED __attribute__((unused))
#ifdef __clang__
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#else /* to gcc, plain `printf` is the dialect of the system's library */
#define PRINTF_LIKE(format_index) __attribute__((format(gnu_printf, format_index, format_index + 1)))
#endif

typedef enum {
    STATUS_OK,
    STATUS_USAGE,  /* the request is wrong */
    STATUS_INPUT,  /* the input cannot be used */
    STATUS_OUTPUT, /* the output cannot be written */
    STATUS_MEMORY, /* memory or row ids ran out */
    STATUS_FAILED, /* a check was made, and did not pass */
    STATUS_CANCELLED,
} Status;

typedef struct {
    Status status;
    char message[2048]; /* one line: the file, the cause and what to try */
} Error;

/* Fills in the error and returns `status`. */
Status error_set(Error *error, Status status, const char *format, ...) PRINTF_LIKE(3);

/* Puts `name: ` before the message, unless it starts with that file, or with one inside it. Returns its status. */
Status error_name(Error *error, const char *name);

/* Exhaustion can strike in any allocation, so it unwinds to the nearest guard instead of being checked by every caller.
 * Nothing leaks, because all memory and every handle belongs to an arena that outlives the guard.
 * Returns what `work` returns, or the status that it raised. */
Status guard_call(Error *error, Status (*work)(void *argument), void *argument);

/* Unwinds to this thread's innermost guard. Aborts if there is none. */
_Noreturn void guard_raise(Status status, const char *message);

/* Raises STATUS_MEMORY. */
_Noreturn void guard_raise_exhausted(void);
