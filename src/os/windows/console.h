/* The console's settings, which belong to the shell too and so are put back. */
#pragma once

/* Has it take the codes for colour, until the program exits. */
void console_set_up(void);

/* For an end that skips the exit handlers. */
void console_restore(void);
