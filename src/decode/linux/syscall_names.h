/* The names of Linux's system calls, from libseccomp. A build without that library knows none. */
#pragma once

/* `arch` is as in `source.arch`. Returns a name to free(), or NULL if the architecture or the number is not known. */
char *syscall_name(const char *arch, int number);
