/* Numbers that events use, and the blocks of format 6 that define threads and labels. */
#include "base/sort.h"
#include "import/nettrace/file.h"

void file_define(File *file, Definitions *definitions, uint64_t id, uint32_t value) {
    *VEC_ADD(file->pass->arena, definitions) = (Definition){id, (uint32_t)file->blocks.count, value};
}

/* By id, compared as signed, and then as they came. */
void definitions_finish(Arena *scratch, Definitions *definitions) {
    if (definitions->count == 0) return;
    uint32_t count = (uint32_t)definitions->count, *order = arena_resize(scratch, NULL, count, sizeof *order);
    Definition *sorted = arena_resize(scratch, NULL, count, sizeof *sorted);
    sort_order(scratch, (SortKeys){(const int64_t *)&definitions->at->id, sizeof(Definition), count}, order);
    for (uint32_t i = 0; i < count; i++) sorted[i] = definitions->at[order[i]];
    arena_release(scratch, order);
    arena_release(scratch, definitions->at);
    *definitions = (Definitions){sorted, count, count};
}

uint32_t definitions_find(const Definitions *definitions, uint64_t id, uint32_t block) {
    size_t after = 0;
    for (size_t high = definitions->count; after < high;) {
        size_t middle = after + (high - after) / 2;
        const Definition *definition = &definitions->at[middle];
        if ((int64_t)definition->id < (int64_t)id || (definition->id == id && definition->first_block <= block))
            after = middle + 1;
        else
            high = middle;
    }
    return after > 0 && definitions->at[after - 1].id == id ? definitions->at[after - 1].value : NONE;
}

bool file_read_threads(File *file, Bytes block) {
    enum { NAME = 1, PID, TID, KEY_VALUE };
    Cursor c = cursor_of(block);
    while (c.left > 0) {
        Cursor row = cursor_take(&c, cursor_u16(&c));
        uint64_t index = cursor_varuint(&row);
        ThreadInfo thread = {.pid = file->pid, .tid = NULL_INT};
        for (uint8_t kind; row.left > 0 && (kind = cursor_u8(&row)) >= NAME && kind <= KEY_VALUE;) {
            if (kind == NAME) thread.name = strings_add(&file->pass->trace->strings, cursor_string(&row));
            if (kind == PID) thread.pid = (int64_t)cursor_varuint(&row);
            if (kind == TID) thread.tid = (int64_t)cursor_varuint(&row);
            for (int part = 0; kind == KEY_VALUE && part < 2; part++) cursor_string(&row);
        }
        if (row.failed) return false;
        file_define(file, &file->thread_ids, index, (uint32_t)file->threads.count);
        *VEC_ADD(file->pass->arena, &file->threads) = thread;
    }
    return true;
}

static void json_add_key(Text *object, Bytes key) {
    text_add_char(object, object->size ? ',' : '{');
    text_add_json(object, key);
    text_add_char(object, ':');
}

static void json_add_id(Text *object, const char *key, Bytes id) {
    json_add_key(object, bytes_of(key));
    text_add_char(object, '"');
    text_add_hex(object, id);
    text_add_char(object, '"');
}

static void read_label(Cursor *c, unsigned kind, Labels *labels, Text *others) {
    enum { ACTIVITY = 1, RELATED, TRACE_ID, SPAN_ID, TEXT, NUMBER, OPCODE, KEYWORDS, LEVEL, VERSION };
    switch (kind) {
    case ACTIVITY: labels->activity_id = cursor_bytes(c, 16).at; break;
    case RELATED: labels->related_id = cursor_bytes(c, 16).at; break;
    case TRACE_ID: json_add_id(others, "trace_id", cursor_bytes(c, 16)); break;
    case SPAN_ID: {
        uint64_t big_endian = __builtin_bswap64(cursor_u64(c));
        json_add_id(others, "span_id", (Bytes){(const uint8_t *)&big_endian, sizeof big_endian});
        break;
    }
    case TEXT:
        json_add_key(others, cursor_string(c));
        text_add_json(others, cursor_string(c));
        break;
    case NUMBER:
        json_add_key(others, cursor_string(c));
        text_add_int(others, cursor_varint(c));
        break;
    case OPCODE: labels->opcode = cursor_u8(c); break;
    case VERSION: labels->version = cursor_u8(c); break;
    case KEYWORDS: cursor_skip(c, 8); break;
    case LEVEL: cursor_skip(c, 1); break;
    default: cursor_fail(c); break; /* a label has no size to skip by */
    }
}

bool file_read_labels(File *file, Bytes block) {
    enum { LAST = 0x80 };
    Cursor c = cursor_of(block);
    Text others = {.arena = file->pass->arena};
    for (uint32_t id = cursor_u32(&c), left = cursor_u32(&c); left > 0; left--, id++) {
        Labels labels = {.opcode = NONE, .version = NONE};
        others.size = 0;
        for (unsigned kind = 0; !(kind & LAST) && !c.failed;) {
            kind = cursor_u8(&c);
            read_label(&c, kind & ~(unsigned)LAST, &labels, &others);
        }
        if (c.failed) break;
        if (others.size > 0 && pass_wants_contexts(file->pass)) {
            text_add_char(&others, '}');
            labels.others = strings_add(&file->pass->trace->strings, text_bytes(&others));
        }
        file->labels_override |= labels.opcode != NONE || labels.version != NONE;
        file_define(file, &file->label_ids, id, (uint32_t)file->labels.count);
        *VEC_ADD(file->pass->arena, &file->labels) = labels;
    }
    arena_release(others.arena, others.at);
    return !c.failed;
}
