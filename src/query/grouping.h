/* Puts the rows of a scan in the order of a GROUP BY, which spares SQLite a sort that costs ten times as much. */
#pragma once

#include "query/scan.h"

enum { MOST_GROUP_KEYS = 8 };

typedef struct {
    uint32_t column; /* not of STORE_F64 */
    bool descends;
} GroupKey;

/* The order is SQLite's: NULL first, text by its bytes, ties by row. The scan has been started, and from then on reads
 * memory of `arena`. */
void scan_group(Scan *scan, Arena *arena, const GroupKey *keys, size_t key_count);
