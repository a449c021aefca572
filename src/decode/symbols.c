#include "decode/symbols.h"

#include <inttypes.h>

#include "base/sort.h"

/* How many overlapping ranges a lookup weighs. Only made-up input has more at one address. */
enum { MOST_CANDIDATES = 4096 };

void symbols_init(Symbols *symbols, Arena *arena, Trace *trace) {
    *symbols = (Symbols){.arena = arena, .trace = trace, .kernel_upid = NONE, .settled.arena = arena};
}

void symbols_add_function(Symbols *symbols, Symbol symbol) {
    if (symbol.start < symbol.end) *VEC_ADD(symbols->arena, &symbols->functions.items) = symbol;
}

void symbols_add_image(Symbols *symbols, Symbol symbol) {
    if (symbol.start < symbol.end) *VEC_ADD(symbols->arena, &symbols->images.items) = symbol;
}

static void ranges_finish(Arena *arena, SymbolRanges *ranges) {
    size_t count = ranges->items.count;
    const Symbol *items = ranges->items.at;
    int64_t *keys = ARENA_ARRAY(arena, int64_t, count);
    ranges->order = ARENA_ARRAY(arena, uint32_t, count);
    for (size_t i = 0; i < count; i++) keys[i] = (int64_t)(items[i].start ^ (uint64_t)1 << 63);
    sort_order(arena, sort_keys(keys, count), ranges->order);
    for (size_t i = 0; i < count; i++) keys[i] = items[i].upid;
    sort_indexes(arena, keys, ranges->order, count);
    ranges->reach = (uint64_t *)keys;
    for (size_t i = 0; i < count; i++) {
        const Symbol *symbol = &items[ranges->order[i]];
        bool follows = i > 0 && items[ranges->order[i - 1]].upid == symbol->upid;
        ranges->reach[i] = follows ? MAX(ranges->reach[i - 1], symbol->end) : symbol->end;
    }
}

void symbols_finish(Symbols *symbols) {
    ranges_finish(symbols->arena, &symbols->functions);
    ranges_finish(symbols->arena, &symbols->images);
}

/* Best is the latest range announced by `ts`; then the first that is known to have held until after it; then the
 * nearest in time. */
static bool symbol_is_better(const Symbol *a, const Symbol *b, int64_t ts) {
    int rank_a = a->until ? a->ts >= ts : 2 * (a->ts <= ts), rank_b = b->until ? b->ts >= ts : 2 * (b->ts <= ts);
    return rank_a != rank_b ? rank_a > rank_b : imaxabs(a->ts - ts) < imaxabs(b->ts - ts);
}

Symbol *symbols_find(const SymbolRanges *ranges, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    size_t after = 0;
    for (size_t high = ranges->items.count; after < high;) {
        size_t middle = after + (high - after) / 2;
        const Symbol *symbol = &ranges->items.at[ranges->order[middle]];
        if (symbol->upid < upid || (symbol->upid == upid && symbol->start <= address))
            after = middle + 1;
        else
            high = middle;
    }
    Symbol *best = NULL;
    unsigned found[2] = {0};
    for (size_t i = after; i-- > 0 && after - i <= MOST_CANDIDATES && ranges->reach[i] > address;) {
        Symbol *symbol = &ranges->items.at[ranges->order[i]];
        if (symbol->upid != upid) break;
        if (symbol->end <= address) continue;
        /* One load and one unload or rundown are the same code, announced twice. */
        *varies |= ++found[symbol->until] > 1 || (best && best->start != symbol->start);
        if (!best || symbol_is_better(symbol, best, ts)) best = symbol;
    }
    return best;
}

static StackFrame symbols_look_up(Symbols *symbols, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    Symbol *function = symbols_find(&symbols->functions, upid, ts, address, varies);
    if (function && function->namer) {
        function->frame = function->namer->name(function->namer, function);
        function->namer = NULL;
    }
    StackFrame frame = function ? function->frame : (StackFrame){0};
    const Symbol *image = frame.module ? NULL : symbols_find(&symbols->images, upid, ts, address, varies);
    if (!image && !function && symbols->kernel_upid != NONE)
        image = symbols_find(&symbols->images, symbols->kernel_upid, ts, address, varies);
    if (image) frame.module = image->frame.module;
    if (frame.function) return frame;
    frame.function = address_label(symbols->trace, frame.module, address - (image ? image->start : 0));
    symbols->unnamed += !image;
    return frame;
}

StackFrame symbols_name(void *context, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    Symbols *symbols = context;
    uint32_t settled = map_get(&symbols->settled, upid, address);
    if (settled != NONE) return symbols->frames.at[settled];
    bool this_varies = false;
    StackFrame frame = symbols_look_up(symbols, upid, ts, address, &this_varies);
    *varies |= this_varies;
    if (!this_varies) {
        *map_at(&symbols->settled, upid, address) = (uint32_t)symbols->frames.count;
        *VEC_ADD(symbols->arena, &symbols->frames) = frame;
    }
    return frame;
}
