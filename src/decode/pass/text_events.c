#include "decode/pass/text_events.h"

void text_events_add(TextEvents *printed, KernelEvent in, Bytes provider, Bytes name, Bytes text, uint32_t stack) {
    Pass *pass = printed->kernel->pass;
    Trace *trace = pass->trace;
    EventTypeKey key = event_type_unknown(pass->source);
    key.provider = provider.size ? strings_add(&trace->strings, provider) : STR_NULL;
    key.name = strings_add(&trace->strings, name);
    uint32_t *type = map_at(&printed->types, key.provider, key.name);
    if (*type == NONE) {
        key.layout = events_add_layout(trace, (Layout){&(Field){.span = 1, .kind = FIELD_WORDS}, 1});
        *type = pass_add_type(pass, &key);
    }
    trace->event_type.count[*type] += (pass->parts & PART(BASE)) != 0;
    span_cover(&printed->kernel->seen, in.ts);
    if (pass_wants_type(pass, *type) || (pass->parts & PART(BASE)))
        *VEC_ADD(pass->arena, &printed->events) = (Event){
            in.ts, text.at, (uint32_t)MIN(text.size, PAYLOAD_MOST_BYTES), *type, (uint32_t)in.tid, NONE, stack, in.cpu};
}

void text_events_deliver(TextEvents *printed) {
    Pass *pass = printed->kernel->pass;
    kernel_resolve_tasks(printed->kernel);
    sort_records(pass->arena, printed->events.at, printed->events.count, sizeof(Event));
    for (size_t i = 0; i < printed->events.count; i++) {
        Event *event = &printed->events.at[i];
        event->utid = kernel_thread(printed->kernel, (int32_t)event->utid, event->ts);
    }
    pass_deliver(pass, printed->events.at, printed->events.count);
    arena_release(pass->arena, printed->events.at);
}
