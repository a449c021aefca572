#include "os/clock.h"

enum { NS_PER_SECOND = 1000000000 };

int64_t os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void os_sleep(int64_t ns) { nanosleep(&(struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND}, NULL); }

bool os_utc_to_ns(const int year_to_second[6], int64_t *ns) {
    const int *part = year_to_second;
    struct tm utc = {.tm_year = part[0] - 1900,
                     .tm_mon = part[1] - 1,
                     .tm_mday = part[2],
                     .tm_hour = part[3],
                     .tm_min = part[4],
                     .tm_sec = part[5]};
    if (part[0] < 1970 || part[0] > 2100) return false;
    *ns = (int64_t)timegm(&utc) * NS_PER_SECOND;
    return utc.tm_year == part[0] - 1900 && utc.tm_mon == part[1] - 1 && utc.tm_mday == part[2];
}

struct tm os_utc_date(int64_t seconds_since_1970) {
    struct tm date = {0};
    gmtime_r(&(time_t){seconds_since_1970}, &date);
    return date;
}
