/* What the program does about signals. The library leaves them alone. */
#pragma once

#include "query/query.h"

/* An input that shrinks while it is mapped becomes an error, and a signal that ends the program first tidies up. */
void signals_catch(void);

/* A half-written file to remove if a signal ends the program, or NULL. */
void signals_remove_on_exit(const char *path);

/* Has Ctrl-C stop this session's statement instead of the program, until called with NULL. */
void signals_interrupt(Query *query);

/* Whether that has happened since the last call. */
bool signals_take_interrupt(void);

/* From now on, being told to stop ends the program with this status. */
void signals_stop_with(int exit_status);

/* Dies of SIGINT if a shell may be waiting, since only that stops its loop or script. */
void signals_pass_on_ctrl_c(void);

/* Ends quietly, by SIGPIPE, if nothing reads standard output any more; also where that signal was ignored. */
void signals_end_if_unheard(void);
