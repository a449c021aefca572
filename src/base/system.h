/* Small questions for the operating system. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"

/* Cores that this process may run on; at least 1. */
unsigned system_core_count(void);

/* The least of the machine's memory, the limits of the process's control groups, and its limit on data. */
size_t system_memory_bytes(void);

/* Of this process; 0 if that is not known. */
size_t system_resident_bytes(void);

/* Has the pages of this memory made or mapped now, all at once, if the system can. Their content stays as it is. */
void system_supply_pages(Bytes memory, bool for_writing);

/* A monotonic clock. */
int64_t system_now_ns(void);

void system_sleep(int64_t ns);

/* Nanoseconds since 1970 of a UTC date whose months and days count from 1. False if it is no date, or out of range. */
bool system_utc_to_ns(const int year_to_second[6], int64_t *ns);

bool system_is_terminal(FILE *file);

/* 0 if the file is not a terminal. */
size_t system_terminal_width(FILE *file);

/* Whether two paths lead to one file. */
bool system_same_file(const char *a, const char *b);

/* Of this machine, as uname() gives them. */
typedef struct {
    char host[72], release[72];
} MachineNames;

MachineNames system_names(void);

bool system_is_folder(const char *path);

/* Whether the path leads to a plain file, which can be opened without waiting. */
bool system_is_file(const char *path);

/* Asks the desktop to, and does not wait. False if there is none. */
bool system_open_url(const char *url);
