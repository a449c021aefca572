/* Moves spans whose clock is wrong, and works out which span waits for which. docs/opentelemetry.md gives the rules. */
#include <stdio.h>

#include "base/units.h"
#include "import/spans/reader.h"

/* Node.js stamps the start of a span to the millisecond, so less than this is no sign of anything. */
enum { SLACK_NS = NS_PER_MS };

/* A server may end its span a while after it has answered. */
enum { LINGER_NS = 5 * NS_PER_MS };

typedef struct {
    SpanReader *reader;
    Map votes; /* by caller and server: how many more calls are served too late than in time, from NONE for 0 */
} Timer;

static const SpanRecord *record_of(const Timer *self, const SpanNode *node) {
    return &self->reader->records.at[node->record];
}

/* The answer to a call that failed may never have been waited for. */
static bool must_fit(const Timer *self, const SpanNode *node, const SpanNode *parent) {
    const SpanRecord *record = record_of(self, node), *caller = record_of(self, parent);
    return record->kind == SPAN_SERVER && caller->kind == SPAN_CLIENT && !caller->failed && !record->follows;
}

static bool ends_late(const SpanNode *node, const SpanNode *parent) {
    return node->end_ns - parent->end_ns > LINGER_NS &&
           node->start_ns - parent->start_ns >= node->end_ns - parent->end_ns;
}

static uint32_t *votes_of(Timer *self, const SpanNode *node, const SpanNode *parent) {
    const Resource *resources = self->reader->resources.at;
    return map_at(&self->votes, node->upid,
                  pair_key(resources[record_of(self, parent)->resource].instance,
                           resources[record_of(self, node)->resource].instance));
}

/* A busy machine makes some spans end late. A clock that is ahead does so to all. */
static void votes_count(Timer *self) {
    VEC_EACH(const SpanNode, node, self->reader->nodes) {
        const SpanNode *parent = node->parent == NONE ? NULL : &self->reader->nodes.at[node->parent];
        if (parent && must_fit(self, node, parent)) *votes_of(self, node, parent) += ends_late(node, parent) ? 1 : NONE;
    }
}

static int64_t shift_of(Timer *self, const SpanNode *node, const SpanNode *parent) {
    const SpanRecord *record = record_of(self, node);
    if (parent->upid == node->upid && record->kind != SPAN_SERVER) return parent->shift_ns;
    if (record->kind == SPAN_CONSUMER) return 0; /* it may have begun to wait before the message was sent */
    int64_t lead_ns = parent->start_ns - node->start_ns, spare_ns = record_of(self, parent)->dur - record->dur;
    bool fits = must_fit(self, node, parent),
         is_late =
             fits && (node->start_ns - parent->end_ns > SLACK_NS ||
                      (ends_late(node, parent) && (parent->shift_ns || (int32_t)*votes_of(self, node, parent) >= 0)));
    if (lead_ns <= SLACK_NS && !is_late) return 0;
    int64_t shift_ns = lead_ns + (fits ? MAX(spare_ns, 0) / 2 : 0);
    char how[sizeof(Label) + 16];
    if (span_note_is_first(self->reader, record, HEALTH_CLOCK_SKEW))
        snprintf(how, sizeof how, "was %s %s", label_dur(MAX(shift_ns, -shift_ns)).text,
                 shift_ns > 0 ? "early" : "late");
    else
        *how = '\0';
    span_note(self->reader, record, HEALTH_CLOCK_SKEW, how);
    return shift_ns;
}

/* A span that outlives its parent, as a handler outlives a middleware, is waited for by the nearest span above it that
 * lasts long enough, if that serves the same request. */
static uint32_t waiter_of(const Timer *self, const SpanNode *node, const SpanNode *parent) {
    enum { MOST_CLIMBED = 16, SLACK_PART = 20 };
    const SpanNode *nodes = self->reader->nodes.at;
    const SpanRecord *record = record_of(self, node);
    SpanKind parent_kind = record_of(self, parent)->kind;
    if (record->follows ||
        (record->kind == SPAN_CONSUMER && (parent_kind == SPAN_PRODUCER || parent->upid != node->upid)))
        return NONE;
    if (record->kind == SPAN_SERVER && parent_kind == SPAN_CLIENT)
        return node->start_ns < parent->end_ns ? node->parent : NONE;
    int64_t end_ns = node->end_ns - MAX((int64_t)SLACK_NS, record->dur / SLACK_PART);
    uint32_t above = node->parent;
    for (int i = 0; i < MOST_CLIMBED && above != NONE; i++, above = nodes[above].waiter) {
        const SpanRecord *other = record_of(self, &nodes[above]);
        if (node->start_ns < nodes[above].end_ns && (end_ns <= nodes[above].end_ns || other->failed)) return above;
        if (other->kind == SPAN_SERVER) break;
    }
    return NONE;
}

void span_times_settle(SpanReader *reader) {
    Timer self = {reader, {reader->pass->arena}};
    votes_count(&self);
    VEC_EACH(SpanNode, node, reader->nodes) {
        if (node->parent == NONE) continue;
        const SpanNode *parent = &reader->nodes.at[node->parent];
        node->shift_ns = MIN(MAX(shift_of(&self, node, parent), -node->start_ns), TS_LIMIT - node->end_ns);
        node->start_ns += node->shift_ns;
        node->end_ns += node->shift_ns;
        node->waiter = waiter_of(&self, node, parent);
    }
}
