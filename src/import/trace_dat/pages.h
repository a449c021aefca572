/* The pages of the kernel's ring buffer. Each has a time, a count of bytes, and entries. An entry's first word has its
 * type or length in 5 bits, and the time since the entry before in the other 27. */
#pragma once

#include "import/trace_dat/file.h"

enum { ENTRY_LONG = 0, ENTRY_MOST_WORDS = 28, ENTRY_PADDING, ENTRY_TIME_EXTEND, ENTRY_TIME_STAMP };
enum { ENTRY_TYPE_BITS = 5, ENTRY_DELTA_BITS = 27, ENTRY_STAMP_BITS = 59 };

/* Flags in a page's count of bytes: events were lost before it; and their number follows its entries. */
#define PAGE_FOLLOWS_LOSS (1u << 31)
#define PAGE_COUNTS_LOSS (1u << 30)

static inline bool page_size_is_possible(uint32_t size) { return size >= 256 && size <= LIMIT_PAGE_BYTES; }

typedef struct {
    const DatFile *dat;
    Bytes rest; /* the pages that have not been begun */
    uint32_t page_size;
    bool is_cut; /* so that its last record need not be whole */
    Cursor page;

    Bytes record;
    uint64_t ticks; /* of that record */
    int64_t lost;   /* events before that record, or 1 for a number that is not known. The caller clears it */

    int64_t damaged; /* pages */
    const uint8_t *first_damage;
} PageWalk;

static inline PageWalk page_walk(const DatFile *dat, const Buffer *buffer, Bytes pages) {
    return (PageWalk){dat, pages, buffer->page_size, buffer->is_cut};
}

/* Steps to the next record. False at the end. */
bool page_walk_next(PageWalk *walk);
