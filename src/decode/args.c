#include "decode/args.h"

static void args_read(Payload *payload, const Trace *trace, uint32_t set) {
    uint32_t type = trace->arg_set.type[set];
    payload_read_stored(payload, trace, type, trace->arg_set.payload[set]);
}

Value args_value(Payload *payload, const Trace *trace, uint32_t arg_set, const char *key) {
    static const char prefix[] = "args.";
    if (text_starts_with(key, prefix)) key += sizeof prefix - 1;
    for (; arg_set != NONE; arg_set = trace->arg_set.earlier[arg_set]) {
        args_read(payload, trace, arg_set);
        if (payload_find(payload, key)) return payload_value(payload, key);
    }
    return value_null();
}

Value args_json(Payload *payload, const Trace *trace, uint32_t arg_set) {
    if (arg_set == NONE) return value_null();
    Arena *scratch = arena_new(payload->arena);
    Interner seen = {.arena = scratch};
    Text json = {.arena = scratch};
    text_add_char(&json, '{');
    for (; arg_set != NONE; arg_set = trace->arg_set.earlier[arg_set]) {
        args_read(payload, trace, arg_set);
        const PayloadItem *all = payload->items.at;
        for (const PayloadItem *item = all + 1; item < all + all->span; item += item->span) {
            if (intern_find(&seen, bytes_of(item->name)) != NONE) continue;
            if (intern_add(&seen, bytes_of(item->name)) > 0) text_add_char(&json, ',');
            text_add_json(&json, bytes_of(item->name));
            text_add_char(&json, ':');
            payload_write_json(item, &json);
        }
    }
    text_add_char(&json, '}');
    Value value = {VALUE_JSON, (uint32_t)json.size, .text = arena_copy(payload->arena, text_bytes(&json))};
    arena_free(scratch);
    return value;
}
