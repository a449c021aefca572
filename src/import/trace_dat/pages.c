#include "import/trace_dat/pages.h"

static void damage_note(PageWalk *walk) {
    if (walk->is_cut && walk->rest.size == 0) return;
    if (walk->damaged++ == 0) walk->first_damage = walk->page.at;
}

static void page_begin(PageWalk *walk) {
    const DatFile *dat = walk->dat;
    Cursor in = cursor_of((Bytes){walk->rest.at, MIN(walk->rest.size, walk->page_size)});
    walk->rest = bytes_after(walk->rest, in.left);
    walk->ticks = dat_uint(dat, &in, 8);
    uint32_t word = (uint32_t)dat_uint(dat, &in, dat->long_size), size = word & ~(PAGE_FOLLOWS_LOSS | PAGE_COUNTS_LOSS);
    walk->page = in;
    if (size > in.left && !(walk->is_cut && walk->rest.size == 0)) {
        damage_note(walk);
        walk->page.left = 0;
        return;
    }
    walk->page = cursor_take(&in, MIN(size, in.left));
    if (!(word & PAGE_FOLLOWS_LOSS)) return;
    uint64_t lost = word & PAGE_COUNTS_LOSS ? dat_uint(dat, &in, dat->long_size) : 1;
    walk->lost += (int64_t)MIN(MAX(lost, 1u), (uint64_t)UINT32_MAX);
}

/* Returns whether the entry is a record. Padding is the place of an event that a filter discarded, or with no time the
 * rest of the page. */
static bool entry_take(PageWalk *walk) {
    const DatFile *dat = walk->dat;
    Cursor *in = &walk->page;
    uint32_t word = (uint32_t)dat_uint(dat, in, 4);
    uint32_t type = dat->data.is_big_endian ? word >> ENTRY_DELTA_BITS : word & ((1 << ENTRY_TYPE_BITS) - 1);
    uint64_t delta = dat->data.is_big_endian ? word & ((1 << ENTRY_DELTA_BITS) - 1) : word >> ENTRY_TYPE_BITS;
    if (LIKELY(type <= ENTRY_MOST_WORDS)) {
        uint64_t size = type == ENTRY_LONG ? dat_uint(dat, in, 4) - 1 : 4 * type;
        walk->record = cursor_bytes(in, size & ~(uint64_t)3);
    } else if (type == ENTRY_PADDING) {
        cursor_skip(in, delta == 0 ? in->left : dat_uint(dat, in, 4) - 4);
    } else {
        delta |= dat_uint(dat, in, 4) << ENTRY_DELTA_BITS;
        if (type == ENTRY_TIME_STAMP) walk->ticks = walk->ticks >> ENTRY_STAMP_BITS << ENTRY_STAMP_BITS;
    }
    walk->ticks += delta;
    if (UNLIKELY(in->failed)) damage_note(walk);
    return type <= ENTRY_MOST_WORDS && !in->failed;
}

bool page_walk_next(PageWalk *walk) {
    for (;;) {
        while (walk->page.left > 0)
            if (entry_take(walk)) return true;
        if (walk->rest.size == 0) return false;
        page_begin(walk);
    }
}
