/* Quantities as people read and write them. Bytes are decimal: 1 MB is 1,000,000. */
#pragma once

#include "base/bytes.h"

enum { NS_PER_US = 1000, NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

#define NS_PER_MINUTE (60LL * NS_PER_SECOND)
#define NS_PER_HOUR (60 * NS_PER_MINUTE)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* Returned by value, so `label_dur(x).text` can be passed straight to printf. */
typedef struct {
    char text[48];
} Label;

Label label_count(int64_t count);  /* 12,345 */
Label label_dur(int64_t ns);       /* 21.9 ms */
Label label_bytes(int64_t bytes);  /* 181 MB */
Label label_share(double share);   /* 5.3% for 0.053 */
Label label_real(double value);    /* three significant digits, or a count from 100 up */
Label label_amount(double amount); /* 12.3M */
/* Seconds with `decimals` (at most 9) places, rounded down: 1.250s */
Label label_seconds(int64_t ns, int decimals);
/* ISO 8601 in UTC, with as many decimals as it needs. */
Label label_utc(int64_t seconds_since_1970, uint32_t ns);

/* "1 throw", "2 throws". */
const char *plural(int64_t count);

/* Reads a number and a unit (ns, us, ms, s, m, h), exactly. Only 0 needs no unit. */
bool parse_dur(Bytes text, int64_t *ns);

/* Reads a number above 0 and a unit. K, M, G and T, or KiB and so on, go by 1,024, and kB, MB, GB and TB by 1,000. */
bool parse_size(Bytes text, size_t *size_bytes);
#define SIZE_WANTED "a size with a unit, such as 512K, 16M or 1.5G"

/* Plain digits, from 1 to `most`. */
bool parse_count(const char *word, size_t most, size_t *count);
