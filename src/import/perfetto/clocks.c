/* Packets are stamped by many clocks. A snapshot reads several at once, and so links them to the trace's. */
#include "base/sort.h"
#include "base/units.h"
#include "import/perfetto/reader.h"

enum { SNAPSHOT_CLOCK = 1, SNAPSHOT_PRIMARY };
enum { ID = 1, TICKS, COUNTS_STEPS, TICK_NS, FIELD_COUNT };

typedef struct {
    uint32_t id;
    OwnClock clock;
    int64_t ns;
} ClockReading;

static ClockReading reading_of(Bytes message) {
    ProtoField fields[FIELD_COUNT];
    proto_pick(message, fields, FIELD_COUNT);
    uint64_t tick_ns = MAX(fields[TICK_NS].value, 1);
    return (ClockReading){(uint32_t)fields[ID].value,
                          {fields[TICKS].value, tick_ns, 0, fields[COUNTS_STEPS].value},
                          (int64_t)(fields[TICKS].value * tick_ns)};
}

static bool clock_is_own(uint32_t id) { return id - FIRST_OWN_CLOCK < OWN_CLOCKS; }

/* NULL_INT if the clock is not linked. */
static int64_t offset_of(const Reader *reader, uint32_t clock, int64_t ns) {
    if (clock == reader->clock) return 0;
    uint32_t index = map_get(&reader->link_indexes, 0, clock);
    if (index == NONE) return NULL_INT;
    const ClockLinkVec *links = &reader->links.at[index];
    size_t low = 0;
    for (size_t high = links->count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(links->at[middle].ns <= ns ? &low : &high) = middle;
    }
    return links->at[low].offset_ns;
}

/* When it was taken, on the trace's clock; NULL_INT if none of its clocks tells. */
static int64_t snapshot_ns(const Reader *reader, Bytes snapshot, bool by_any) {
    int64_t ns = NULL_INT;
    PROTO_EACH(field, snapshot) {
        ClockReading reading = reading_of(field.bytes);
        if (field.number != SNAPSHOT_CLOCK) continue;
        if (reading.id == reader->clock) return reading.ns;
        int64_t offset_ns = by_any && ns == NULL_INT ? offset_of(reader, reading.id, reading.ns) : NULL_INT;
        if (offset_ns != NULL_INT) ns = reading.ns + offset_ns;
    }
    return ns;
}

/* Links the clocks that have no link yet. */
static void snapshots_link(Reader *reader, bool by_any) {
    Arena *arena = reader->pass->arena;
    size_t first_new = reader->links.count;
    for (size_t i = 0; i < reader->snapshots.count; i++) {
        int64_t ns = snapshot_ns(reader, reader->snapshots.at[i], by_any);
        PROTO_EACH(field, ns == NULL_INT ? (Bytes){0} : reader->snapshots.at[i]) {
            ClockReading reading = reading_of(field.bytes);
            if (field.number != SNAPSHOT_CLOCK || clock_is_own(reading.id)) continue;
            uint32_t *index = map_at(&reader->link_indexes, 0, reading.id);
            if (*index == NONE) *index = (uint32_t)reader->links.count;
            ClockLinkVec *links = VEC_AT(arena, &reader->links, *index);
            if (*index >= first_new) *VEC_ADD(arena, links) = (ClockLink){reading.ns, ns - reading.ns};
        }
    }
    for (size_t i = first_new; i < reader->links.count; i++)
        sort_records(arena, reader->links.at[i].at, reader->links.at[i].count, sizeof(ClockLink));
}

void clocks_link(Reader *reader) {
    enum { MOST_HOPS = 3 };
    for (size_t i = 0; i < reader->snapshots.count && !reader->clock; i++) {
        PROTO_EACH(field, reader->snapshots.at[i]) {
            if (field.number == SNAPSHOT_PRIMARY) reader->clock = (uint32_t)field.value;
        }
    }
    if (!reader->clock) reader->clock = CLOCK_ID_BOOT;
    for (int hop = 0; hop < MOST_HOPS; hop++) snapshots_link(reader, hop > 0);
    uint32_t index = map_get(&reader->link_indexes, 0, CLOCK_ID_WALL);
    ClockLink wall = index == NONE ? (ClockLink){0} : reader->links.at[index].at[0];
    int64_t start_ns = wall.ns + wall.offset_ns;
    bool has_wall = wall.ns > 0 && wall.ns < TS_LIMIT && start_ns >= 0;
    const char *kind = reader->clock == CLOCK_ID_BOOT        ? "since boot"
                       : reader->clock == CLOCK_ID_MONOTONIC ? "monotonic"
                       : reader->clock == CLOCK_ID_WALL      ? "wall"
                                                             : "its own";
    reader->offset_ns = clock_start(reader->trace, reader->pass->source, kind, NS_PER_SECOND,
                                    has_wall ? (uint64_t)start_ns : 0, has_wall ? wall.ns : NULL_INT)
                            .offset_ns;
}

void clocks_take_own(Reader *reader, Bytes snapshot) {
    int64_t ns = snapshot_ns(reader, snapshot, true);
    Sequence *sequence = reader->sequence;
    PROTO_EACH(field, snapshot) { /* with nothing to link them, the other clock in it is as good as any */
        ClockReading reading = reading_of(field.bytes);
        if (ns == NULL_INT && field.number == SNAPSHOT_CLOCK && !clock_is_own(reading.id)) ns = reading.ns;
    }
    PROTO_EACH(field, snapshot) {
        ClockReading reading = reading_of(field.bytes);
        if (field.number != SNAPSHOT_CLOCK || !clock_is_own(reading.id)) continue;
        reading.clock.offset_ns = ns == NULL_INT ? 0 : ns - reading.ns;
        *VEC_AT(reader->pass->arena, &sequence->clocks, reading.id - FIRST_OWN_CLOCK) = reading.clock;
    }
}

int64_t clocks_global_ts(const Reader *reader, uint32_t clock, int64_t ns) {
    return clock_shift(ns + int_or(offset_of(reader, clock ? clock : CLOCK_ID_BOOT, ns), 0), reader->offset_ns);
}
