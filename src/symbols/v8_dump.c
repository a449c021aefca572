#include "symbols/v8_dump.h"

#include "base/cursor.h"
#include "base/intern.h"
#include "base/lines.h"
#include "symbols/scripts.h"

typedef struct {
    uint64_t address;
    uint64_t place; /* the line in its upper half, and the column in the lower */
    uint32_t file;
} SourcePosition;

typedef struct {
    uint64_t start, end; /* places */
    Bytes name;
} Extent;

typedef struct {
    V8Name name;
    uint32_t file;
    VEC(SourcePosition) positions;
} OptimisedCode;

typedef VEC(Extent) ExtentVec;

struct V8Dump {
    Arena *arena;
    Interner files;
    VEC(ExtentVec) extents; /* by file */
    VEC(OptimisedCode) codes;
    CodeRangeList ranges; /* whose tags lead to those, or are NONE */
};

/* Node 20 may write other bytes, of the same length, in place of the script's name. */
static uint32_t file_take(V8Dump *dump, Cursor *in, Bytes own) {
    Cursor ahead = *in;
    Bytes file = cursor_utf8z(&ahead);
    bool is_name = bytes_start_with(file, bytes_of("/")) || bytes_start_with(file, bytes_of("file:")) ||
                   bytes_start_with(file, bytes_of("node:"));
    cursor_skip(in, (is_name ? file : own).size + 1);
    return intern_add(&dump->files, is_name ? file : own);
}

/* `positions` is the body of the record that came before the code's own. Its addresses allow for an ELF header. */
static void code_take(V8Dump *dump, int64_t ns, Cursor in, Cursor positions) {
    enum { IDS_BYTES = 16, ELF_HEADER_BYTES = 64 };
    cursor_skip(&in, IDS_BYTES);
    uint64_t start = cursor_u64(&in), size = cursor_u64(&in);
    cursor_u64(&in);
    OptimisedCode code = {0};
    if (!v8_name_split(cursor_utf8z(&in), &code.name) || in.failed || size > ~start) return;
    code.file = intern_add(&dump->files, code.name.file);
    Extent extent = {pair_key(code.name.line, code.name.column), .name = code.name.function};
    for (uint64_t count = cursor_u64(&positions) == start ? cursor_u64(&positions) : 0; count > 0; count--) {
        SourcePosition position = {cursor_u64(&positions) - ELF_HEADER_BYTES};
        uint32_t line = cursor_u32(&positions);
        position.place = pair_key(line, cursor_u32(&positions));
        position.file = file_take(dump, &positions, code.name.file);
        if (positions.failed || position.address - start > size) break;
        extent.end = MAX(extent.end, position.place);
        if (code.name.is_optimised) *VEC_ADD(dump->arena, &code.positions) = position;
    }
    ExtentVec *extents = VEC_AT(dump->arena, &dump->extents, code.file);
    if (!code.name.is_optimised && extent.end) *VEC_ADD(dump->arena, extents) = extent;
    range_list_add(
        dump->arena, &dump->ranges,
        (CodeRange){start, start + size, ns, .tag = code.positions.count ? (uint32_t)dump->codes.count : NONE});
    if (code.positions.count) *VEC_ADD(dump->arena, &dump->codes) = code;
}

V8Dump *v8_dump_read(Arena *arena, Bytes file) {
    enum { MAGIC = 0x4a695444, LEAST_HEADER_BYTES = 12, RECORD_HEADER_BYTES = 16, CODE = 0, POSITIONS = 2 };
    V8Dump *dump = ARENA_NEW(arena, V8Dump);
    *dump = (V8Dump){arena, {arena}};
    Cursor in = cursor_of(file), positions = {0};
    if (cursor_u32(&in) != MAGIC) cursor_fail(&in);
    cursor_u32(&in);
    cursor_skip(&in, (size_t)cursor_u32(&in) - LEAST_HEADER_BYTES);
    while (in.left > 0 && !in.failed) {
        uint32_t kind = cursor_u32(&in), size = cursor_u32(&in);
        int64_t ns = (int64_t)(cursor_u64(&in) % TS_LIMIT);
        Cursor body = cursor_take(&in, (size_t)size - RECORD_HEADER_BYTES);
        if (kind == CODE) code_take(dump, ns, body, positions);
        if (kind == POSITIONS) positions = body;
    }
    range_list_finish(arena, &dump->ranges);
    return dump;
}

/* The innermost function that holds a position, or NULL. */
static const Extent *extent_find(const V8Dump *dump, SourcePosition position) {
    const Extent *best = NULL;
    if (position.file >= dump->extents.count) return NULL;
    VEC_EACH(const Extent, extent, dump->extents.at[position.file]) {
        if (extent->start <= position.place && position.place <= extent->end && (!best || extent->start > best->start))
            best = extent;
    }
    return best;
}

static SourceFrame frame_of(const V8Dump *dump, Bytes function, uint32_t file, uint32_t line) {
    Bytes path = dump->files.items.at[file];
    bytes_skip(&path, "file://");
    return (SourceFrame){.function = function, .file = arena_copy(dump->arena, path), .line = line};
}

void v8_dump_frames(const V8Dump *dump, int64_t ns, uint64_t address, SourceFrameVec *frames) {
    const CodeRange *range = range_list_find(&dump->ranges, 0, ns, address, &(bool){false});
    if (!range || range->tag == NONE) return;
    const OptimisedCode *code = &dump->codes.at[range->tag];
    SourcePosition position = code->positions.at[0];
    VEC_EACH(const SourcePosition, next, code->positions) position = next->address <= address ? *next : position;
    const Extent *extent = extent_find(dump, position);
    uint64_t own_start = pair_key(code->name.line, code->name.column);
    bool may_be_own = position.file == code->file && position.place >= own_start,
         is_inlined = extent && (!may_be_own || extent->start > own_start);
    uint32_t line = (uint32_t)(position.place >> 32);
    if (is_inlined) *VEC_ADD(dump->arena, frames) = frame_of(dump, extent->name, position.file, line);
    if (is_inlined || may_be_own)
        *VEC_ADD(dump->arena, frames) = frame_of(dump, (Bytes){0}, code->file, is_inlined ? code->name.line : line);
}
