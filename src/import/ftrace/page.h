/* A systrace page: HTML with a viewer, and ftrace's text in its scripts. */
#pragma once

#include "decode/linux/kernel.h"

bool page_probe(Bytes bytes);

/* What follows the viewer, which comes first; all of a file that is no page. */
Bytes page_data(Bytes bytes);

/* Takes off the next stretch of ftrace's lines. In a page, each reaches from its header or first event to the end of
 * its script, or of its JavaScript string. Empty at the end. */
Bytes page_take_stretch(Bytes *rest);

/* A page may have what `ps` printed: `USER PID ... NAME COMM` for processes, and `USER PID TID CMD` for threads.
 * Returns the names of processes, by pid. */
Map page_read_processes(Kernel *kernel, Bytes page);
