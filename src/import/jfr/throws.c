/* Exceptions. The JVM notes each as it is made, and never sees it caught. */
#include <stdlib.h>

#include "import/jfr/reader.h"

/* An Error has an event of each kind, and on some JDKs a second one as an exception. A thread's events keep their
 * order. */
static void throw_take(JfrReader *reader, const JfrEvent *event, bool is_error_event) {
    LastThrow own = {event->ts, jfr_slot_text(reader, event, SLOT_CLASS), jfr_slot_text(reader, event, SLOT_TEXT),
                     is_error_event},
              *last = VEC_AT(reader->pass->arena, &reader->last_throws, event->utid);
    bool repeats =
        own.type == last->type && own.message == last->message && llabs(own.ts - last->ts) < NS_PER_SECOND &&
        (is_error_event ? !last->is_error_event && !last->repeats : last->is_error_event && own.ts == last->ts);
    own.repeats = repeats;
    *last = own;
    if (repeats) return;
    ExceptionTable *rows = &reader->trace->exception;
    uint32_t row = exception_add(rows);
    rows->ts[row] = event->ts;
    rows->utid[row] = event->utid;
    rows->type[row] = own.type;
    rows->message[row] = own.message;
    rows->stack_id[row] = event->stack;
}

static void exception_take(JfrReader *reader, const JfrEvent *event) {
    reader->has_throws = true;
    throw_take(reader, event, false);
}

static void error_take(JfrReader *reader, const JfrEvent *event) { throw_take(reader, event, true); }

static void total_take(JfrReader *reader, const JfrEvent *event) {
    ThrowTotal total = {event->ts, slot_int(event, SLOT_AMOUNT), reader->upid};
    if (total.count < 0) return;
    if (!reader->has_totals || total.ts < reader->first_total.ts) reader->first_total = total;
    if (!reader->has_totals || total.ts > reader->last_total.ts) reader->last_total = total;
    reader->has_totals = true;
}

/* The totals show how many the recorder left out, because it was told to take none, or at most so many a second. */
void jfr_throws_finish(JfrReader *reader) {
    enum { LEAST_MISSING = 100 };
    const ExceptionTable *rows = &reader->trace->exception;
    ThrowTotal first = reader->first_total, last = reader->last_total;
    if (!reader->has_totals || first.upid != last.upid) return;
    int64_t count = 0;
    for (uint32_t row = reader->first_rows[TABLE_EXCEPTION]; row < rows->table.count; row++)
        count += rows->ts[row] >= first.ts && rows->ts[row] <= last.ts;
    int64_t missing = MAX(last.count - first.count, 0) - count;
    if (missing >= MAX(LEAST_MISSING, count / 10))
        health_note(reader->trace, reader->pass->source,
                    reader->has_throws ? HEALTH_THROWS_LEFT_OUT : HEALTH_THROWS_NOT_RECORDED, MIN(missing, TS_LIMIT),
                    NULL);
}

#define THROW_FIELDS \
    { [SLOT_CLASS] = "thrownClass", [SLOT_TEXT] = "message" }

const JfrHandler jfr_throw_handlers[] = {
    {"jdk.JavaExceptionThrow", PART(EXCEPTIONS), exception_take, THROW_FIELDS, true},
    {"jdk.JavaErrorThrow", PART(EXCEPTIONS), error_take, THROW_FIELDS, true},
    {"jdk.ExceptionStatistics", PART(EXCEPTIONS), total_take, {[SLOT_AMOUNT] = "throwables"}},
    {0}};
