#include "symbols/symbolizer.h"

#include <inttypes.h>
#include <stdio.h>

#include "model/health.h"
#include "os/system.h"
#include "symbols/demangle.h"
#include "symbols/perf_map.h"
#include "symbols/stored_names.h"

void symbolizer_init(Symbolizer *self, SymbolSearch search) {
    *self = (Symbolizer){search, .perf_map_indexes.arena = search.arena};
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
        (KernelSymbols){arena_new(search->arena), search->folder, trace_text(search->trace, build_id),
                        release && host && strcmp(release, here.release) == 0 && strcmp(host, here.host) == 0,
                        stored ? &stored->bytes : NULL};
}

Binary *symbolizer_binary(Symbolizer *self, SymbolFile file) {
    bool is_elf = file.address_kind == ADDRESS_IN_FILE || file.address_kind == ADDRESS_LINKED ||
                  file.address_kind == ADDRESS_OF_CALL;
    return is_elf ? binaries_find(self->binaries, file.path, file.build_id) : NULL;
}

static Str elf_function(Symbolizer *self, Location location) {
    AddressKind kind = location.file.address_kind;
    Binary *binary = symbolizer_binary(self, location.file);
    if (!binary) return STR_NULL;
    Bytes name = binary_name(binary, kind == ADDRESS_IN_FILE   ? binary_address_in_file(binary, location.address)
                                     : kind == ADDRESS_OF_CALL ? binary_address_in_image(binary, location.address)
                                                               : location.address);
    return name.size ? demangle(&self->search.trace->strings, name, kind == ADDRESS_OF_CALL) : STR_NULL;
}

/* The kernel moves at each boot, and its modules move by themselves, so after another boot only the kernel proper can
 * be named. */
static Str kernel_function(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    KernelSymbols *symbols = &self->kernel;
    SymbolFile file = location.file;
    if (!symbols->arena) symbolizer_set_kernel(self, file.build_id, NULL, NULL);
    kernel_symbols_load(symbols);
    Str kernel = trace_intern(trace, KERNEL_MODULE);
    if (symbols->problem) health_note_once(trace, self->search.source, HEALTH_MISSING_BINARY, kernel, symbols->problem);
    uint64_t anchor = file.address_kind == ADDRESS_FROM_STEXT ? symbols->stext : symbols->text,
             shift = anchor && file.anchor ? anchor - file.anchor : 0;
    const ListedFunction *found = shift == 0 || (location.is_relative && location.module == kernel)
                                      ? function_list_find(&symbols->functions, file.base + location.address + shift)
                                      : NULL;
    return found ? demangle(&trace->strings, found->name, false) : STR_NULL;
}

static Location perf_map_location(Symbolizer *self, Location location) {
    Trace *trace = self->search.trace;
    uint32_t *index = map_at(&self->perf_map_indexes, 0, location.file.path);
    if (*index == NONE) {
        *index = (uint32_t)self->perf_maps.count;
        CodeRangeList map = perf_map_read(&self->search, text_file_name(trace_text(trace, location.file.path)));
        *VEC_ADD(self->search.arena, &self->perf_maps) = map;
    }
    Bytes name = perf_map_name(&self->perf_maps.at[*index], location.address);
    if (name.size == 0) {
        self->unnamed += !location.module;
        return location;
    }
    StackFrame frame = demangle_frame(&trace->strings, name, location.module ? location.module : location.file.path);
    location.function = frame.function;
    location.module = frame.module;
    return perf_map_split_inlined(trace, location);
}

Location symbolizer_name(Symbolizer *self, Location location) {
    AddressKind kind = location.file.address_kind;
    if (kind == ADDRESS_IN_PERF_MAP) return perf_map_location(self, location);
    location.function =
        (kind == ADDRESS_FROM_TEXT || kind == ADDRESS_FROM_STEXT ? kernel_function : elf_function)(self, location);
    return location;
}

Location symbolizer_name_in_process(Symbolizer *self, Location in_file, int64_t pid, uint64_t address) {
    if (symbolizer_binary(self, in_file.file)) return symbolizer_name(self, in_file);
    char name[48];
    snprintf(name, sizeof name, "perf-%" PRId64 ".map", pid);
    SymbolFile map = {ADDRESS_IN_PERF_MAP, self->search.source, trace_intern(self->search.trace, name)};
    Location in_map = symbolizer_name(self, (Location){in_file.module, address, .file = map});
    return in_map.function || !in_file.module ? in_map : in_file;
}
