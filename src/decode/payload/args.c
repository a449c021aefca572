#include "decode/payload/args.h"

static void args_read(Payload *payload, const Trace *trace, uint32_t set) {
    uint32_t type = trace->arg_set.type[set];
    payload_read_stored(payload, trace, type, trace->arg_set.payload[set]);
}

void args_prefetch(const Trace *trace, uint32_t arg_set) {
    if (arg_set == NONE || trace->event_type.bit_layout[trace->arg_set.type[arg_set]] != NONE) return;
    Bytes payload = payload_at(trace, trace->arg_set.type[arg_set], trace->arg_set.payload[arg_set]);
    __builtin_prefetch(payload.at);
    __builtin_prefetch(payload.at + MIN(payload.size, 64));
}

Value args_value(Payload *payload, const Trace *trace, uint32_t arg_set, const char *key) {
    const char *bare = text_starts_with(key, "args.") || text_starts_with(key, "debug.") ? strchr(key, '.') + 1 : key;
    for (; arg_set != NONE; arg_set = trace->arg_set.earlier[arg_set]) {
        args_read(payload, trace, arg_set);
        if (payload_find(payload, bare)) return payload_value(payload, bare);
        if (payload_find(payload, key)) return payload_value(payload, key);
    }
    return value_null();
}

/* The names that have been met. Most sets have so few that a list is quickest. */
typedef struct {
    const char *few[12];
    size_t count;
    Interner more;
} SeenNames;

static bool name_is_new(SeenNames *seen, Arena *arena, const char *name) {
    for (size_t i = 0; i < seen->count; i++)
        if (*seen->few[i] == *name && strcmp(seen->few[i], name) == 0) return false;
    if (seen->count < COUNT_OF(seen->few)) return seen->few[seen->count++] = name, true;
    if (!seen->more.arena) seen->more.arena = arena_new(arena);
    size_t known = seen->more.items.count;
    return intern_add(&seen->more, bytes_of(name)) == known;
}

void args_each(Payload *payload, const Trace *trace, uint32_t arg_set,
               void (*visit)(void *self, const PayloadItem *item), void *self) {
    SeenNames seen = {0};
    for (; arg_set != NONE; arg_set = trace->arg_set.earlier[arg_set]) {
        args_read(payload, trace, arg_set);
        const PayloadItem *all = payload->items.at;
        for (const PayloadItem *item = all + 1; item < all + all->span; item += item->span)
            if (name_is_new(&seen, payload->arena, item->name)) visit(self, item);
    }
    arena_free(seen.more.arena);
}

static void member_write(void *json, const PayloadItem *item) {
    if (((Text *)json)->size > 1) text_add_char(json, ',');
    text_add_json(json, bytes_of(item->name));
    text_add_char(json, ':');
    payload_write_json(item, json);
}

Value args_json(Payload *payload, const Trace *trace, uint32_t arg_set) {
    if (arg_set == NONE) return value_null();
    Text json = {.arena = payload->arena};
    text_add_char(&json, '{');
    args_each(payload, trace, arg_set, member_write, &json);
    text_add_char(&json, '}');
    return (Value){VALUE_JSON, (uint32_t)json.size, .text = text_string(&json)};
}
