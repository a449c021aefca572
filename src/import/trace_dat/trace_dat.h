/* trace-cmd's trace.dat, in versions 6 and 7. */
#pragma once

#include "decode/pass/pass.h"

bool trace_dat_probe(Bytes bytes);
void trace_dat_expand(Arena *arena, Blob *blob, const ReadOptions *options);
Status trace_dat_read(Pass *pass, Error *error);
