#include "analysis/heap/growth.h"

#include "analysis/dotnet/snapshot_collections.h"
#include "base/sort.h"
#include "base/units.h"

/* The heap as a collection left it. */
typedef struct {
    int64_t ts, bytes;
    int64_t floor_bytes;             /* the least that it is from then on */
    int64_t bytes_before, pause_dur; /* the latter is NULL_INT if it was for a snapshot */
    int64_t promoted_bytes;          /* of a full collection, all that is alive */
    bool is_full;                    /* not so for a concurrent one of Java's, which does not tell what survived */
} HeapSize;

typedef VEC(HeapSize) HeapSizeVec;

/* By process, and then in time order. */
static HeapSizeVec *sizes_gather(const AnalysisContext *context) {
    const GcTable *gcs = &context->trace->gc;
    uint32_t process_count = context->trace->process.table.count;
    HeapSizeVec *all = ARENA_ARRAY(context->arena, HeapSizeVec, process_count);
    Map seen = {context->arena}; /* two sessions on one process each tell of a collection */
    for (uint32_t row = 0; row < gcs->table.count; row++) {
        uint32_t upid = gcs->upid[row];
        if (gcs->size_after[row] <= 0 || !scope_has_process(&context->scope, upid) ||
            !scope_has_time(&context->scope, gcs->ts[row]))
            continue;
        uint32_t *first = map_at(&seen, upid, (uint64_t)gcs->number[row]);
        if (*first != NONE && gcs->number[row] != NULL_INT) continue;
        *first = row;
        *VEC_ADD(context->arena, &all[upid]) =
            (HeapSize){span_from(gcs->ts[row], gcs->dur[row]).end_ts,
                       gcs->size_after[row],
                       0,
                       gcs->size_before[row],
                       collection_is_for_snapshot(context->trace, row) ? NULL_INT : gcs->pause_dur[row],
                       gcs->promoted_bytes[row],
                       gcs->generation[row] == 2 && (gcs->kind[row] != GC_BACKGROUND || !gcs->collector[row])};
    }
    for (uint32_t upid = 0; upid < process_count; upid++)
        sort_records(context->arena, all[upid].at, all[upid].count, sizeof(HeapSize));
    return all;
}

/* Some collections of one process, of which those from `first` on are tried for growth. */
typedef struct {
    const HeapSize *sizes;
    size_t first, last;
    int64_t final_bytes; /* as the very last collection of the process left it */
    bool ends_in_full;   /* a full collection comes at or after `last` */
    Span run;
} Stretch;

/* The floor at a share of the stretch's time, on a straight line between two collections. */
static double floor_at(const Stretch *stretch, double share) {
    const HeapSize *size = &stretch->sizes[stretch->first], *last = &stretch->sizes[stretch->last];
    int64_t start_ts = size->ts;
    double dur = share * (double)(last->ts - start_ts);
    while (size + 1 < last && (double)(size[1].ts - start_ts) < dur) size++;
    double along = (dur - (double)(size->ts - start_ts)) / fmax((double)(size[1].ts - size->ts), 1);
    return (double)size->floor_bytes + along * (double)(size[1].floor_bytes - size->floor_bytes);
}

/* A heap that warms up, or fills a cache, levels off. */
static bool stretch_is_steady(const Stretch *stretch, double grown) {
    static const double parts[][2] = {{0, 0.25}, {0.25, 0.5}, {0.5, 0.75}, {0.75, 1}, {0.9, 1}};
    const double least_share_of_mean = 0.4;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (floor_at(stretch, parts[i][1]) - floor_at(stretch, parts[i][0]) <
            least_share_of_mean * grown * (parts[i][1] - parts[i][0]))
            return false;
    return true;
}

/* A heap that has stopped growing may have no more collections to show it. */
static bool stretch_lasts_to_end(const Stretch *stretch) {
    const HeapSize *first = &stretch->sizes[stretch->first], *last = &stretch->sizes[stretch->last];
    int64_t dur = last->ts - first->ts, longest_gap = 0;
    for (const HeapSize *size = first; size < last; size++) longest_gap = MAX(longest_gap, size[1].ts - size->ts);
    return dur >= span_dur(stretch->run) / 5 && stretch->run.end_ts - first->ts >= NS_PER_SECOND &&
           (stretch->run.end_ts - last->ts) / 2 <= MAX(longest_gap, dur / 10);
}

/* Whether the heap has fallen back by a tenth of its growth, so that its rise since the last full collection may as
 * well be garbage. A full cache that replaces its entries does that. */
static bool stretch_ends_in_doubt(const Stretch *stretch, int64_t grown) {
    for (size_t i = stretch->first; i < stretch->last && !stretch->ends_in_full; i++)
        if (stretch->sizes[i].bytes - stretch->sizes[i].floor_bytes >= grown / 10) return true;
    return false;
}

/* Garbage that reaches generation 2 also piles up until a full collection. So the heap must pass its earlier peak, and
 * without a full collection more must survive than is usual for such garbage. */
static bool stretch_grows(const Stretch *stretch, HeapGrowth *growth) {
    enum { LEAST_BYTES = 8000000 };
    const double least_share_of_heap = 0.05, least_unconfirmed_survival = 0.25, least_brief_survival = 0.75;
    const HeapSize *first = &stretch->sizes[stretch->first], *last = &stretch->sizes[stretch->last];
    *growth = (HeapGrowth){growth->upid,     {first->ts, last->ts}, first->floor_bytes,    last->floor_bytes,
                           last - first + 1, first->pause_dur,      stretch->ends_in_full, last - first == 1};
    int64_t grown = growth->to_bytes - growth->from_bytes, halfway_bytes = growth->from_bytes + grown / 2;
    if (grown < LEAST_BYTES || (double)grown < least_share_of_heap * (double)growth->from_bytes ||
        stretch->final_bytes < halfway_bytes)
        return false;
    for (const HeapSize *size = stretch->sizes; size < first; size++)
        if (size->bytes > halfway_bytes) return false;
    double allocated = 0; /* NaN if it is not known */
    for (const HeapSize *size = first + 1; size <= last; size++) {
        allocated +=
            size->bytes_before == NULL_INT ? NAN : fmax((double)size->bytes_before - (double)size[-1].bytes, 0);
        growth->is_confirmed |= size->is_full && size->floor_bytes >= halfway_bytes;
        growth->pause_dur = growth->pause_dur == NULL_INT || size->pause_dur == NULL_INT
                                ? NULL_INT
                                : growth->pause_dur + size->pause_dur;
    }
    bool survives = growth->is_brief ? (double)grown >= least_brief_survival * allocated
                                     : growth->is_confirmed || (double)grown >= least_unconfirmed_survival * allocated;
    return survives && !stretch_ends_in_doubt(stretch, grown) && stretch_lasts_to_end(stretch) &&
           stretch_is_steady(stretch, (double)grown);
}

/* Tries all of the stretch, its last three quarters and its last half, since a leak may begin late or after a jump. */
static bool sizes_grow(HeapSizeVec sizes, Stretch stretch, HeapGrowth *growth) {
    if (sizes.count < 2) return false;
    int64_t floor_bytes = INT64_MAX, dur = sizes.at[sizes.count - 1].ts - sizes.at[0].ts;
    for (size_t i = sizes.count; i-- > 0;) sizes.at[i].floor_bytes = floor_bytes = MIN(floor_bytes, sizes.at[i].bytes);
    stretch.sizes = sizes.at;
    stretch.last = sizes.count - 1;
    for (int quarters = 0; quarters <= 2; quarters++) {
        while (sizes.at[stretch.first].ts - sizes.at[0].ts < dur / 4 * quarters) stretch.first++;
        if (stretch.first > 0 && stretch.last - stretch.first < 2) break;
        if (stretch_grows(&stretch, growth)) return true;
    }
    return false;
}

static bool process_grows(const AnalysisContext *context, HeapSizeVec sizes, HeapGrowth *growth) {
    enum { LEAST_FULL_COLLECTIONS = 3 };
    if (sizes.count < 2) return false;
    const HeapSize *final = &sizes.at[sizes.count - 1];
    Stretch stretch = {.final_bytes = final->bytes, final->is_full, scope_process_span(context->trace, growth->upid)};
    HeapSizeVec fulls = {0};
    VEC_EACH(const HeapSize, size, sizes) {
        if (!size->is_full) continue;
        HeapSize *full = VEC_ADD(context->arena, &fulls);
        *full = *size;
        /* The size also has free space, and what was allocated during a background collection. */
        if (size->promoted_bytes > 0) full->bytes = MIN(size->bytes, size->promoted_bytes);
    }
    if (sizes_grow(sizes, stretch, growth)) return true;
    /* Where old garbage hides the trend, the full collections alone show it. */
    Stretch of_fulls = {.final_bytes = final->bytes, true, stretch.run};
    if (fulls.count >= LEAST_FULL_COLLECTIONS && sizes_grow(fulls, of_fulls, growth)) return true;
    /* A snapshot at the end forces a full collection. That it frees some garbage does not mean that the heap levels
     * off. */
    sizes.count--;
    return final->is_full && final->bytes < final[-1].bytes && sizes_grow(sizes, stretch, growth);
}

HeapGrowthVec heap_growths(const AnalysisContext *context) {
    const HeapSizeVec *sizes = sizes_gather(context);
    HeapGrowthVec growths = {0};
    for (uint32_t upid = 0; upid < context->trace->process.table.count; upid++) {
        HeapGrowth growth = {upid};
        if (process_grows(context, sizes[upid], &growth)) *VEC_ADD(context->arena, &growths) = growth;
    }
    return growths;
}
