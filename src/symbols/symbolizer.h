/* Names code from symbol files. An importer says where an address lies and in which file, and this finds the file and
 * the function. It works alike for the locations of a .weft file. Whatever leaves code unnamed is noted in `health`. */
#pragma once

#include "symbols/binaries.h"
#include "symbols/kernel_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/windows/images.h"

#define KERNEL_MODULE "[kernel.kallsyms]"

/* For one source. It must not move. */
typedef struct {
    SymbolSearch search;
    Binaries *binaries;
    Images *images;
    SourceFrameVec frames; /* scratch */
    Map file_numbers;      /* by path and build id */
    Map frame_indexes;     /* by that number and the place in the file */
    VEC(StackFrame) known_frames;
    Map kernels_noted;    /* by path and build id */
    KernelSymbols kernel; /* has no arena until it is identified */
    Map perf_map_indexes; /* by the file's name */
    Map perf_map_misses;  /* by that and the address */
    VEC(PerfMap) perf_maps;
    Map layers;      /* by module and function: its FrameLayer */
    int64_t unnamed; /* addresses that lie in no file, and that no map names */
} Symbolizer;

void symbolizer_init(Symbolizer *self, SymbolSearch search);

/* Says which machine was traced. Either name is NULL if the trace does not tell. */
void symbolizer_set_machine(Symbolizer *self, const char *host, const char *release);

/* Sets up `kernel`, which another thread may then load. The rest is as for symbolizer_set_machine(). */
void symbolizer_set_kernel(Symbolizer *self, Str build_id, const char *host, const char *release);

/* Returns the ELF file, or NULL if it is none or is not found. */
Binary *symbolizer_binary(Symbolizer *self, SymbolFile file);

/* Returns the location of the innermost of the frames, and adds those of the others. It is as it was if there are none.
 */
Location location_of_frames(Trace *trace, Location location, SourceFrameVec frames);

/* Returns the location with its function, file and line, as far as its symbol file has them. */
Location symbolizer_name(Symbolizer *self, Location location);

/* Names a location and adds it. A place in a file is looked up once, however many processes have run it. */
StackFrame symbolizer_frame(Symbolizer *self, Location location);

/* As symbolizer_frame(), for an address in a process. Where no ELF file is found, the process's perf map may name it.
 * `in_file` has no module for code that was made at run time. */
StackFrame symbolizer_frame_in_process(Symbolizer *self, Location in_file, int64_t pid, uint64_t address);
