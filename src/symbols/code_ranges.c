#include "symbols/code_ranges.h"

void code_ranges_init(CodeRanges *code, Symbolizer *symbolizer) {
    Arena *arena = symbolizer->search.arena;
    *code = (CodeRanges){arena,
                         symbolizer->search.trace,
                         symbolizer,
                         .kernel_upid = NONE,
                         .settled = {{arena}, {arena}},
                         .settled_calls = {arena}};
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

/* Returns NULL, or a range that has been given its name. */
static CodeRange *function_of(CodeRanges *code, CodeAddress at, bool *varies) {
    CodeRange *function = range_list_find(&code->functions, at.upid, at.ts, at.address, varies);
    for (CodeRanges *other = code->earlier; other && !function; other = other->earlier)
        function = range_list_find(&other->functions, at.upid, at.ts, at.address, varies);
    if (function && function->namer && !function->frame.function)
        function->frame = function->namer->name(function->namer, function);
    return function;
}

static Location location_of(CodeRanges *code, CodeAddress at, bool *varies) {
    const CodeRange *function = function_of(code, at, varies);
    const CodeRangeNamer *namer = function ? function->namer : NULL;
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
    const CodeRange *callee = location.symbols.address_kind == ADDRESS_IN_IL && at.callee
                                  ? function_of(code, (CodeAddress){at.upid, at.ts, at.callee}, varies)
                                  : NULL;
    if (callee) location.callee = callee->frame.function;
    return location;
}

StackFrame code_ranges_name(void *context, CodeAddress at, bool *varies) {
    CodeRanges *code = context;
    uint32_t first = map_get(&code->settled[at.is_return], at.upid, at.address),
             settled = first != NONE && code->frames.at[first].goes_by_callee
                           ? map_get(&code->settled_calls, first, at.callee)
                           : first;
    if (settled != NONE) return code->frames.at[settled].frame;
    bool this_varies = false;
    Location location = location_of(code, at, &this_varies);
    code->unnamed +=
        !location.module && !location.function && map_get(&code->settled[!at.is_return], at.upid, at.address) == NONE;
    SettledFrame named = {symbolizer_frame(code->symbolizer, location)};
    *varies |= this_varies;
    if (this_varies) return named.frame;
    named.goes_by_callee =
        location.symbols.address_kind == ADDRESS_IN_IL && code->trace->location.file[named.frame.location_plus_1 - 1];
    if (first == NONE)
        first = *map_at(&code->settled[at.is_return], at.upid, at.address) = (uint32_t)code->frames.count;
    if (named.goes_by_callee) *map_at(&code->settled_calls, first, at.callee) = (uint32_t)code->frames.count;
    return (*VEC_ADD(code->arena, &code->frames) = named).frame;
}
