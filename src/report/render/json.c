#include "report/render/json.h"

#include "analysis/value_text.h"

const char *json_unique_name(Interner *taken, const char *name) {
    const char *unique = name;
    for (unsigned number = 2; intern_find(taken, bytes_of(unique)) != NONE; number++)
        unique = text_format(taken->arena, "%s_%u", name, number);
    uint32_t id = intern_add(taken, bytes_of(unique));
    return (const char *)taken->items.at[id].at;
}

/* `,"name":` */
static Bytes json_key(Arena *arena, Interner *taken, const char *name) {
    Text key = {.arena = arena};
    text_add(&key, taken->items.count == 0 ? "" : ", ");
    const char *unique = json_unique_name(taken, name);
    text_add_json(&key, bytes_of(unique));
    text_add(&key, ": ");
    return text_bytes(&key);
}

const Bytes *json_begin_table(Text *text, Arena *arena, const char *name, const ResultColumn *columns, size_t count,
                              bool is_first) {
    text_addf(text, "%s\n  \"%s\": [", is_first ? "{" : ",", name);
    Interner taken = {.arena = arena};
    Bytes *keys = ARENA_ARRAY(arena, Bytes, count);
    for (size_t i = 0; i < count; i++) keys[i] = json_key(arena, &taken, columns[i].name);
    return keys;
}

void json_add_row(Text *text, const Bytes *keys, const Value *values, size_t count, bool is_first) {
    text_add(text, is_first ? "\n    {" : ",\n    {");
    for (size_t i = 0; i < count; i++) {
        text_add_bytes(text, keys[i]);
        value_write_json(text, values[i]);
    }
    text_add_char(text, '}');
}

void json_end_table(Text *text, bool has_rows) { text_add(text, has_rows ? "\n  ]" : "]"); }

void json_end_tables(Text *text) { text_add(text, "\n}\n"); }
