#include "import/nettrace/universal.h"

#include "decode/payload/payload.h"
#include "import/nettrace/batch.h"
#include "model/modules.h"
#include "model/samples.h"
#include "model/threads.h"

typedef struct {
    Pass *pass;
    Payload payload;
    Map mapping_owners; /* a mapping's id to its process */
    Str cpu;
} Universal;

static bool type_is(const Trace *trace, uint32_t type, const char *provider, const char *name) {
    return strcmp(trace_text(trace, trace->event_type.provider[type]), provider) == 0 &&
           strcmp(trace_text(trace, trace->event_type.name[type]), name) == 0;
}

unsigned universal_traits(const Trace *trace, uint32_t type) {
    if (type_is(trace, type, "Universal.System", "ProcessCreate")) return TRAIT_PROCESS_BEGIN;
    if (type_is(trace, type, "Universal.System", "ExistingProcess")) return TRAIT_PROCESS_EXISTS;
    return type_is(trace, type, "Universal.System", "ProcessExit") ? TRAIT_PROCESS_END : 0;
}

/* Writers differ in which fields these events have, so each is found by its declared name. */
static uint32_t universal_read(Universal *self, const Event *event) {
    payload_read(&self->payload, self->pass->trace, event->type, event_payload(event));
    return thread_process(self->pass->trace, event->utid);
}

static uint64_t number_field(Universal *self, const char *name, uint64_t otherwise) {
    Value value = payload_value(&self->payload, name);
    return value.kind == VALUE_INT || value.kind == VALUE_UINT ? (uint64_t)value.integer : otherwise;
}

static const char *text_field(Universal *self, const char *name) {
    Value value = payload_value(&self->payload, name);
    return value.kind == VALUE_TEXT && value.size > 0 ? value.text : NULL;
}

static CodeRange range_fields(Universal *self, const Event *event, uint32_t upid) {
    return (CodeRange){.start = number_field(self, "StartAddress", 0),
                       .end = number_field(self, "EndAddress", 0),
                       .ts = event->ts,
                       .upid = upid};
}

static void on_process(void *state, const Event *event) {
    Universal *self = state;
    uint32_t upid = universal_read(self, event);
    const char *name = text_field(self, "Name");
    if (name) self->pass->trace->process.name[upid] = trace_intern(self->pass->trace, name);
}

static void on_mapping(void *state, const Event *event) {
    Universal *self = state;
    Trace *trace = self->pass->trace;
    uint32_t upid = universal_read(self, event);
    uint64_t pid = number_field(self, "ProcessId", UINT64_MAX);
    if (pid != UINT64_MAX) upid = process_at(trace, self->pass->source, (int64_t)pid, event->ts);
    *map_at(&self->mapping_owners, 0, number_field(self, "Id", 0)) = upid;
    const char *path = text_field(self, "FileName");
    CodeRange image = range_fields(self, event, upid);
    if (!path || image.end <= image.start) return;
    image.frame.module = trace_intern(trace, text_file_name(path));
    code_ranges_add_image(&self->pass->code, image, (SymbolFile){0});
    if (self->pass->parts & PART(BASE))
        modules_note(trace, (Module){upid, trace_intern(trace, path), (int64_t)image.start,
                                     (int64_t)(image.end - image.start), event->ts});
}

static void on_symbol(void *state, const Event *event) {
    Universal *self = state;
    uint32_t upid = universal_read(self, event);
    uint32_t owner = map_get(&self->mapping_owners, 0, number_field(self, "MappingId", 0));
    CodeRange function = range_fields(self, event, owner == NONE ? upid : owner);
    function.frame.function = trace_intern(self->pass->trace, text_field(self, "Name"));
    code_ranges_add_function(&self->pass->code, function);
}

static void on_sample(void *state, const Event *event) {
    Universal *self = state;
    universal_read(self, event);
    int64_t weight = (int64_t)MIN(number_field(self, "Value", 1), INT64_MAX);
    samples_add(self->pass->trace, (Sample){event->ts, weight, event->utid, event->stack, self->cpu, event->cpu});
}

static void universal_offer(void *state, uint32_t type) {
    static const struct {
        const char *provider, *name;
        EventHandler *handle;
        Parts parts;
    } handlers[] = {
        {"Universal.System", "ExistingProcess", on_process, PART(BASE)},
        {"Universal.System", "ProcessCreate", on_process, PART(BASE)},
        {"Universal.System", "ProcessMapping", on_mapping, PART(BASE) | PARTS_WITH_STACKS},
        {"Universal.System", "ProcessSymbol", on_symbol, PARTS_WITH_STACKS},
        {"Universal.Events", "cpu", on_sample, PART(SAMPLES)},
    };
    Pass *pass = ((Universal *)state)->pass;
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if ((pass->parts & handlers[i].parts) && type_is(pass->trace, type, handlers[i].provider, handlers[i].name))
            pass_subscribe(pass, type, handlers[i].handle, state);
}

void universal_listen(Pass *pass) {
    Universal *self = ARENA_NEW(pass->arena, Universal);
    *self = (Universal){.pass = pass, .mapping_owners.arena = pass->arena, .cpu = trace_intern(pass->trace, "cpu")};
    payload_init(&self->payload, pass->arena);
    pass_listen(pass, (Listener){self, universal_offer});
}
