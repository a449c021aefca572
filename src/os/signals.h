/* What the program does about signals, and on Windows about the console's events. The library leaves them alone. */
#pragma once

#include <stdbool.h>

/* An input that shrinks while it is mapped becomes an error, and a signal that ends the program first tidies up. */
void os_signals_catch(void);

/* A half-written file to remove if a signal ends the program, or NULL. */
void os_signals_remove_on_exit(const char *path);

/* Has Ctrl-C call `handle` instead of ending the program, until this is called with NULL. It runs in a signal handler.
 */
void os_signals_interrupt(void (*handle)(void *context), void *context);

/* Whether that has happened since the last call. */
bool os_signals_take_interrupt(void);

/* From now on, being told to stop ends the program with this status. */
void os_signals_stop_with(int exit_status);

/* Dies of SIGINT if a shell may be waiting, since only that stops its loop or script. */
void os_signals_pass_on_ctrl_c(void);

/* Ends quietly, by SIGPIPE, if nothing reads standard output any more; also where that signal was ignored. */
void os_signals_end_if_pipe_closed(void);
