/* The runtime's maps from a compiled method's code to its IL, by which a portable PDB gives lines. */
#pragma once

#include "analysis/dotnet/listener.h"

typedef struct {
    int64_t method_id;
    Bytes il_offsets, native_offsets;
} IlMap;

/* A method is compiled several times under one id, and its map does not say which code it is for. That shows only in
 * the order of a thread's events. Ready for use when zeroed. */
typedef struct {
    VEC(IlMap) all;
    Map by_start; /* into `all`, by process and the address of the code */
    VEC(struct IlMapThread) threads;
} IlMaps;

void il_maps_take_map(IlMaps *maps, const ClrEvent *in);
void il_maps_take_method(IlMaps *maps, const ClrEvent *in);

/* Returns the offset in a method's IL of an offset in its code, or NONE if that is not known. */
uint32_t il_maps_offset(const IlMaps *maps, uint32_t upid, const ClrMethod *method, uint64_t offset);
