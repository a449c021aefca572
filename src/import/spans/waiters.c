/* Works out which span waits for which. docs/opentelemetry.md gives the rules. Each span looks at a bounded number of
 * others. */
#include "import/spans/reader.h"

/* The two sides of a call may take this long to see that it has ended. */
enum { LINGER_NS = 5 * NS_PER_MS };

enum { MOST_CLIMBED = 16, MOST_SIBLINGS = 32 };

typedef struct {
    const SpanReader *reader;
    const SpanNode *nodes;
    uint32_t *next_siblings; /* by node; 0 for none */
    bool *gave_up;           /* by node: it failed, or was cut off from above, so it may have ended in mid-wait */
} WaiterSearch;

static const SpanRecord *record_of(const WaiterSearch *self, uint32_t node) {
    return span_record_of(self->reader, &self->nodes[node]);
}

/* The nearest span above a node that lasts long enough or gave up, within the same request; or NONE. */
static uint32_t outlasting_find(const WaiterSearch *self, uint32_t index) {
    enum { SLACK_PART = 20 };
    const SpanNode *nodes = self->nodes, *node = &nodes[index];
    int64_t end_ns = node->end_ns - MAX((int64_t)SPAN_SLACK_NS, record_of(self, index)->dur / SLACK_PART);
    uint32_t above = node->parent;
    for (int i = 0; i < MOST_CLIMBED && above != NONE; i++, above = nodes[above].waiter) {
        if (node->start_ns < nodes[above].end_ns && (end_ns <= nodes[above].end_ns || self->gave_up[above]))
            return above;
        if (record_of(self, above)->kind == SPAN_SERVER) break;
    }
    return NONE;
}

/* Whether the spans that `waiter` starts after a call fill most of `time`. */
static bool caller_moves_on(const WaiterSearch *self, uint32_t call, uint32_t waiter, Span time) {
    const SpanNode *nodes = self->nodes;
    int64_t left_ns = span_dur(time) / 2;
    for (uint32_t at = call; at != waiter; at = nodes[at].waiter) {
        uint32_t later = self->next_siblings[at];
        for (int i = 0; i < MOST_SIBLINGS && later; i++, later = self->next_siblings[later]) {
            if (nodes[later].start_ns >= time.end_ts) break;
            left_ns -= span_dur(span_clip((Span){nodes[later].start_ns, nodes[later].end_ns}, time));
            if (left_ns <= 0) return true;
        }
    }
    return false;
}

/* Many clients end their span at the headers of the answer, and the caller then waits for the body. A server that goes
 * on only a little, or while the caller does something else, is taken to work after its answer. */
static uint32_t server_waiter_find(const WaiterSearch *self, uint32_t index) {
    enum { LEAST_PART = 4 };
    const SpanNode *node = &self->nodes[index], *call = &self->nodes[node->parent];
    const SpanRecord *record = record_of(self, index);
    if (node->start_ns >= call->end_ns) return NONE;
    Span rest = {call->end_ns, node->end_ns};
    if (node->end_ns - call->end_ns <= MAX((int64_t)LINGER_NS, record->dur / LEAST_PART) ||
        span_call_is_abandoned(record_of(self, node->parent), record))
        return node->parent;
    uint32_t above = outlasting_find(self, index);
    if (above == NONE) return node->parent;
    rest.end_ts = MIN(rest.end_ts, self->nodes[above].end_ns);
    return span_dur(rest) > LINGER_NS && !caller_moves_on(self, node->parent, above, rest) ? above : node->parent;
}

static uint32_t waiter_find(const WaiterSearch *self, uint32_t index) {
    const SpanNode *node = &self->nodes[index];
    const SpanRecord *record = record_of(self, index), *parent = record_of(self, node->parent);
    if (record->follows || (record->kind == SPAN_CONSUMER &&
                            (parent->kind == SPAN_PRODUCER || self->nodes[node->parent].upid != node->upid)))
        return NONE;
    return span_serves(record, parent) ? server_waiter_find(self, index) : outlasting_find(self, index);
}

/* Node.js ends a server's span, with no error, as soon as the caller hangs up. Spans within it may end with it. */
static bool is_cut_off(const WaiterSearch *self, uint32_t index) {
    const SpanNode *node = &self->nodes[index];
    if (node->waiter == NONE) return false;
    const SpanRecord *record = record_of(self, index), *waiter = record_of(self, node->waiter);
    int64_t apart_ns = node->end_ns - self->nodes[node->waiter].end_ns;
    if (!span_serves(record, waiter))
        return self->gave_up[node->waiter] && apart_ns >= -SPAN_SLACK_NS && apart_ns <= LINGER_NS;
    return waiter->status == NULL_U16 && span_call_is_abandoned(waiter, record) && apart_ns >= -LINGER_NS;
}

void span_waiters_find(SpanReader *reader) {
    Arena *arena = arena_new(reader->pass->arena);
    SpanNode *nodes = reader->nodes.at;
    uint32_t count = (uint32_t)reader->nodes.count, *first_children = ARENA_ARRAY(arena, uint32_t, count);
    WaiterSearch self = {reader, nodes, ARENA_ARRAY(arena, uint32_t, count), ARENA_ARRAY(arena, bool, count)};
    for (uint32_t index = count; index-- > 0;) {
        if (nodes[index].parent == NONE) continue;
        self.next_siblings[index] = first_children[nodes[index].parent];
        first_children[nodes[index].parent] = index;
    }
    for (uint32_t index = 0; index < count; index++) {
        if (nodes[index].parent != NONE) nodes[index].waiter = waiter_find(&self, index);
        self.gave_up[index] = record_of(&self, index)->failed || is_cut_off(&self, index);
    }
    arena_free(arena);
}
