/* Moves the spans whose times are impossible, because their clock is wrong. docs/opentelemetry.md gives the rules. */
#include <stdio.h>

#include "import/spans/reader.h"

/* A server may work on after it has answered, so a late end says nothing of its clock. It may also take up a call after
 * the caller has given up. */
static int64_t shift_of(const SpanReader *reader, const SpanNode *node, const SpanNode *parent) {
    const SpanRecord *record = span_record_of(reader, node), *caller = span_record_of(reader, parent);
    if (parent->upid == node->upid && record->kind != SPAN_SERVER) return parent->shift_ns;
    if (record->kind == SPAN_CONSUMER) return 0; /* it may have begun to wait before the message was sent */
    int64_t lead_ns = parent->start_ns - node->start_ns;
    bool is_answered = span_serves(record, caller) && !span_call_is_abandoned(caller, record) && !record->follows;
    if (lead_ns <= SPAN_SLACK_NS && !(is_answered && node->start_ns - parent->end_ns > SPAN_SLACK_NS)) {
        bool did_fit = node->start_ns >= caller->start_ns && node->end_ns <= caller->start_ns + caller->dur;
        return is_answered && did_fit && node->end_ns - parent->end_ns > SPAN_SLACK_NS ? parent->shift_ns : 0;
    }
    int64_t shift_ns = lead_ns + (is_answered ? MAX(caller->dur - record->dur, 0) / 2 : 0);
    char how[sizeof(Label) + 32];
    if (span_note_is_first(reader, record, HEALTH_CLOCK_SKEW))
        snprintf(how, sizeof how, "was about %s %s", label_dur(MAX(shift_ns, -shift_ns)).text,
                 shift_ns > 0 ? "early" : "late");
    else
        *how = '\0';
    span_note(reader, record, HEALTH_CLOCK_SKEW, how);
    return shift_ns;
}

void span_times_settle(SpanReader *reader) {
    VEC_EACH(SpanNode, node, reader->nodes) {
        if (node->parent == NONE) continue;
        int64_t shift_ns = shift_of(reader, node, &reader->nodes.at[node->parent]);
        node->shift_ns = MIN(MAX(shift_ns, -node->start_ns), TS_LIMIT - node->end_ns);
        node->start_ns += node->shift_ns;
        node->end_ns += node->shift_ns;
    }
}
