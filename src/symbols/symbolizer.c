#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/lines.h"
#include "model/health.h"
#include "os/system.h"
#include "symbols/demangle.h"
#include "symbols/scripts.h"
#include "symbols/stored_names.h"
#include "symbols/windows/call_lines.h"

void symbolizer_init(Symbolizer *self, SymbolSearch search) {
    *self = (Symbolizer){search};
    self->file_numbers.arena = self->frame_indexes.arena = self->kernels_noted.arena = search.arena;
    self->perf_map_indexes.arena = self->perf_map_misses.arena = self->layers.arena = search.arena;
    self->images = images_new(&self->search);
    self->binaries = binaries_new(&self->search);
}

void symbolizer_set_machine(Symbolizer *self, const char *host, const char *release) {
    MachineNames here = os_machine_names();
    self->search.is_same_host = !host || strcmp(host, here.host) == 0;
    /* A container has a host name of its own. */
    bool is_here = self->search.is_same_host || !release || strcmp(release, here.release) == 0;
    self->search.origin = is_here ? TRACED_HERE : TRACED_ELSEWHERE;
}

void symbolizer_set_kernel(Symbolizer *self, Str build_id, const char *host, const char *release) {
    const SymbolSearch *search = &self->search;
    MachineNames here = os_machine_names();
    const SideFile *stored = trace_side_file(search->trace, search->source, STORED_KERNEL_NAMES);
    self->kernel =
        (KernelSymbols){arena_new(search->arena), search->places, trace_text(search->trace, build_id),
                        release && host && strcmp(release, here.release) == 0 && strcmp(host, here.host) == 0,
                        stored ? &stored->bytes : NULL};
}

Binary *symbolizer_binary(Symbolizer *self, SymbolFile file) {
    bool is_elf = file.address_kind == ADDRESS_IN_FILE || file.address_kind == ADDRESS_LINKED ||
                  file.address_kind == ADDRESS_OF_CALL || file.address_kind == ADDRESS_IN_IMAGE;
    return is_elf ? binaries_find(self->binaries, file.path, file.build_id) : NULL;
}

static void source_set(Trace *trace, Location *location, const SourceFrame *frame) {
    location->file = trace_intern(trace, frame->file);
    location->line = frame->file ? frame->line : 0;
    location->checksum = trace_intern(trace, frame->checksum);
}

Location location_of_frames(Trace *trace, Location location, SourceFrameVec frames) {
    for (size_t i = frames.count; i-- > 0;) {
        if (i >= LIMIT_INLINED && i + 1 < frames.count) continue;
        const SourceFrame *frame = &frames.at[i];
        location.function = frame->function.size ? overload_name(trace, frame->function, frame->parameters) : STR_NULL;
        if (location.function) location.start_plus_1 = 0;
        source_set(trace, &location, frame);
        if (i > 0) location.inlined_into_plus_1 = locations_add(trace, location) + 1;
    }
    return location;
}

/* A return address is looked up at its call, which may be another function's last instruction. */
static Location native_location(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    AddressKind kind = location.symbols.address_kind;
    Binary *binary = symbolizer_binary(self, location.symbols);
    uint64_t own = location.address - (location.is_return && location.address > 0),
             address = !binary                                               ? own
                       : kind == ADDRESS_IN_FILE                             ? binary_address_in_file(binary, own)
                       : kind == ADDRESS_OF_CALL || kind == ADDRESS_IN_IMAGE ? binary_address_in_image(binary, own)
                                                                             : own;
    self->frames.count = 0;
    UnnamedCode unnamed = {0};
    if (binary)
        unnamed =
            binary_frames(binary, address, kind != ADDRESS_OF_CALL && !self->search.skips_debug_info, &self->frames);
    else if (kind == ADDRESS_IN_PE && !self->search.skips_debug_info)
        unnamed = images_native_frames(self->images, location.symbols, address, &self->frames);
    if (kind != ADDRESS_OF_CALL) {
        if (unnamed.has_bounds) location.start_plus_1 = own - (address - unnamed.start) + 1;
        return location_of_frames(trace, location, self->frames);
    }
    if (self->frames.count > 0) location.function = demangle(&trace->strings, self->frames.at[0].function, true);
    return location;
}

static Location managed_location(Symbolizer *self, Location location) {
    if (self->search.skips_debug_info) return location;
    self->frames.count = 0;
    images_managed_lines(self->images, location.symbols, &self->frames);
    SourceFrame frame = call_lines_choose(self->frames, bytes_of(trace_text(self->search.trace, location.callee)));
    source_set(self->search.trace, &location, &frame);
    return location;
}

/* The kernel moves at each boot, and its modules move by themselves, so after another boot only the kernel proper can
 * be named. */
static Str kernel_function(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    KernelSymbols *symbols = &self->kernel;
    SymbolFile file = location.symbols;
    if (!symbols->arena) symbolizer_set_kernel(self, file.build_id, NULL, NULL);
    kernel_symbols_load(symbols);
    Str kernel = trace_intern(trace, KERNEL_MODULE);
    if (symbols->problem) health_note_once(trace, self->search.source, HEALTH_MISSING_BINARY, kernel, symbols->problem);
    uint32_t *is_noted = map_at(&self->kernels_noted, file.path, file.build_id);
    if (*is_noted == NONE) search_note(&self->search, file, symbols->names_from, false, symbols->problem);
    *is_noted = true;
    uint64_t anchor = file.address_kind == ADDRESS_FROM_STEXT ? symbols->stext : symbols->text,
             shift = anchor && file.anchor ? anchor - file.anchor : 0;
    const ListedFunction *found = shift == 0 || (location.is_relative && location.module == kernel)
                                      ? function_list_find(&symbols->functions, file.base + location.address + shift)
                                      : NULL;
    return found ? demangle(&trace->strings, found->name, false) : STR_NULL;
}

static Location perf_map_location(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    uint32_t *index = map_at(&self->perf_map_indexes, 0, location.symbols.path);
    if (*index == NONE) {
        *index = (uint32_t)self->perf_maps.count;
        PerfMap map = perf_map_read(&self->search, text_file_name(trace_text(trace, location.symbols.path)));
        *VEC_ADD(self->search.arena, &self->perf_maps) = map;
        search_note(&self->search, location.symbols, map.path, false,
                    map.path ? NULL
                             : text_format(self->search.arena, "it lies in no file, and no JIT compiler has written %s",
                                           trace_text(trace, location.symbols.path)));
    }
    const PerfMap *map = &self->perf_maps.at[*index];
    Bytes name = perf_map_name(map, location.address);
    if (name.size == 0) {
        uint32_t *is_counted = map_at(&self->perf_map_misses, location.symbols.path, location.address);
        self->unnamed += !location.module && *is_counted == NONE;
        *is_counted = true;
        return location;
    }
    if (!bytes_find(name, "->") && script_name_parse(trace, name, &location)) {
        self->frames.count = 0;
        stored_lines_find(&map->lines, location.address, &self->frames);
        if (self->frames.count > 0)
            self->frames.at[self->frames.count - 1].function = strings_bytes(&trace->strings, location.function);
        location = location_of_frames(trace, location, self->frames);
        *map_at(&self->layers, location.module, location.function) = LAYER_SCRIPT;
        return location;
    }
    StackFrame frame = demangle_frame(&trace->strings, name, location.module ? location.module : location.symbols.path);
    location.function = frame.function;
    location.module = frame.module;
    location.replaces_caller = bytes_cut_suffix(&name, "OSR]");
    uint32_t line = map_get(&map->lines.firsts, 0, location.address);
    if (line != NONE) source_set(trace, &location, &map->lines.frames.at[line]);
    return perf_map_split_inlined(trace, location);
}

Location symbolizer_name(Symbolizer *self, Location location) {
    switch (location.symbols.address_kind) {
    case ADDRESS_UNKNOWN: return location;
    case ADDRESS_IN_PERF_MAP: return perf_map_location(self, location);
    case ADDRESS_IN_IL: return managed_location(self, location);
    case ADDRESS_FROM_TEXT:
    case ADDRESS_FROM_STEXT: location.function = kernel_function(self, location); return location;
    default: return native_location(self, location);
    }
}

StackFrame symbolizer_frame(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    AddressKind kind = location.symbols.address_kind;
    if ((kind != ADDRESS_IN_FILE && kind != ADDRESS_IN_PE && kind != ADDRESS_IN_IMAGE) || location.address > INT64_MAX)
        return location_frame(trace, symbolizer_name(self, location));
    uint32_t *file = map_at(&self->file_numbers, location.symbols.path, location.symbols.build_id);
    if (*file == NONE) *file = (uint32_t)self->file_numbers.count;
    uint32_t *index = map_at(&self->frame_indexes, *file, location.address << 1 | location.is_return);
    if (*index != NONE) return self->known_frames.at[*index];
    *index = (uint32_t)self->known_frames.count;
    StackFrame frame = location_frame(trace, symbolizer_name(self, location));
    return *VEC_ADD(self->search.arena, &self->known_frames) = frame;
}

static StackFrame frame_in_map(Symbolizer *self, Location in_file, int64_t pid, uint64_t address) {
    char name[48];
    snprintf(name, sizeof name, "perf-%" PRId64 ".map", pid);
    SymbolFile map = {ADDRESS_IN_PERF_MAP, self->search.source, trace_intern(self->search.trace, name)};
    Location in_map = symbolizer_name(self, (Location){in_file.module, address, .symbols = map});
    return location_frame(self->search.trace, in_map.function || !in_file.module ? in_map : in_file);
}

StackFrame symbolizer_frame_in_process(Symbolizer *self, Location in_file, int64_t pid, uint64_t address) {
    StackFrame frame = symbolizer_binary(self, in_file.symbols) ? symbolizer_frame(self, in_file)
                                                                : frame_in_map(self, in_file, pid, address);
    uint32_t *layer = map_at(&self->layers, frame.module, frame.function);
    if (*layer == NONE) *layer = script_layer_of(self->search.trace, frame);
    frame.layer = (uint8_t)*layer;
    return frame;
}
