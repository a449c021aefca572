/* The time, and the calendar. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Reads a monotonic clock. */
int64_t os_now_ns(void);

void os_sleep(int64_t ns);

/* Gives the nanoseconds since 1970 of a UTC date whose months and days count from 1.
 * Returns false if it is no date, or is not from 1970 to 2100. */
bool os_utc_to_ns(const int year_to_second[6], int64_t *ns);

struct tm os_utc_date(int64_t seconds_since_1970);
