/* What lay at a code address: a mapped file, a JIT's method or the kernel. */
#include "base/folder.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/system.h"
#include "decode/demangle.h"
#include "decode/files/manifest.h"
#include "import/perf/reader.h"
#include "model/clock.h"
#include "model/modules.h"

static const char kernel_name[] = "[kernel.kallsyms]";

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
    if (upid == KERNEL_UPID && bytes_skip(&path, kernel_name)) {
        reader->kernel_anchor = path;
        reader->kernel_anchor_address = offset;
        if (offset > start && offset - start < size)
            size -= offset - start, start = offset; /* old versions start it at 0 */
        path = bytes_of(kernel_name);
    }
    Mapping mapping = {strings_add(&trace->strings, path), .offset = offset, .is_file = path_is_file(path)};
    mapping.build_id = build_id_of(reader, mapping.path);
    if (read.build_id.size > 0) {
        Text hex = {.arena = arena};
        text_add_hex(&hex, read.build_id);
        mapping.build_id = strings_add(&trace->strings, text_bytes(&hex));
    }
    if (upid == KERNEL_UPID) start = kernel_address(start);
    Str module = mapping.is_file || upid == KERNEL_UPID ? path_file_name(trace, mapping.path) : STR_NULL;
    symbols_add_image(&reader->code, (Symbol){start, start + MIN(size, ~start), MAX(change->stamp.ts, -TS_LIMIT), upid,
                                              .frame.module = module, .tag = (uint32_t)reader->mappings.count});
    *VEC_ADD(arena, &reader->mappings) = mapping;
    if (mapping.is_file && upid != KERNEL_UPID && (reader->pass->parts & PART(BASE)))
        modules_note(trace, (Module){upid, mapping.path, (int64_t)start, (int64_t)(size & INT64_MAX), change->stamp.ts,
                                     mapping.build_id});
}

/* `start size name`. A later line for an address replaces an earlier one. */
static void jit_map_read(Reader *reader, uint32_t upid, bool same_host) {
    Pass *pass = reader->pass;
    const char *member = stored_names_of_process(pass->arena, reader->trace->process.pid[upid]),
               *name = text_file_name(member), *folder = pass->options->symbol_folder;
    const SideFile *stored = trace_side_file(reader->trace, pass->source, member);
    Bytes map = folder ? file_read(pass->arena, text_format(pass->arena, "%s/%s", folder, name)) : (Bytes){0};
    if (map.size == 0 && (stored || same_host))
        map = stored ? stored->bytes : file_read(pass->arena, text_format(pass->arena, "/tmp/%s", name));
    Lines lines = lines_of(map);
    pass->stacks.has_inlined |= bytes_find(map, "->") != NULL;
    Str module = lines.rest.size ? trace_intern(reader->trace, name) : STR_NULL;
    for (Bytes line; lines_next(&lines, &line);) {
        uint64_t start, size;
        if (parse_hex(word_take(&line), &start) && parse_hex(word_take(&line), &size))
            symbols_add_function(&reader->code, (Symbol){start, start + size, (int64_t)lines.number, upid,
                                                         .frame.module = module, .payload = bytes_trim(line)});
    }
}

void kernel_identify(Reader *reader) {
    MachineNames here = system_names();
    reader->kernel_symbols =
        (KernelSymbols){arena_new(reader->pass->arena), reader->pass->options->symbol_folder,
                        trace_text(reader->trace, build_id_of(reader, trace_intern(reader->trace, kernel_name))),
                        reader->release && reader->host && strcmp(reader->release, here.release) == 0 &&
                            strcmp(reader->host, here.host) == 0};
    const SideFile *stored = trace_side_file(reader->trace, reader->pass->source, STORED_KERNEL_NAMES);
    reader->kernel_symbols.stored = stored ? &stored->bytes : NULL;
}

void code_finish(Reader *reader) {
    Pass *pass = reader->pass;
    Trace *trace = reader->trace;
    MachineNames here = system_names();
    bool same_host = !reader->host || strcmp(reader->host, here.host) == 0,
         same_release = !reader->release || strcmp(reader->release, here.release) == 0;
    reader->binaries = binaries_new(pass, !same_host && !same_release); /* a container has a host name of its own */
    reader->machine = unwind_machine(trace_text(trace, trace->source.arch[pass->source]));
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        if (trace->process.source_id[upid] == pass->source && trace->process.pid[upid] > 0)
            jit_map_read(reader, upid, same_host);
    symbols_finish(&reader->code);
}

/* A child has what its parent had at the fork, until it runs another program. */
static const Symbol *image_find(const Reader *reader, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    enum { MOST_ANCESTORS = 64 };
    const Symbol *later = NULL;
    for (int i = 0; i < MOST_ANCESTORS; i++) {
        const Symbol *image = symbols_find(&reader->code.images, upid, ts, address, varies);
        if (image && image->ts <= ts) return image;
        if (!later) later = image;
        Heritage heritage = upid < reader->heritages.count ? reader->heritages.at[upid] : (Heritage){0};
        if (!heritage.parent_plus_1) break;
        *varies |= heritage.exec_ts != INT64_MAX || later;
        if (ts >= heritage.exec_ts) break;
        upid = heritage.parent_plus_1 - 1;
        ts = heritage.fork_ts;
    }
    return later;
}

static Binary *binary_of(Reader *reader, const Symbol *image) {
    Mapping *mapping = &reader->mappings.at[image->tag];
    if (!mapping->is_sought && path_is_binary(strings_bytes(&reader->trace->strings, mapping->path)))
        mapping->binary = binaries_find(reader->binaries, mapping->path, mapping->build_id);
    mapping->is_sought = true;
    return mapping->binary;
}

static uint64_t offset_in_file(const Reader *reader, const Symbol *image, uint64_t address) {
    return address - image->start + reader->mappings.at[image->tag].offset;
}

bool code_rules(Reader *reader, uint32_t upid, int64_t ts, uint64_t address, Dwarf_Frame **rules) {
    const Symbol *image = image_find(reader, upid, ts, address, &(bool){false});
    Binary *binary = image ? binary_of(reader, image) : NULL;
    *rules =
        binary ? binary_frame(binary, binary_address_in_file(binary, offset_in_file(reader, image, address))) : NULL;
    return image;
}

/* Modules move by themselves, so after another boot only the kernel proper can be named. */
static StackFrame kernel_frame(Reader *reader, int64_t ts, uint64_t address) {
    Trace *trace = reader->trace;
    KernelSymbols *symbols = &reader->kernel_symbols;
    const Symbol *image = symbols_find(&reader->code.images, KERNEL_UPID, ts, address, &(bool){false});
    Str kernel = trace_intern(trace, kernel_name), module = image ? image->frame.module : kernel;
    uint64_t plain = address >> 32 == kernel_address(0) >> 32 ? (uint32_t)address : address;
    kernel_symbols_load(symbols);
    if (symbols->problem)
        health_note_once(trace, reader->pass->source, HEALTH_MISSING_BINARY, kernel, symbols->problem);
    uint64_t anchor = bytes_are(reader->kernel_anchor, "_stext") ? symbols->stext : symbols->text,
             shift = anchor && reader->kernel_anchor_address ? anchor - reader->kernel_anchor_address : 0;
    const ListedFunction *found =
        shift == 0 || (image && module == kernel) ? function_list_find(&symbols->functions, plain + shift) : NULL;
    return (StackFrame){found ? demangle(&trace->strings, found->name, false)
                              : address_label(trace, image ? module : STR_NULL, image ? address - image->start : plain),
                        module};
}

static StackFrame user_frame(Reader *reader, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    Trace *trace = reader->trace;
    const Symbol *image = image_find(reader, upid, ts, address, varies);
    Binary *binary = image ? binary_of(reader, image) : NULL;
    Str module = image ? image->frame.module : STR_NULL;
    uint64_t offset = module ? offset_in_file(reader, image, address) : address;
    const Symbol *method =
        binary ? NULL : symbols_find(&reader->code.functions, upid, TS_LIMIT, address, &(bool){false});
    if (method) return demangle_frame(&trace->strings, method->payload, module ? module : method->frame.module);
    Bytes name = binary ? binary_name(binary, binary_address_in_file(binary, offset)) : (Bytes){0};
    reader->pass->symbols.unnamed += !module;
    return (StackFrame){name.size ? demangle(&trace->strings, name, false) : address_label(trace, module, offset),
                        module};
}

StackFrame code_name(void *context, uint32_t upid, int64_t ts, uint64_t address, bool *varies) {
    Reader *reader = context;
    bool in_kernel = address == kernel_address(address), this_varies = false;
    uint32_t space = in_kernel ? KERNEL_UPID : upid, index = map_get(&reader->frame_indexes, space, address);
    if (index != NONE) return reader->frames.at[index];
    StackFrame frame =
        in_kernel ? kernel_frame(reader, ts, address) : user_frame(reader, upid, ts, address, &this_varies);
    *varies |= this_varies;
    if (this_varies) return frame;
    *map_at(&reader->frame_indexes, space, address) = (uint32_t)reader->frames.count;
    return *VEC_ADD(reader->pass->arena, &reader->frames) = frame;
}
