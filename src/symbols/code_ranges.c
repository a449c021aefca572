#include "symbols/code_ranges.h"

void code_ranges_init(CodeRanges *code, Symbolizer *symbolizer) {
    Arena *arena = symbolizer->search.arena;
    *code =
        (CodeRanges){arena, symbolizer->search.trace, symbolizer, .kernel_upid = NONE, .settled = {{arena}, {arena}}};
}

void code_ranges_add_function(CodeRanges *code, CodeRange range) {
    range_list_add(code->arena, &code->functions, range);
}

void code_ranges_add_image(CodeRanges *code, CodeRange range, SymbolFile symbols) {
    range.tag = (uint32_t)code->symbol_files.count;
    *VEC_ADD(code->arena, &code->symbol_files) = symbols;
    range_list_add(code->arena, &code->images, range);
}

void code_ranges_finish(CodeRanges *code) {
    range_list_finish(code->arena, &code->functions);
    range_list_finish(code->arena, &code->images);
}

static Location location_of(CodeRanges *code, CodeAddress at, bool *varies) {
    CodeRange *function = range_list_find(&code->functions, at.upid, at.ts, at.address, varies);
    for (CodeRanges *other = code->earlier; other && !function; other = other->earlier)
        function = range_list_find(&other->functions, at.upid, at.ts, at.address, varies);
    const CodeRangeNamer *namer = function ? function->namer : NULL;
    if (namer && !function->frame.function) function->frame = namer->name(namer, function);
    StackFrame frame = function ? function->frame : (StackFrame){0};
    const CodeRange *image = frame.module ? NULL : range_list_find(&code->images, at.upid, at.ts, at.address, varies);
    if (!image && !function && code->kernel_upid != NONE)
        image = range_list_find(&code->images, code->kernel_upid, at.ts, at.address, varies);
    if (image) frame.module = image->frame.module;
    Location location = {frame.module, at.address - (image ? image->start : 0), image && frame.module, frame.function,
                         .is_return = at.is_return};
    if (namer && namer->locate && frame.function)
        namer->locate(namer, function, at.address - function->start, &location);
    else if (image && !frame.function)
        location.symbols = code->symbol_files.at[image->tag];
    return location;
}

StackFrame code_ranges_name(void *context, CodeAddress at, bool *varies) {
    CodeRanges *code = context;
    uint32_t settled = map_get(&code->settled[at.is_return], at.upid, at.address);
    if (settled != NONE) return code->frames.at[settled];
    bool this_varies = false;
    Location location = location_of(code, at, &this_varies);
    code->unnamed +=
        !location.module && !location.function && map_get(&code->settled[!at.is_return], at.upid, at.address) == NONE;
    StackFrame frame = symbolizer_frame(code->symbolizer, location);
    *varies |= this_varies;
    if (!this_varies) {
        *map_at(&code->settled[at.is_return], at.upid, at.address) = (uint32_t)code->frames.count;
        *VEC_ADD(code->arena, &code->frames) = frame;
    }
    return frame;
}
