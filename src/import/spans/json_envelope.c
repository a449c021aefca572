/* OTLP, Jaeger and Tempo nest their spans in different ways, but no name of a member means two things. So one walk
 * serves for all of them. */
#include "base/limits.h"
#include "decode/encoding/json.h"
#include "import/spans/envelope.h"

typedef enum {
    HOLDS_OTHER,
    HOLDS_GROUPS,
    HOLDS_OTLP_GROUPS,
    HOLDS_OTHER_SIGNAL,
    HOLDS_SCOPES,
    HOLDS_SPANS,
    HOLDS_RESOURCE,
    HOLDS_PROCESSES,
    HOLDS_SPAN_NAME /* so the object is itself a span, as Jaeger stores it */
} Holds;

static Holds holds_of(Bytes name) {
    static const struct {
        const char *name;
        Holds holds;
    } members[] = {{"spans", HOLDS_SPANS},
                   {"resource", HOLDS_RESOURCE},
                   {"scopeSpans", HOLDS_SCOPES},
                   {"resourceSpans", HOLDS_OTLP_GROUPS},
                   {"processes", HOLDS_PROCESSES},
                   {"process", HOLDS_RESOURCE},
                   {"scope_spans", HOLDS_SCOPES},
                   {"resource_spans", HOLDS_OTLP_GROUPS},
                   {"instrumentationLibrarySpans", HOLDS_SCOPES},
                   {"instrumentation_library_spans", HOLDS_SCOPES},
                   {"operationName", HOLDS_SPAN_NAME},
                   {"batches", HOLDS_GROUPS},
                   {"data", HOLDS_GROUPS},
                   {"result", HOLDS_GROUPS},
                   {"trace", HOLDS_GROUPS},
                   {"traces", HOLDS_GROUPS},
                   {"resourceMetrics", HOLDS_OTHER_SIGNAL},
                   {"resource_metrics", HOLDS_OTHER_SIGNAL},
                   {"resourceLogs", HOLDS_OTHER_SIGNAL},
                   {"resource_logs", HOLDS_OTHER_SIGNAL}};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (name.size > 0 && name.at[0] == (uint8_t)members[i].name[0] && bytes_are(name, members[i].name))
            return members[i].holds;
    return HOLDS_OTHER;
}

typedef struct {
    Envelope *envelope;
    Json json;
    const uint8_t *sound_end; /* of the last span, or else the start of the document */
} Walk;

static void span_take(Walk *walk, uint32_t group) {
    Json *json = &walk->json;
    Envelope *envelope = walk->envelope;
    const uint8_t *start = json->at;
    json_take(json);
    if (json->failed && !envelope->is_probe) return;
    envelope->on_span(envelope, group, bytes_between(start, walk->sound_end = json->at));
    envelope->is_over = envelope->is_probe;
}

static void spans_walk(Walk *walk, uint32_t group) {
    if (!json_enter(&walk->json, '[')) return;
    while (!walk->envelope->is_over && json_next_element(&walk->json)) span_take(walk, group);
}

static void processes_walk(Walk *walk, uint32_t group) {
    Json *json = &walk->json;
    if (!json_enter(json, '{')) return;
    for (Bytes id; json_next_member(json, &id);) {
        Bytes process = json_take(json);
        if (walk->envelope->on_resource) walk->envelope->on_resource(walk->envelope, group, id, process);
    }
}

/* An object, or an array of them. Each is a group of its own if `group` is NONE. */
static void value_walk(Walk *walk, uint32_t group, int depth) { // NOLINT(misc-no-recursion): the depth is bounded
    enum { MOST_DEPTH = 16 };
    Json *json = &walk->json;
    Envelope *envelope = walk->envelope;
    if (depth < MOST_DEPTH && json_peek(json) == '[') {
        for (json->at++; !envelope->is_over && json_next_element(json);) {
            value_walk(walk, group, depth + 1);
            envelope->is_over |= envelope->is_probe && depth == 0 && !envelope->is_otlp;
        }
        return;
    }
    const uint8_t *start = json->at;
    if (depth >= MOST_DEPTH) json_take(json);
    if (depth >= MOST_DEPTH || !json_enter(json, '{')) return;
    if (group == NONE) group = envelope->group_count++;
    for (Bytes name; !envelope->is_over && json_next_member(json, &name);) {
        Holds holds = holds_of(name);
        envelope->is_otlp |= holds == HOLDS_OTLP_GROUPS || holds == HOLDS_OTHER_SIGNAL;
        envelope->other_signals += holds == HOLDS_OTHER_SIGNAL;
        if (holds == HOLDS_SPAN_NAME && walk->sound_end <= start) {
            json->at = start;
            span_take(walk, group);
            return;
        }
        if (holds == HOLDS_GROUPS || holds == HOLDS_OTLP_GROUPS || holds == HOLDS_SCOPES) {
            value_walk(walk, holds == HOLDS_SCOPES ? group : NONE, depth + 1);
        } else if (holds == HOLDS_SPANS) {
            spans_walk(walk, group);
        } else if (holds == HOLDS_PROCESSES) {
            processes_walk(walk, group);
        } else {
            Bytes value = json_take(json);
            if (holds == HOLDS_RESOURCE && envelope->on_resource)
                envelope->on_resource(envelope, group, (Bytes){0}, value);
        }
    }
}

/* The brace and the first name of a document, by which the later ones of its file are known; empty if it has none. */
static Bytes opening_of(Bytes document) {
    enum { MOST_BYTES = 32 };
    const uint8_t *colon = memchr(document.at, ':', MIN(document.size, (size_t)MOST_BYTES));
    return colon && document.at[0] == '{' ? bytes_between(document.at, colon) : (Bytes){0};
}

/* Where the next document starts after a fault, or NULL. A writer that was killed goes on in mid-line. */
static const uint8_t *next_document(Bytes rest, Bytes opening) {
    bool may_be_in_line = bytes_find(opening, "resource") != NULL;
    for (const uint8_t *at; rest.size > 0 && (at = memchr(rest.at, '{', rest.size));) {
        rest = bytes_between(at, rest.at + rest.size);
        if ((may_be_in_line || at[-1] == '\n') && bytes_start_with(rest, opening)) return at;
        rest = bytes_after(rest, 1);
    }
    return NULL;
}

/* A line that was cut must not run on into the next. `*line_end` keeps what was found for the same line. */
static const uint8_t *document_limit(Bytes rest, const uint8_t **line_end) {
    enum { SPAN_START_BYTES = 64 };
    const uint8_t *end = rest.at + rest.size;
    if (*line_end <= rest.at) {
        size_t sought = MIN(rest.size, (size_t)LIMIT_SPAN_BYTES);
        if (!(*line_end = memchr(rest.at, '\n', sought))) *line_end = rest.at + sought - 1;
        ++*line_end;
    }
    Bytes opening = opening_of(bytes_between(rest.at, *line_end));
    bool is_line =
        (*line_end)[-1] == '\n' && opening.size > 0 && bytes_start_with(bytes_between(*line_end, end), opening);
    bool may_open_span = bytes_find(opening, "traceID") &&
                         bytes_find((Bytes){*line_end, MIN((size_t)(end - *line_end), SPAN_START_BYTES)}, "\"spanID\"");
    return is_line && !may_open_span ? *line_end : end;
}

void envelope_walk_json(Envelope *envelope, Bytes text) {
    enum { MOST_LINES_BEFORE = 8 };
    Walk walk = {envelope, json_of(text)};
    Json *json = &walk.json;
    const uint8_t *end = json->end, *line_end = json->at;
    size_t reread_bytes = 0;
    while (!envelope->is_over && json_peek_item(json)) {
        if (json_skip_mark(json)) continue;
        Bytes rest = bytes_between(walk.sound_end = json->at, end), opening = opening_of(rest), after = rest;
        if (rest.at[0] != '{' && rest.at[0] != '[') {
            Bytes line = bytes_split(&after, '\n');
            if (bytes_find(line, "\":"))
                envelope_note_damage(envelope, line.at);
            else
                envelope->skipped_lines++;
            envelope->is_over = envelope->is_probe && envelope->damaged + envelope->skipped_lines > MOST_LINES_BEFORE;
            json->at = after.at;
            continue;
        }
        json->end = document_limit(rest, &line_end);
        value_walk(&walk, NONE, 0);
        envelope->is_over |= envelope->is_probe && !envelope->is_otlp;
        const uint8_t *next = json->at;
        if (json->failed && !envelope->is_over) {
            reread_bytes += (size_t)(json->at - walk.sound_end);
            bool may_go_on = opening.size > 0 && reread_bytes / LIMIT_REREADS <= text.size;
            next = may_go_on ? next_document(bytes_between(walk.sound_end + (walk.sound_end == rest.at), end), opening)
                             : NULL;
            if (next || json->at < end)
                envelope_note_damage(envelope, walk.sound_end);
            else
                envelope->is_cut = true;
        }
        *json = json_of(bytes_between(next ? next : end, end));
    }
}
