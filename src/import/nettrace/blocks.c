/* Finds the blocks of a file, reading of each only what later blocks depend on. Every whole block is kept. */
#include <stdio.h>

#include "base/pipeline.h"
#include "import/nettrace/row.h"
#include "os/memory.h"
#include "os/search.h"

enum { STRETCH_BYTES = 4 << 20 };

typedef enum { FRAME_BLOCK, FRAME_END, FRAME_ANOTHER, FRAME_CUT, FRAME_DAMAGED } Framing;

static size_t offset_of(const File *file, const uint8_t *at) { return (size_t)(at - file->bytes.at); }

void file_note_damage(File *file, const uint8_t *at) {
    pass_note_damage(file->pass, file->pass->source, (int64_t)offset_of(file, at));
}

static BlockKind kind_named(Bytes name) {
    if (bytes_equal(name, bytes_of("EventBlock"))) return BLOCK_EVENTS;
    if (bytes_equal(name, bytes_of("StackBlock"))) return BLOCK_STACKS;
    if (bytes_equal(name, bytes_of("SPBlock"))) return BLOCK_SEQUENCE_POINT;
    return bytes_equal(name, bytes_of("MetadataBlock")) ? BLOCK_METADATA : BLOCK_UNKNOWN;
}

static Framing next_object(const File *file, Cursor *c, Block *block) {
    /* Only padding may follow the end tag: a stray 1 in a damaged file is not the end. */
    if (c->left > 0 && *c->at == TAG_NULL && (c->left == 1 || c->at[c->left - 1] != TAG_NULL) && c->left < 4096)
        return FRAME_END;
    if (bytes_start_with(cursor_rest(c), bytes_of("\1Nettrace"))) return FRAME_ANOTHER;
    ObjectType type;
    if (!object_read_type(c, &type)) return c->failed ? FRAME_CUT : FRAME_DAMAGED;
    uint32_t size = cursor_u32(c);
    cursor_skip(c, (0 - offset_of(file, c->at)) & 3);
    *block = (Block){kind_named(type.name), cursor_bytes(c, size)};
    if (c->failed) return FRAME_CUT;
    return c->left == 0 || cursor_u8(c) == TAG_END ? FRAME_BLOCK : FRAME_DAMAGED;
}

static Framing next_block(Cursor *c, Block *block) {
    uint32_t size_and_kind = cursor_u32(c);
    *block = (Block){(BlockKind)MIN(size_and_kind >> 24, BLOCK_UNKNOWN), cursor_bytes(c, size_and_kind & 0xffffff)};
    if (c->failed) return FRAME_CUT;
    /* Zeros with more after them are a hole that a crash left, not the end block. */
    return block->kind != BLOCK_END ? FRAME_BLOCK : c->left == 0 ? FRAME_END : FRAME_DAMAGED;
}

/* Objects can be found again after damage, by their opening tags. False if none follows. */
static bool find_object_after(const File *file, const uint8_t *start, Cursor *c) {
    uint8_t tag = file->version == 3 ? TAG_BEGIN : TAG_BEGIN_PRIVATE;
    const uint8_t opening[] = {tag, tag, TAG_NULL}, *end = file->bytes.at + file->bytes.size;
    for (const uint8_t *at = start; end - at > 1;) {
        if (!(at = os_memmem(at + 1, (size_t)(end - at - 1), opening, sizeof opening))) break;
        Cursor probe = *c = cursor_of((Bytes){at, (size_t)(end - at)});
        ObjectType type;
        if (object_read_type(&probe, &type) && kind_named(type.name) != BLOCK_UNKNOWN) return true;
    }
    return false;
}

/* Format 3 has no metadata blocks: those records lie among the events. */
static void read_inline_metadata(File *file, Bytes block) {
    Row row = {0};
    for (Cursor c = cursor_of(block); c.left > 0;) {
        row_read_plain(file, &c, &row);
        if (!c.failed && row.type_id == 0 && !file_read_metadata_record(file, (Bytes){row.payload, row.size}))
            file_note_damage(file, row.payload);
    }
}

static void take_block(File *file, Block block) {
    bool valid = true;
    switch (block.kind) {
    case BLOCK_METADATA: valid = file_read_metadata(file, block.body); break;
    case BLOCK_THREADS: valid = file_read_threads(file, block.body); break;
    case BLOCK_LABELS: valid = file_read_labels(file, block.body); break;
    case BLOCK_EVENTS:
        if (file->version == 3)
            read_inline_metadata(file, block.body);
        else if (block.body.size >= 12)
            block.least_ticks = load_u64(block.body.at + 4);
        __attribute__((fallthrough));
    case BLOCK_STACKS:
    case BLOCK_SEQUENCE_POINT:
    case BLOCK_REMOVED_THREADS: *VEC_ADD(file->pass->arena, &file->blocks) = block; break;
    default: pass_note(file->pass, HEALTH_SKIPPED_BLOCK, 1, NULL); break;
    }
    if (!valid) file_note_damage(file, block.body.at);
}

static void note_cut(File *file, size_t whole_bytes) {
    Pass *pass = file->pass;
    size_t rest = file->bytes.size - whole_bytes;
    const char *detail = rest == 0 ? "it has no end mark"
                                   : text_format(pass->arena, "its last %s %s not a whole block",
                                                 label_bytes((int64_t)rest).text, rest == 1 ? "is" : "are");
    pass_note(pass, HEALTH_TRUNCATED, 1, detail);
}

/* False after the last block. */
static bool block_index(File *file, Cursor *c) {
    const uint8_t *start = c->at;
    Block block;
    Framing framing = file->version >= 6 ? next_block(c, &block) : next_object(file, c, &block);
    if (framing == FRAME_ANOTHER)
        pass_note(file->pass, HEALTH_DAMAGED, 1,
                  text_format(file->pass->arena, "a second trace starts at byte %s; give each as a file of its own",
                              label_count((int64_t)offset_of(file, start) + 1).text));
    if (framing == FRAME_END || framing == FRAME_ANOTHER) return false;
    if (framing == FRAME_BLOCK) {
        take_block(file, block);
    } else if (file->version < 6 && find_object_after(file, start, c)) {
        file_note_damage(file, start);
    } else {
        note_cut(file, offset_of(file, start));
        return false;
    }
    return true;
}

/* Hopping over the blocks is mostly mapping pages and dropping them again, which all cores can share. */
typedef struct {
    File *file;
    Cursor c;
    bool is_over;
} BlockScan;

static void stretch_map(const void *context, Worker *worker, size_t unit) {
    const File *file = ((const BlockScan *)context)->file;
    size_t start = unit * STRETCH_BYTES, *last_end = worker->state;
    if (*last_end) blob_release(file->pass->blob, *last_end - STRETCH_BYTES, *last_end);
    os_prefault(file->bytes.at + start, MIN(file->bytes.size - start, STRETCH_BYTES), false);
    *last_end = start + STRETCH_BYTES;
}

static void stretch_index(void *context, Worker *worker, size_t unit) {
    (void)worker;
    BlockScan *scan = context;
    while (!scan->is_over && offset_of(scan->file, scan->c.at) / STRETCH_BYTES <= unit)
        scan->is_over = !block_index(scan->file, &scan->c);
}

void file_index(File *file, Cursor c) {
    pipeline_run(file->pass->arena, &(Pipeline){file->bytes.size / STRETCH_BYTES + 1, file->pass->options->jobs,
                                                sizeof(size_t), &(BlockScan){file, c}, stretch_map, stretch_index});
    pass_release(file->pass);
    definitions_finish(file->pass->arena, &file->type_ids);
    definitions_finish(file->pass->arena, &file->thread_ids);
    definitions_finish(file->pass->arena, &file->label_ids);
}
