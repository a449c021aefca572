#include "os/clock.h"

#include "os/windows/win32.h"

enum { NS_PER_SECOND = 1000000000, NS_PER_MS = 1000000, TICKS_PER_SECOND = 10000000 };
#define SECONDS_FROM_1601_TO_1970 INT64_C(11644473600)

int64_t os_now_ns(void) {
    LARGE_INTEGER ticks, hz;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&hz);
    return ticks.QuadPart / hz.QuadPart * NS_PER_SECOND + ticks.QuadPart % hz.QuadPart * NS_PER_SECOND / hz.QuadPart;
}

void os_sleep(int64_t ns) { Sleep((DWORD)((ns + NS_PER_MS - 1) / NS_PER_MS)); }

bool os_utc_to_ns(const int year_to_second[6], int64_t *ns) {
    const int *part = year_to_second;
    FILETIME day;
    int64_t seconds = (part[3] * INT64_C(60) + part[4]) * 60 + part[5];
    if (part[0] < 1970 || part[0] > 2100 || part[1] != (WORD)part[1] || part[2] != (WORD)part[2] || seconds < 0 ||
        seconds >= 24 * 60 * 60 ||
        !SystemTimeToFileTime(&(SYSTEMTIME){(WORD)part[0], (WORD)part[1], .wDay = (WORD)part[2]}, &day))
        return false;
    int64_t ticks = (int64_t)day.dwHighDateTime << 32 | day.dwLowDateTime;
    *ns = (ticks / TICKS_PER_SECOND - SECONDS_FROM_1601_TO_1970 + seconds) * NS_PER_SECOND;
    return true;
}

struct tm os_utc_date(int64_t seconds_since_1970) {
    uint64_t ticks = (uint64_t)(seconds_since_1970 + SECONDS_FROM_1601_TO_1970) * TICKS_PER_SECOND;
    SYSTEMTIME date;
    if (!FileTimeToSystemTime(&(FILETIME){(DWORD)ticks, (DWORD)(ticks >> 32)}, &date)) return (struct tm){0};
    return (struct tm){date.wSecond,    date.wMinute,      date.wHour,     date.wDay,
                       date.wMonth - 1, date.wYear - 1900, date.wDayOfWeek};
}
