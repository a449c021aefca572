#include "export/counter_tracks.h"

#include <inttypes.h>

#include "base/sort.h"

typedef struct {
    Export *export;
    CounterTrackVec all;
    Map indexes; /* by process and name, and for counters by track */
    Map name_counts;
    Text name;
} Finder;

/* `dur` is 0 for a level that holds until the next. `track` may be NONE. */
static void track_point_add(Finder *finder, uint32_t track, uint32_t upid, Str name, int64_t ts, int64_t dur,
                            double value) {
    Arena *arena = finder->export->context.arena;
    if (!isfinite(value)) return;
    uint32_t *index = map_at(&finder->indexes, upid, pair_key(track, name));
    if (*index == NONE) {
        *index = (uint32_t)finder->all.count;
        *VEC_ADD(arena, &finder->all) = (CounterTrack){upid, name, .end_ts = NULL_INT,
                                                       track == NONE ? NONE : finder->export->trace->track.utid[track],
                                                       ++*map_at(&finder->name_counts, upid, name) /* from NONE */};
    }
    Span window = export_window(finder->export);
    CounterTrack *counter_track = &finder->all.at[*index];
    *VEC_ADD(arena, &counter_track->points) = (CounterPoint){MIN(MAX(ts, window.start_ts), window.end_ts), value};
    if (dur > 0) counter_track->end_ts = MIN(ts + dur, window.end_ts);
}

static void point_add(Finder *finder, uint32_t upid, Str name, int64_t ts, int64_t dur, double value) {
    track_point_add(finder, NONE, upid, name, ts, dur, value);
}

static void add_counter(Finder *finder, uint32_t row) {
    const Trace *trace = finder->export->trace;
    uint32_t track = trace->counter.track_id[row];
    track_point_add(finder, track, trace->track.upid[track], trace->track.name[track], trace->counter.ts[row], 0,
                    trace->counter.value[row]);
}

/* An amount is drawn as a rate, since intervals differ in length. */
static void add_hw_counter(Finder *finder, uint32_t row) {
    Trace *trace = finder->export->trace;
    const HwCounterTable *counters = &trace->hw_counter;
    Text *name = &finder->name;
    uint32_t utid = counters->utid[row];
    bool is_rate = counters->additive[row] && counters->dur[row] > 0;
    name->size = 0;
    text_add(name, trace_text(trace, counters->name[row]));
    if (counters->unit[row]) text_addf(name, " (%s)", trace_text(trace, counters->unit[row]));
    text_addf(name, "%s, %s", is_rate ? " a second" : "", CELL(trace, hw_counter, scope, row).text);
    if (utid != NONE)
        text_addf(name, " %" PRId64, int_or(trace->thread.tid[utid], 0));
    else if (counters->place[row])
        text_addf(name, " %s", trace_text(trace, counters->place[row]));
    else if (counters->cpu[row] != NULL_U16)
        text_addf(name, " %d", counters->cpu[row]);
    point_add(finder, thread_process(trace, utid), strings_add(&trace->strings, text_bytes(name)), counters->ts[row],
              counters->dur[row], counters->value[row] * (is_rate ? 1e9 / (double)counters->dur[row] : 1));
}

static void add_collection(Finder *finder, uint32_t row) {
    Trace *trace = finder->export->trace;
    const GcTable *gcs = &trace->gc;
    Str name = trace_intern(trace, "GC heap (bytes)");
    if (gcs->size_before[row] != NULL_INT)
        point_add(finder, gcs->upid[row], name, gcs->ts[row], 0, (double)gcs->size_before[row]);
    if (gcs->size_after[row] != NULL_INT)
        point_add(finder, gcs->upid[row], name, gcs->ts[row] + int_or(gcs->dur[row], 0), 0,
                  (double)gcs->size_after[row]);
}

static void add_pool_change(Finder *finder, uint32_t row) {
    Trace *trace = finder->export->trace;
    const ThreadPoolTable *changes = &trace->thread_pool;
    if (changes->workers[row] != NULL_INT)
        point_add(finder, changes->upid[row], trace_intern(trace, "Thread pool workers"), changes->ts[row], 0,
                  (double)changes->workers[row]);
}

CounterTrackVec counter_tracks_find(Export *export) {
    static void (*const adders[TABLE_COUNT])(Finder *, uint32_t) = {[TABLE_COUNTER] = add_counter,
                                                                    [TABLE_HW_COUNTER] = add_hw_counter,
                                                                    [TABLE_GC] = add_collection,
                                                                    [TABLE_THREAD_POOL] = add_pool_change};
    Arena *arena = export->context.arena;
    Finder finder = {export, .indexes.arena = arena, .name_counts.arena = arena, .name.arena = arena};
    for (TableId id = 0; id < TABLE_COUNT; id++) {
        if (!adders[id]) continue;
        const Table *table = trace_table(export->trace, id);
        const RowScope *scope = row_scope_new(arena, export->trace, table);
        for (uint32_t row = 0; row < table->count; row++)
            if (row_scope_has(scope, row)) adders[id](&finder, row);
    }
    for (CounterTrack *counter_track = finder.all.at; counter_track && counter_track < finder.all.at + finder.all.count;
         counter_track++) {
        sort_records(arena, counter_track->points.at, counter_track->points.count, sizeof(CounterPoint));
        CounterPoint last = counter_track->points.at[counter_track->points.count - 1];
        if (counter_track->end_ts > last.ts)
            *VEC_ADD(arena, &counter_track->points) = (CounterPoint){counter_track->end_ts, last.value};
    }
    return finder.all;
}
