#include "symbols/windows/pdb_module.h"

#include "symbols/windows/pe_file.h"

enum {
    S_THUNK32 = 0x1102,
    S_LPROC32 = 0x110f,
    S_GPROC32,
    S_SEPCODE = 0x1132,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID,
    S_INLINESITE = 0x114d,
    S_INLINESITE2 = 0x115d
};
enum { LINES = 0xf2, FILE_CHECKSUMS = 0xf4, INLINEE_LINES = 0xf6 };

/* The code of a function, or a part of it that the optimizer has moved away. */
typedef struct {
    Bytes name;
    uint64_t function_start;
    uint32_t first_record, end_record; /* the offsets of the symbols that lie in the function */
    uint32_t chunk;                    /* 0 for the function's own code; its parts count from 1 */
    uint32_t chunk_count;              /* of its parts so far */
} Procedure;

typedef struct {
    int64_t offset;
    uint32_t file, line; /* the file by its offset in `checksums` */
} LineRow;

struct PdbModule {
    PdbShared *shared;
    Arena *arena;
    Bytes symbols, checksums;
    VEC(Procedure) procedures;
    AddressRanges procedure_ranges;
    VEC(LineRow) lines;
    AddressRanges line_ranges;
    Map inlinee_files, inlinee_lines; /* by id: where its source starts */
    Map source_indexes;               /* by a file's offset in `checksums` */
    VEC(SourceFrame) sources;
};

uint64_t pdb_address(const PdbShared *shared, uint32_t section, uint32_t offset) {
    enum { ADDRESS_AT = 12 };
    if (section - 1 >= shared->sections.size / PE_SECTION_HEADER_BYTES) return UINT64_MAX;
    return (uint64_t)load_u32(shared->sections.at + (size_t)(section - 1) * PE_SECTION_HEADER_BYTES + ADDRESS_AT) +
           offset;
}

static uint64_t address_take(const PdbModule *self, Cursor *in) {
    uint32_t offset = cursor_u32(in);
    return pdb_address(self->shared, cursor_u16(in), offset);
}

static void procedure_add(PdbModule *self, Procedure procedure, uint64_t start, uint32_t size) {
    address_ranges_add(self->arena, &self->procedure_ranges, start, start + size, (uint32_t)self->procedures.count);
    *VEC_ADD(self->arena, &self->procedures) = procedure;
}

/* A part follows the function that it was moved out of. */
static void part_read(PdbModule *self, Cursor in, const Map *by_start) {
    uint32_t size = cursor_u32(&in);
    cursor_skip(&in, 4);
    uint32_t offset = cursor_u32(&in), parent_offset = cursor_u32(&in), section = cursor_u16(&in),
             parent = map_get(by_start, 0, pdb_address(self->shared, cursor_u16(&in), parent_offset));
    if (parent == NONE) return;
    Procedure part = self->procedures.at[parent];
    part.chunk = ++self->procedures.at[parent].chunk_count;
    procedure_add(self, part, pdb_address(self->shared, section, offset), size);
}

/* The linker folds functions that have the same code. The first of them stands for all, here and in lines_read(). */
static void procedures_read(PdbModule *self) {
    Map by_start = {self->arena};
    Cursor all = cursor_of(self->symbols);
    cursor_skip(&all, 4);
    while (all.left > 0) {
        Cursor in = cursor_take(&all, cursor_u16(&all));
        unsigned kind = cursor_u16(&in);
        cursor_skip(&in, 4);
        Procedure procedure = {.first_record = (uint32_t)(self->symbols.size - all.left), cursor_u32(&in)};
        uint32_t size = 0;
        if (kind == S_SEPCODE) {
            part_read(self, in, &by_start);
        } else if (kind == S_THUNK32) {
            cursor_skip(&in, 4);
            procedure.function_start = address_take(self, &in);
            size = cursor_u16(&in);
        } else if (kind == S_LPROC32 || kind == S_GPROC32 || kind == S_LPROC32_ID || kind == S_GPROC32_ID) {
            cursor_skip(&in, 4);
            size = cursor_u32(&in);
            cursor_skip(&in, 12);
            procedure.function_start = address_take(self, &in);
        }
        if (size == 0 || !cursor_skip(&in, 1) || map_get(&by_start, 0, procedure.function_start) != NONE) continue;
        procedure.name = cursor_utf8z(&in);
        *map_at(&by_start, 0, procedure.function_start) = (uint32_t)self->procedures.count;
        procedure_add(self, procedure, procedure.function_start, size);
    }
    address_ranges_finish(self->arena, &self->procedure_ranges);
}

/* Each row reaches to the next, which may be in a block of another file. */
static void lines_read(PdbModule *self, Cursor in, Map *starts) {
    enum { BLOCK_HEADER_BYTES = 12, LINE_MASK = 0xffffff };
    uint64_t start = address_take(self, &in);
    cursor_skip(&in, 2);
    uint32_t size = cursor_u32(&in);
    Arena *scratch = starts->arena;
    if (*map_at(starts, 0, start) != NONE) return;
    *map_at(starts, 0, start) = true;
    VEC(LineRow) rows = {0};
    while (in.left > 0) {
        uint32_t file = cursor_u32(&in), count = cursor_u32(&in);
        Cursor block = cursor_take(&in, (size_t)cursor_u32(&in) - BLOCK_HEADER_BYTES);
        for (uint32_t i = 0; i < count && block.left >= 8; i++) {
            LineRow *row = VEC_ADD(scratch, &rows);
            *row = (LineRow){cursor_u32(&block), file};
            row->line = cursor_u32(&block) & LINE_MASK;
        }
    }
    sort_records(scratch, rows.at, rows.count, sizeof *rows.at);
    for (size_t i = 0; i < rows.count && start != UINT64_MAX; i++) {
        address_ranges_add(self->arena, &self->line_ranges, start + (uint64_t)rows.at[i].offset,
                           start + (i + 1 < rows.count ? (uint64_t)rows.at[i + 1].offset : size),
                           (uint32_t)self->lines.count);
        *VEC_ADD(self->arena, &self->lines) = rows.at[i];
    }
    /* Of several rows for one address, the first has that very byte. */
    for (size_t i = rows.count; i-- > 1 && start != UINT64_MAX;) {
        uint64_t address = start + (uint64_t)rows.at[i].offset;
        if (rows.at[i - 1].offset != rows.at[i].offset) continue;
        address_ranges_add(self->arena, &self->line_ranges, address, address + 1, (uint32_t)self->lines.count);
        *VEC_ADD(self->arena, &self->lines) = rows.at[i - 1];
    }
    arena_release(scratch, rows.at);
}

static void inlinee_lines_read(PdbModule *self, Cursor in) {
    bool has_more_files = cursor_u32(&in) == 1;
    while (in.left > 0) {
        uint32_t id = cursor_u32(&in);
        *map_at(&self->inlinee_files, 0, id) = cursor_u32(&in);
        *map_at(&self->inlinee_lines, 0, id) = cursor_u32(&in);
        if (has_more_files) cursor_skip(&in, (size_t)cursor_u32(&in) * 4);
    }
}

PdbModule *pdb_module_read(PdbShared *shared, Bytes symbols, Bytes subsections) {
    Arena *arena = shared->msf.arena, *scratch = arena_new(arena);
    PdbModule *self = ARENA_NEW(arena, PdbModule);
    *self = (PdbModule){shared,
                        arena,
                        symbols,
                        .inlinee_files.arena = arena,
                        .inlinee_lines.arena = arena,
                        .source_indexes.arena = arena};
    Map starts = {scratch};
    procedures_read(self);
    for (Cursor all = cursor_of(subsections); all.left > 0;) {
        uint32_t kind = cursor_u32(&all), size = cursor_u32(&all);
        Cursor in = cursor_take(&all, size);
        cursor_skip(&all, MIN(-size % 4, all.left));
        if (kind == LINES) lines_read(self, in, &starts);
        if (kind == INLINEE_LINES) inlinee_lines_read(self, in);
        if (kind == FILE_CHECKSUMS) self->checksums = cursor_rest(&in);
    }
    address_ranges_finish(arena, &self->line_ranges);
    arena_free(scratch);
    return self;
}

/* Compilers mark code that belongs to no line with one of two numbers. */
static SourceFrame source_of(PdbModule *self, uint32_t file, uint32_t line) {
    static const char *const kinds[] = {NULL, "md5", "sha1", "sha256"};
    uint32_t *index = map_at(&self->source_indexes, 0, file);
    if (*index == NONE) {
        Cursor in = cursor_of(self->checksums), name = cursor_of(self->shared->strings);
        cursor_skip(&in, file);
        cursor_skip(&name, cursor_u32(&in));
        size_t size = cursor_u8(&in), kind = cursor_u8(&in);
        Bytes digest = cursor_bytes(&in, size), path = cursor_utf8z(&name);
        *index = (uint32_t)self->sources.count;
        *VEC_ADD(self->arena, &self->sources) = (SourceFrame){
            .file = in.failed || path.size == 0 ? NULL : (const char *)path.at,
            .checksum = kind < COUNT_OF(kinds) && kinds[kind] ? checksum_text(self->arena, kinds[kind], digest) : NULL};
    }
    SourceFrame source = self->sources.at[*index];
    source.line = source.file && line != 0xfeefee && line != 0xf00f00 && line <= INT32_MAX ? line : 0;
    return source;
}

static int32_t signed_of(uint32_t number) { return number & 1 ? -(int32_t)(number >> 1) : (int32_t)(number >> 1); }

/* The annotations of an inline site are a program that makes rows of an offset, a file and a line. A row reaches to the
 * next, unless it is given a length. Returns whether one holds the offset, and then leaves it in `row`. */
static bool site_holds(Cursor in, uint32_t chunk, int64_t offset, LineRow *row) {
    enum {
        SET_OFFSET = 1,
        SET_CHUNK,
        ADD_OFFSET,
        SET_LENGTH,
        SET_FILE,
        ADD_LINE,
        ADD_BOTH = 11,
        ADD_OFFSET_SET_LENGTH
    };
    LineRow next = *row;
    uint32_t own_chunk = 0;
    bool is_open = false;
    for (uint32_t code; (code = cursor_compressed(&in)) != 0;) {
        uint32_t value = cursor_compressed(&in);
        if (code == SET_CHUNK) own_chunk = value, next.offset = 0, is_open = false;
        if (code == SET_OFFSET) next.offset = value;
        if (code == SET_FILE) next.file = value;
        if (code == ADD_LINE || code == ADD_BOTH)
            next.line += (uint32_t)signed_of(code == ADD_BOTH ? value >> 4 : value);
        if (code != ADD_OFFSET && code != ADD_BOTH && code != SET_LENGTH && code != ADD_OFFSET_SET_LENGTH) continue;
        next.offset += code == ADD_BOTH ? value & 15 : code == ADD_OFFSET_SET_LENGTH ? cursor_compressed(&in) : value;
        if (is_open && offset >= row->offset && offset < next.offset) return true;
        *row = next;
        is_open = own_chunk == chunk && code != SET_LENGTH;
        if (code != ADD_OFFSET_SET_LENGTH) continue;
        if (is_open && offset >= row->offset && offset < row->offset + value) return true;
        is_open = false;
    }
    return false;
}

static Bytes inlinee_name(PdbShared *shared, uint32_t id) {
    uint32_t *index = map_at(&shared->inlinees, 0, id);
    if (*index == NONE) {
        *index = (uint32_t)shared->inlinee_names.count;
        *VEC_ADD(shared->msf.arena, &shared->inlinee_names) = pdb_types_function_name(&shared->types, id);
    }
    return shared->inlinee_names.at[*index];
}

/* Adds the sites that hold the offset, outermost first. Each says where its own records end. */
static void sites_add(PdbModule *self, const Procedure *procedure, int64_t offset, SourceFrameVec *frames) {
    size_t end = MIN(procedure->end_record, self->symbols.size);
    for (size_t at = procedure->first_record; at < end;) {
        Cursor all = cursor_of((Bytes){self->symbols.at + at, end - at}), in = cursor_take(&all, cursor_u16(&all));
        at = end - all.left;
        unsigned kind = cursor_u16(&in);
        if (kind != S_INLINESITE && kind != S_INLINESITE2) continue;
        cursor_skip(&in, 4);
        uint32_t site_end = cursor_u32(&in), id = cursor_u32(&in);
        if (kind == S_INLINESITE2) cursor_skip(&in, 4);
        LineRow row = {0, map_get(&self->inlinee_files, 0, id), map_get(&self->inlinee_lines, 0, id)};
        if (site_holds(in, procedure->chunk, offset, &row)) {
            SourceFrame frame = source_of(self, row.file, row.line);
            frame.function = inlinee_name(self->shared, id);
            *VEC_ADD(self->arena, frames) = frame;
            end = MIN(end, site_end);
        } else {
            at = MAX(at, site_end);
        }
    }
}

void pdb_module_frames(PdbModule *self, uint64_t address, SourceFrameVec *frames, uint64_t *start) {
    const AddressRange *range = address_ranges_find(&self->procedure_ranges, address),
                       *row = address_ranges_find(&self->line_ranges, address);
    if (!range) return;
    const Procedure *procedure = &self->procedures.at[range->item];
    SourceFrame frame =
        row ? source_of(self, self->lines.at[row->item].file, self->lines.at[row->item].line) : (SourceFrame){0};
    frame.function = procedure->name;
    size_t first = frames->count;
    *VEC_ADD(self->arena, frames) = frame;
    sites_add(self, procedure, (int64_t)address - range->start, frames);
    for (size_t last = frames->count - 1; first < last; first++, last--)
        frame = frames->at[first], frames->at[first] = frames->at[last], frames->at[last] = frame;
    *start = procedure->function_start;
}
