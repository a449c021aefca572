/* Finds the events in the text, and has all cores parse them. A core cannot know where an event starts in its stretch,
 * so it guesses. A guess counts only if the stretch before ended at that very byte; else it is parsed again in turn. */
#include "import/chrome/chrome.h"

#include "base/inflow.h"
#include "base/pipeline.h"
#include "decode/linux/ftrace_text.h"
#include "import/chrome/reader.h"
#include "model/clock.h"

enum { UNIT_BYTES_TUNED = 256 << 10, MOST_GUESSED_BYTES = 4 << 20, RELEASE_BYTES = 4 << 20 };

typedef struct {
    Batch batch;
    IndexVec strs;
} Parser;

typedef struct {
    Reader *reader;
    Json whole; /* from the first event on */
    size_t unit_bytes;
    const uint8_t *released;
    Stop stop;
    atomic_bool is_over; /* so that no more is guessed */
} Run;

typedef enum { SHAPE_NONE, SHAPE_EVENT, SHAPE_WHOLE } Shape;

static Shape object_shape(Json json) {
    bool has_frames = false, has_samples = false;
    json.at++;
    for (Bytes name; json_next_member(&json, &name); json_take(&json)) {
        if (bytes_are(name, "ph")) return is_phase(json_take(&json)) ? SHAPE_EVENT : SHAPE_NONE;
        has_frames |= bytes_are(name, "stackFrames");
        has_samples |= bytes_are(name, "samples");
        if (bytes_are(name, "traceEvents") || bytes_are(name, "systemTraceEvents") || (has_frames && has_samples))
            return SHAPE_WHOLE;
    }
    return SHAPE_NONE;
}

static bool starts_well(Bytes bytes) {
    enum { TRIED_EVENTS = 8 };
    Json json = json_of(bytes_without_bom(bytes));
    if (json_peek(&json) == '{') return object_shape(json) != SHAPE_NONE;
    if (json_peek(&json) != '[' || !json_enter(&json, '[')) return false;
    if (!json_next_element(&json)) return json_peek(&json) == 0;
    for (int i = 0; i < TRIED_EVENTS && json_next_element(&json) && json_peek(&json) == '{'; i++, json_take(&json))
        if (object_shape(json) == SHAPE_EVENT) return true;
    return false;
}

/* Text with events in it, after a line of a log or a start that is damaged. A page's events are for ftrace's reader. */
static const uint8_t *late_start(Bytes bytes) {
    enum { SOUGHT_BYTES = 64 << 10, EVENT_BYTES = 4096 };
    Bytes start = bytes_trim(bytes_without_bom((Bytes){bytes.at, MIN(bytes.size, SOUGHT_BYTES)}));
    if (start.size == 0 || start.at[0] == '<' || memchr(start.at, 0, start.size)) return NULL;
    const uint8_t *event = batch_find_start(json_of(start), start.at + start.size);
    return event && json_member((Bytes){event, MIN((size_t)(start.at + start.size - event), EVENT_BYTES)}, "ts").size
               ? event
               : NULL;
}

bool chrome_probe(Bytes bytes) { return starts_well(bytes) || late_start(bytes); }

/* All that comes before the events must be there. */
bool chrome_reads_early(Bytes head) {
    enum { SPARE_BYTES = 1 << 20 };
    Json json = json_of(bytes_without_bom((Bytes){head.at, head.size - MIN(head.size, SPARE_BYTES)}));
    if (json_peek(&json) != '{' || object_shape(json) != SHAPE_WHOLE)
        return starts_well(bytes_between(json.at, json.end));
    json.at++;
    for (Bytes name; json_next_member(&json, &name); json_take(&json))
        if (bytes_are(name, "traceEvents")) return json_peek(&json) == '[';
    return false;
}

static const uint8_t *unit_start(const Run *run, size_t unit) {
    return run->whole.at + MIN(unit * run->unit_bytes, (size_t)(run->whole.end - run->whole.at));
}

/* Returns the end of the text so far. That is a unit past this place, unless the text ends sooner. */
static const uint8_t *text_await(const Run *run, const uint8_t *place) {
    const Blob *blob = run->reader->pass->blob;
    Bytes ready = blob_await(blob, (uint64_t)(place - blob->bytes.at) + run->unit_bytes);
    return ready.at + ready.size;
}

static void unit_guess(const void *context, Worker *worker, size_t unit) {
    const Run *run = context;
    Batch *batch = &((Parser *)worker->state)->batch;
    const uint8_t *limit = unit_start(run, unit + 1);
    batch->texts.arena = worker->arena;
    Json json = run->whole;
    json.at = unit_start(run, unit);
    json.end = text_await(run, limit);
    batch->start = NULL;
    if (json.end < limit) return;
    json.end = limit + MIN(json.end - limit, MOST_GUESSED_BYTES);
    batch->start = json.at = unit == 0 ? json.at : batch_find_start(json, limit);
    if (json.at) batch_parse(batch, json, limit);
}

/* After a fault, reading goes on at the next thing that looks like an event, which may have been gone over already. */
static void fault_skip(Run *run, const uint8_t *reached) {
    Reader *reader = run->reader;
    Json *json = &reader->json;
    const uint8_t *fault = json->at++, *next = batch_find_start(*json, json->end);
    bool is_cut = !next && run->stop == STOP_AT_CUT;
    reader->reread_bytes += next && reached > next ? (size_t)(reached - next) : 0;
    if (reader->reread_bytes / LIMIT_REREADS > reader->pass->blob->bytes.size) next = NULL;
    pass_note(reader->pass, is_cut ? HEALTH_TRUNCATED : HEALTH_DAMAGED, 1,
              text_format(reader->pass->arena, "%s at byte %td",
                          is_cut ? "it ends inside the event" : "what should be an event",
                          fault - reader->pass->blob->bytes.at));
    json->at = next ? next : json->end;
    run->stop = next ? STOP_AT_LIMIT : STOP_AT_CUT;
}

static void unit_take(void *context, Worker *worker, size_t unit) {
    Run *run = context;
    Reader *reader = run->reader;
    Parser *parser = worker->state;
    const uint8_t *limit = unit_start(run, unit + 1);
    if (run->is_over) return;
    reader->json.end = text_await(run, limit);
    if (parser->batch.start == reader->json.at) {
        events_take(reader, &parser->batch, &parser->strs);
        reader->json.at = parser->batch.next;
    }
    while (run->stop == STOP_AT_LIMIT && reader->json.at < limit) {
        batch_parse(&parser->batch, reader->json, limit);
        if (parser->batch.stop != STOP_AT_LIMIT && reader->pass->blob->inflow) {
            run->is_over = true; /* what stopped it may be only the end of the text so far */
            return;
        }
        events_take(reader, &parser->batch, &parser->strs);
        reader->json.at = parser->batch.next;
        run->stop = parser->batch.stop;
        if (run->stop >= STOP_AT_CUT) fault_skip(run, parser->batch.reached);
    }
    run->is_over = run->stop != STOP_AT_LIMIT;
    if (run->stop != STOP_AT_LIMIT || limit - run->released < RELEASE_BYTES) return;
    pass_advance(reader->pass, run->released, limit);
    run->released = limit;
}

static Stop units_read(Reader *reader) {
    const Pass *pass = reader->pass;
    Run run = {reader, reader->json, MAX(read_unit_bytes(pass->options, UNIT_BYTES_TUNED), 64), reader->json.at};
    if (pass->blob->inflow) run.whole.end = pass->blob->bytes.at + pass->blob->mapping->size_bytes;
    size_t size = (size_t)(run.whole.end - run.whole.at);
    pipeline_run(pass->arena, &(Pipeline){(size + run.unit_bytes - 1) / run.unit_bytes, pass->options->jobs,
                                          sizeof(Parser), &run, unit_guess, unit_take, &run.is_over});
    return run.stop;
}

/* From the first event to the end of the array, if it has one. Returns whether it has. Text that is still being
 * unpacked is read as it comes, up to the first thing that is no event. */
static bool events_read(Reader *reader) {
    Pass *pass = reader->pass;
    json_peek_item(&reader->json);
    if (pass->blob->inflow) {
        units_read(reader);
        blob_finish(&reader->trace->blobs.at[pass->source], &pass->options->progress);
        reader->json.end = pass->blob->bytes.at + pass->blob->bytes.size;
        times_learn_end(reader);
    }
    if (units_read(reader) != STOP_AT_CLOSE) return false;
    reader->json.at++;
    return true;
}

static void whole_read(Reader *reader) {
    Json *json = &reader->json;
    DocumentMembers *extras = VEC_ADD(reader->pass->arena, &reader->extras);
    *extras = (DocumentMembers){0};
    json->at++;
    for (Bytes name; json_next_member(json, &name);) {
        if (bytes_are(name, "traceEvents")) {
            if (json_enter(json, '[') && !events_read(reader)) return;
            continue;
        }
        json_peek(json);
        const uint8_t *start = json->at;
        json_take(json);
        Bytes value = bytes_between(start, json->at);
        if (bytes_are(name, "samples")) extras->samples = value;
        if (bytes_are(name, "stackFrames")) extras->stack_frames = value;
        if (bytes_are(name, "systemTraceEvents")) extras->system_events = value;
    }
    if (json->failed)
        pass_note(reader->pass, json->at == json->end ? HEALTH_TRUNCATED : HEALTH_DAMAGED, 1, "after its events");
}

/* Goes on to the next line that starts a document, or the next event. What lies between counts as damage if it has a
 * piece of one, and as a loss if it has any other JSON or is no text. */
static void text_skip(Reader *reader) {
    Json *json = &reader->json;
    const uint8_t *start = json->at++, *next = batch_find_start(*json, json->end);
    Bytes text = bytes_between(start, next ? next : json->end);
    for (Lines lines = lines_of(text); lines_next(&lines, &(Bytes){0}) && lines.rest.size > 0 && lines.number < 100;)
        if (starts_well(bytes_between(lines.rest.at, json->end))) {
            text = bytes_between(start, next = lines.rest.at);
            break;
        }
    bool is_damage = bytes_find(text, "\"ph\"") || bytes_find(text, "\"ts\"") || (next && bytes_find(text, "}"));
    bool has_member = bytes_find(text, "\":") || bytes_find(text, "{\"") || memchr(text.at, 0, text.size);
    pass_note(reader->pass,
              is_damage    ? HEALTH_DAMAGED
              : has_member ? HEALTH_SKIPPED_LINE
                           : HEALTH_SKIPPED_TEXT,
              is_damage || has_member || *start != '}',
              text_format(reader->pass->arena, "the text at byte %td", start - reader->pass->blob->bytes.at));
    json->at = next ? next : json->end;
}

/* Files that were put one after another are read as one, up to a number that bounds the guessing. */
static void documents_read(Reader *reader) {
    Json *json = &reader->json;
    for (int i = 0; !json->failed && json_peek_item(json); i++) {
        if (json_skip_mark(json)) continue;
        Shape shape = *json->at == '{' ? object_shape(*json) : SHAPE_NONE;
        if (i >= LIMIT_JSON_DOCUMENTS) {
            pass_note(reader->pass, HEALTH_DAMAGED, 1, "it is in more than 1,000 pieces");
            return;
        }
        reader->document += shape != SHAPE_EVENT || reader->document == 0;
        reader->last_owner = NONE;
        if (shape == SHAPE_NONE && *json->at != '[') {
            text_skip(reader);
        } else if (shape == SHAPE_WHOLE) {
            whole_read(reader);
        } else {
            json->at += shape == SHAPE_NONE;
            events_read(reader);
        }
    }
}

static void system_events_read(Reader *reader) {
    Text text = {.arena = reader->pass->arena};
    for (size_t i = 0; i < reader->extras.count; i++) {
        Bytes events = reader->extras.at[i].system_events;
        if (!bytes_start_with(events, bytes_of("\""))) continue;
        text.size = 0;
        text_add_unescaped_lines(&text, json_bare(events));
        int64_t offset_ns = clock_shift(ftrace_text_parent_offset(text_bytes(&text)), reader->offset_ns);
        reader->event_count += ftrace_text_read(reader->kernel, NULL, text_bytes(&text), offset_ns);
    }
    kernel_finish(reader->kernel);
    arena_release(text.arena, text.at);
}

Status chrome_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    if (!chrome_probe(pass->blob->bytes))
        return error_set(
            error, STATUS_INPUT,
            "%s: is not a Chrome trace: expected a JSON array of events with \"ph\", or an object with \"traceEvents\"",
            pass->blob->name);
    Reader reader = {pass,
                     trace,
                     json_of(bytes_without_bom(pass->blob->bytes)),
                     0,
                     events_add_args_type(trace, pass->source, FIELD_JSON),
                     kernel_new(pass),
                     {arena},
                     .last_owner = NONE,
                     .last_slice = NONE,
                     .upids.arena = arena,
                     .seen = SPAN_UNSEEN,
                     .scratch.arena = arena,
                     .name.arena = arena,
                     .profile_indexes.arena = arena};
    reader.drawn = exported_lanes_new(pass, reader.args_type);
    times_start(&reader);
    documents_read(&reader);
    samples_finish(&reader);
    owners_finish(&reader);
    system_events_read(&reader);
    reader.seen = span_join(reader.seen, exported_lanes_finish(reader.drawn));
    pass_set_totals(pass, span_join(reader.seen, reader.kernel->seen), reader.event_count);
    return STATUS_OK;
}
