/* What Linux perf writes: perf.data, as a file, a pipe or a folder, and the text of `perf script`. */
#pragma once

#include "decode/pass/pass.h"

bool perf_probe(Bytes bytes);
Status perf_read(Pass *pass, Error *error);
void perf_expand(Arena *arena, Blob *blob, const ReadOptions *options);
void perf_gather(Arena *arena, BlobVec *files, bool (*is_known)(Bytes bytes));

bool perf_script_probe(Bytes bytes);
Status perf_script_read(Pass *pass, Error *error);

/* Whether it is the name of one of the hardware or software events that every perf has. */
bool perf_event_is_usual(Bytes name);
