/* Fills `async_event` from the EventSources of ASP.NET Core, HttpClient and tasks, and from the runtime's waits for
 * handles. LTTng carries an EventSource's event inside one of the runtime's, with its fields as text and no activity
 * id. */
#include <inttypes.h>
#include <stdio.h>

#include "base/lines.h"
#include "base/number.h"
#include "decode/clr/events.h"
#include "decode/pass/pass.h"
#include "decode/payload/payload.h"

#define HOSTING "Microsoft.AspNetCore.Hosting"
#define HTTP "System.Net.Http"
#define METRICS "System.Diagnostics.Metrics"
#define TASKS "System.Threading.Tasks.TplEventSource"

enum { NOT_TAKEN = UINT8_MAX };

/* What the events that set a thread's activity id have said. */
typedef struct {
    Str id, id_before;
    bool is_new; /* no event has been taken since */
} ThreadActivity;

typedef struct {
    Pass *pass;
    Payload payload;
    Bytes fields; /* of a wrapped event, in place of `payload`; else its `at` is NULL */
    VEC(ThreadActivity) threads;
    bool has_source;    /* one of the three has been offered */
    VEC(bool) has_rows; /* by process */
} Reader;

typedef struct {
    Reader *reader;
    uint8_t kind;
} EventReader;

static bool source_has_activities(const char *provider) {
    return strcmp(provider, HOSTING) != 0 && strcmp(provider, TASKS) != 0 && strcmp(provider, METRICS) != 0;
}

static uint8_t kind_of(const char *provider, int64_t id) {
    static const struct {
        const char *provider;
        int id;
        AsyncEventKind kind;
    } known[] = {{HOSTING, 3, ASYNC_REQUEST_START},
                 {HOSTING, 4, ASYNC_REQUEST_STOP},
                 {HOSTING, 5, ASYNC_FAILURE},
                 {HOSTING, 6, ASYNC_SERVER_READY},
                 {HTTP, 1, ASYNC_CALL_START},
                 {HTTP, 2, ASYNC_CALL_STOP},
                 {HTTP, 3, ASYNC_FAILURE},
                 {TASKS, 7, ASYNC_TASK_QUEUED},
                 {TASKS, 8, ASYNC_TASK_START},
                 {TASKS, 9, ASYNC_CONTINUATION_END},
                 {TASKS, 10, ASYNC_AWAIT_BEGIN},
                 {TASKS, 11, ASYNC_WAIT_END},
                 {TASKS, 13, ASYNC_CONTINUATION_END},
                 {METRICS, 6, ASYNC_ROUTE}};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].id == id && strcmp(known[i].provider, provider) == 0) return (uint8_t)known[i].kind;
    return NOT_TAKEN;
}

/* The fields look like JSON, but are `{\"path\":\"/a\", \"port\":80}`, and only text is quoted. */
static Bytes wrapped_field(const Reader *reader, const char *name) {
    char key[64];
    snprintf(key, sizeof key, "\\\"%s\\\":", name);
    const uint8_t *found = bytes_find(reader->fields, key), *end = reader->fields.at + reader->fields.size;
    if (!found) return bytes_of("");
    Bytes rest = bytes_between(found + strlen(key), end);
    bool is_quoted = bytes_skip(&rest, "\\\"");
    const uint8_t *next = bytes_find(rest, is_quoted ? "\\\", \\\"" : ", ");
    if (!next) bytes_cut_suffix(&rest, is_quoted ? "\\\"}" : "}");
    return next ? bytes_between(rest.at, next) : rest;
}

static Bytes text_field(Reader *reader, const char *name) {
    if (reader->fields.at) return wrapped_field(reader, name);
    Value field = payload_value(&reader->payload, name);
    return bytes_of(field.kind == VALUE_TEXT ? field.text : "");
}

/* NONE if there is none. */
static uint32_t number_field(Reader *reader, const char *name) {
    Value field = reader->fields.at ? value_int(parse_scaled(wrapped_field(reader, name), 0))
                                    : payload_value(&reader->payload, name);
    return field.kind == VALUE_INT ? (uint32_t)field.integer : NONE;
}

static Str text_intern(Trace *trace, Bytes text) { return text.size ? strings_add(&trace->strings, text) : STR_NULL; }

static Str path_field(Reader *reader, const char *name) {
    Bytes whole = text_field(reader, name);
    return text_intern(reader->pass->trace, bytes_split(&whole, '?'));
}

/* Without constraints, as in `{id:int}`, so that it reads as a route that was guessed. */
static Str template_intern(Pass *pass, Bytes template) {
    Text text = {.arena = arena_new(pass->arena)};
    bool is_constraint = false;
    for (int depth = 0; template.size > 0; template = bytes_after(template, 1)) {
        char byte = (char)*template.at;
        depth += (byte == '{') - (byte == '}');
        is_constraint = depth > 0 && (is_constraint || byte == ':');
        if (!is_constraint || (byte == '?' && template.size > 1 && template.at[1] == '}')) text_add_char(&text, byte);
    }
    Str interned = text_intern(pass->trace, text_bytes(&text));
    arena_free(text.arena);
    return interned;
}

/* The tags are `NAME=VALUE` with commas between. A template's own commas lie within its braces. */
static Str template_field(Reader *reader) {
    Bytes tags = text_field(reader, "tags");
    const uint8_t *found = bytes_find(tags, "http.route=");
    if (!found) return STR_NULL;
    Bytes route = bytes_between(found + strlen("http.route="), tags.at + tags.size);
    size_t size = 0;
    for (int depth = 0; size < route.size && (depth > 0 || route.at[size] != ','); size++)
        depth += (route.at[size] == '{') - (route.at[size] == '}');
    return template_intern(reader->pass, (Bytes){route.at, size});
}

static uint32_t row_add(Trace *trace, const Event *event, AsyncEventKind kind) {
    AsyncEventTable *rows = &trace->async_event;
    uint32_t row = async_event_add(rows);
    rows->ts[row] = event->ts;
    rows->utid[row] = event->utid;
    rows->kind[row] = (uint8_t)kind;
    rows->stack_id[row] = event->stack;
    if (event->context == NONE) return row;
    rows->activity[row] = trace->event_context.activity_id[event->context];
    rows->related_activity[row] = trace->event_context.related_activity_id[event->context];
    return row;
}

static void call_fill(Reader *reader, uint32_t row) {
    Trace *trace = reader->pass->trace;
    Arena *scratch = arena_new(reader->pass->arena);
    Bytes host = text_field(reader, "host");
    const char *name = arena_copy(scratch, host);
    uint32_t port = number_field(reader, "port");
    trace->async_event.host[row] =
        trace_intern(trace, port == NONE ? name : text_format(scratch, "%s:%" PRIu32, name, port));
    trace->async_event.path[row] = path_field(reader, "pathAndQuery");
    trace->async_event.method[row] = text_intern(trace, text_field(reader, "method"));
    arena_free(scratch);
}

static void event_take(Reader *reader, const Event *event, AsyncEventKind kind) {
    enum { BLOCKS = 1, LAST_STATUS = 999 };
    Trace *trace = reader->pass->trace;
    AsyncEventTable *rows = &trace->async_event;
    if (event->utid == NONE) return;
    bool *has_rows = VEC_AT(reader->pass->arena, &reader->has_rows, trace->thread.upid[event->utid]);
    if (!*has_rows && kind != ASYNC_ROUTE) row_add(trace, event, ASYNC_RECORDING_START), *has_rows = true;
    if (kind == ASYNC_AWAIT_BEGIN && number_field(reader, "Behavior") == BLOCKS) kind = ASYNC_BLOCK_BEGIN;
    uint32_t row = row_add(trace, event, kind), status;
    if (kind >= ASYNC_AWAIT_BEGIN && kind <= ASYNC_TASK_START) rows->task[row] = number_field(reader, "TaskID");
    if (kind == ASYNC_AWAIT_BEGIN) rows->continuation[row] = number_field(reader, "ContinueWithTaskID");
    if (kind == ASYNC_CALL_START) call_fill(reader, row);
    if (kind == ASYNC_CALL_STOP && (status = number_field(reader, "statusCode")) <= LAST_STATUS)
        rows->status[row] = (uint16_t)status;
    if (kind == ASYNC_ROUTE) rows->path[row] = template_field(reader);
    if (kind != ASYNC_REQUEST_START) return;
    rows->method[row] = text_intern(trace, text_field(reader, "method"));
    rows->path[row] = path_field(reader, "path");
}

static void on_event(void *state, const Event *event) {
    const EventReader *self = state;
    Reader *reader = self->reader;
    bool is_activity = self->kind == ASYNC_ACTIVITY_START || self->kind == ASYNC_ACTIVITY_STOP;
    if (is_activity && (!reader->has_source || event->context == NONE)) return;
    if (!is_activity) payload_read(&reader->payload, reader->pass->trace, event->type, event_payload(event));
    event_take(reader, event, self->kind);
}

/* A Start has just made its id the thread's, and a Stop has just given the thread the one from before. */
static void activity_give(Reader *reader, ThreadActivity *thread, AsyncEventKind kind) {
    AsyncEventTable *rows = &reader->pass->trace->async_event;
    uint32_t row = rows->table.count - 1;
    bool stops = kind == ASYNC_REQUEST_STOP || kind == ASYNC_CALL_STOP || kind == ASYNC_ACTIVITY_STOP;
    rows->activity[row] = stops && thread->is_new ? thread->id_before : thread->id;
    rows->related_activity[row] = thread->id_before;
    thread->is_new = false;
}

static void on_wrapped_event(void *state, const Event *event) {
    enum { SET_ACTIVITY_ID = 25 };
    Reader *reader = state;
    if (event->utid == NONE) return;
    ThreadActivity *thread = VEC_AT(reader->pass->arena, &reader->threads, event->utid);
    payload_read(&reader->payload, reader->pass->trace, event->type, event_payload(event));
    uint32_t id = number_field(reader, "EventID");
    const char *source = (const char *)text_field(reader, "EventSourceName").at,
               *name = (const char *)text_field(reader, "EventName").at;
    uint8_t kind = kind_of(source, id);
    if (kind == NOT_TAKEN && thread->is_new && source_has_activities(source))
        kind = text_ends_with(name, "Start")  ? ASYNC_ACTIVITY_START
               : text_ends_with(name, "Stop") ? ASYNC_ACTIVITY_STOP
                                              : NOT_TAKEN;
    reader->fields = text_field(reader, "Payload");
    if (id == SET_ACTIVITY_ID && strcmp(source, TASKS) == 0)
        *thread = (ThreadActivity){text_intern(reader->pass->trace, text_field(reader, "NewId")), thread->id, true};
    if (kind != NOT_TAKEN) event_take(reader, event, kind), activity_give(reader, thread, kind);
    reader->fields = (Bytes){0};
}

static void type_offer(void *state, uint32_t type) {
    Reader *reader = state;
    const Trace *trace = reader->pass->trace;
    const char *provider = trace_text(trace, trace->event_type.provider[type]),
               *name = trace_text(trace, trace->event_type.name[type]);
    uint32_t opcode = trace->event_type.opcode[type];
    uint8_t kind = kind_of(provider, trace->event_type.event_id[type]);
    reader->has_source |= kind != NOT_TAKEN && kind != ASYNC_ROUTE;
    if (clr_is_provider(provider)) {
        if (strcmp(name, "EventSource") == 0) pass_subscribe(reader->pass, type, on_wrapped_event, reader);
        kind = strcmp(name, "WaitHandleWaitStart") == 0  ? ASYNC_HANDLE_BEGIN
               : strcmp(name, "WaitHandleWaitStop") == 0 ? ASYNC_HANDLE_END
                                                         : NOT_TAKEN;
    } else if (kind == NOT_TAKEN && (opcode == OPCODE_START || opcode == OPCODE_STOP) &&
               source_has_activities(provider)) {
        kind = opcode == OPCODE_START ? ASYNC_ACTIVITY_START : ASYNC_ACTIVITY_STOP;
    }
    if (kind == NOT_TAKEN) return;
    EventReader *self = ARENA_NEW(reader->pass->arena, EventReader);
    *self = (EventReader){reader, kind};
    pass_subscribe(reader->pass, type, on_event, self);
}

void async_events_listen(Pass *pass) {
    if (!(pass->parts & PART(CONTENTION))) return;
    Reader *reader = ARENA_NEW(pass->arena, Reader);
    reader->pass = pass;
    payload_init(&reader->payload, pass->arena);
    pass_listen(pass, (Listener){reader, type_offer});
}
