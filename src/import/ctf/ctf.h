/* The Common Trace Format, 1.8 and 2, as LTTng and others write it. A trace is a folder, which is bundled into one
 * blob: its metadata, and then its streams. */
#pragma once

#include "decode/pass/pass.h"

void ctf_gather(Arena *arena, BlobVec *files, bool (*is_known)(Bytes bytes));
bool ctf_probe(Bytes bytes);
bool ctf_is_stream(Bytes bytes); /* and not metadata */
bool ctf_joins(Bytes a, Bytes b);
Status ctf_read(Pass *pass, Error *error);
