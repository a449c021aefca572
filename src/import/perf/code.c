/* Finds what lay at a code address: a mapped file, code that was made at run time, or the kernel. */
#include "base/lines.h"
#include "import/perf/reader.h"
#include "model/modules.h"

static Str build_id_of(const Reader *reader, Str path) {
    uint32_t id = map_get(&reader->build_ids, 0, path);
    return id == NONE ? STR_NULL : id;
}

void mapping_take(Reader *reader, const Change *change, uint32_t upid) {
    enum { IDS_BYTES = 8 };
    Trace *trace = reader->trace;
    Arena *arena = reader->pass->arena;
    const Record *record = &change->record;
    Cursor in = cursor_of(record->body);
    cursor_skip(&in, IDS_BYTES);
    PerfMapping read = perf_mapping_read(&in, record->type == RECORD_MMAP2, record->misc & MISC_SECOND);
    uint64_t start = read.start, size = read.size, offset = read.offset;
    Bytes path = read.path;
    if (in.failed || (record->misc & MISC_FIRST)) return; /* data, not code */
    if (upid == KERNEL_UPID && bytes_skip(&path, KERNEL_MODULE)) {
        reader->kernel_anchor = path;
        reader->kernel_anchor_address = offset;
        if (offset > start && offset - start < size)
            size -= offset - start, start = offset; /* old versions start it at 0 */
        path = bytes_of(KERNEL_MODULE);
    }
    Mapping mapping = {strings_add(&trace->strings, path), .offset = offset, .is_file = path_is_file(path)};
    mapping.is_binary = path_is_binary(path);
    mapping.build_id = build_id_of(reader, mapping.path);
    if (read.build_id.size > 0) {
        Text hex = {.arena = arena};
        text_add_hex(&hex, read.build_id);
        mapping.build_id = strings_add(&trace->strings, text_bytes(&hex));
    }
    if (upid == KERNEL_UPID) start = kernel_address(start);
    Str module = mapping.is_file || upid == KERNEL_UPID ? path_file_name(trace, mapping.path) : STR_NULL;
    range_list_add(arena, &reader->images,
                   (CodeRange){start, start + MIN(size, ~start), MAX(change->stamp.ts, -TS_LIMIT), upid,
                               .frame.module = module, .tag = (uint32_t)reader->mappings.count});
    *VEC_ADD(arena, &reader->mappings) = mapping;
    if (mapping.is_file && upid != KERNEL_UPID && (reader->pass->parts & PART(BASE)))
        modules_note(trace, (Module){upid, mapping.path, (int64_t)start, (int64_t)(size & INT64_MAX), change->stamp.ts,
                                     mapping.build_id});
}

void kernel_identify(Reader *reader) {
    symbolizer_set_kernel(&reader->pass->symbolizer, build_id_of(reader, trace_intern(reader->trace, KERNEL_MODULE)),
                          reader->host, reader->release);
}

void code_finish(Reader *reader) {
    Pass *pass = reader->pass;
    symbolizer_set_machine(&pass->symbolizer, reader->host, reader->release);
    reader->machine = unwind_machine(trace_text(reader->trace, reader->trace->source.arch[pass->source]));
    range_list_finish(pass->arena, &reader->images);
}

/* A child has what its parent had at the fork, until it runs another program. */
static const CodeRange *image_find(const Reader *reader, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    enum { MOST_ANCESTORS = 64 };
    const CodeRange *later = NULL;
    for (int i = 0; i < MOST_ANCESTORS; i++) {
        const CodeRange *image = range_list_find(&reader->images, upid, ts, address, varies);
        if (image && image->ts <= ts) return image;
        if (!later) later = image;
        Ancestry ancestry = upid < reader->ancestries.count ? reader->ancestries.at[upid] : (Ancestry){0};
        if (!ancestry.parent_plus_1) break;
        *varies |= ancestry.exec_ts != INT64_MAX || later;
        if (ts >= ancestry.exec_ts) break;
        upid = ancestry.parent_plus_1 - 1;
        ts = ancestry.fork_ts;
    }
    return later;
}

static Location mapped_location(const Reader *reader, const CodeRange *image, uint64_t address) {
    const Mapping *mapping = &reader->mappings.at[image->tag];
    SymbolFile file = {mapping->is_binary ? ADDRESS_IN_FILE : ADDRESS_UNKNOWN, reader->pass->source, mapping->path,
                       mapping->build_id};
    return (Location){image->frame.module, address - image->start + mapping->offset, true, .symbols = file};
}

bool code_rules(Reader *reader, uint32_t upid, int64_t ts, uint64_t address, UnwindRules **rules) {
    const CodeRange *image = image_find(reader, upid, ts, address, &(bool){false});
    *rules = NULL;
    if (!image) return false;
    Location location = mapped_location(reader, image, address);
    Binary *binary = symbolizer_binary(&reader->pass->symbolizer, location.symbols);
    if (binary) *rules = binary_unwind_rules(binary, binary_address_in_file(binary, location.address));
    return true;
}

void code_prepare(Reader *reader) {
    enum { TRIED_STACKS = 2048, TRIED_FRAMES = 16 };
    Pass *pass = reader->pass;
    Map seen = {pass->arena};
    for (size_t i = 0; i < pass->stacks.raw.count; i += 1 + pass->stacks.raw.count / TRIED_STACKS) {
        RawStack raw = pass->stacks.raw.at[i];
        Bytes list = pass->stacks.addresses.items.at[raw.addresses];
        for (size_t at = 0; at < MIN(list.size, TRIED_FRAMES * sizeof(uint64_t)); at += sizeof(uint64_t)) {
            uint64_t address = load_u64(list.at + at);
            uint32_t *is_seen = address == kernel_address(address) ? NULL : map_at(&seen, raw.upid, address);
            if (!is_seen || *is_seen != NONE) continue;
            *is_seen = true;
            const CodeRange *image = image_find(reader, raw.upid, raw.ts, address, &(bool){false});
            Location location = image ? mapped_location(reader, image, address) : (Location){0};
            Binary *binary = symbolizer_binary(&pass->symbolizer, location.symbols);
            if (binary) binary_expect(binary, binary_address_in_file(binary, location.address));
        }
    }
    binaries_prepare(pass->symbolizer.binaries, pass->options->jobs);
}

static Location kernel_location(Reader *reader, int64_t ts, uint64_t address) {
    const CodeRange *image = range_list_find(&reader->images, KERNEL_UPID, ts, address, &(bool){false});
    Str kernel = trace_intern(reader->trace, KERNEL_MODULE), module = image ? image->frame.module : kernel;
    uint64_t plain = address >> 32 == kernel_address(0) >> 32 ? (uint32_t)address : address,
             offset = image ? address - image->start : plain;
    SymbolFile file = {bytes_are(reader->kernel_anchor, "_stext") ? ADDRESS_FROM_STEXT : ADDRESS_FROM_TEXT,
                       reader->pass->source,
                       kernel,
                       build_id_of(reader, kernel),
                       plain - offset,
                       reader->kernel_anchor_address};
    return symbolizer_name(&reader->pass->symbolizer, (Location){module, offset, image && module, .symbols = file});
}

static StackFrame user_frame(Reader *reader, CodeAddress at, bool *varies) {
    const CodeRange *image = image_find(reader, at.upid, at.ts, at.address, varies);
    const ProcessTable *processes = &reader->trace->process;
    Location in_file = image ? mapped_location(reader, image, at.address) : (Location){0};
    in_file.is_return = at.is_return;
    return symbolizer_frame_in_process(&reader->pass->symbolizer, in_file,
                                       at.upid < processes->table.count ? processes->pid[at.upid] : NULL_INT,
                                       at.address);
}

StackFrame code_name(void *context, CodeAddress at, bool *varies) {
    Reader *reader = context;
    bool in_kernel = at.address == kernel_address(at.address), this_varies = false;
    Map *indexes = &reader->frame_indexes[at.is_return && !in_kernel];
    uint32_t space = in_kernel ? KERNEL_UPID : at.upid, index = map_get(indexes, space, at.address);
    if (index != NONE) return reader->frames.at[index];
    StackFrame frame = in_kernel ? location_frame(reader->trace, kernel_location(reader, at.ts, at.address))
                                 : user_frame(reader, at, &this_varies);
    *varies |= this_varies;
    if (this_varies) return frame;
    *map_at(indexes, space, at.address) = (uint32_t)reader->frames.count;
    return *VEC_ADD(reader->pass->arena, &reader->frames) = frame;
}
