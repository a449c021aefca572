/* Event Tracing for Windows: `.etl` files, from Windows 7 on. */
#pragma once

#include "decode/pass/pass.h"

bool etl_probe(Bytes bytes);
Status etl_read(Pass *pass, Error *error);
bool etl_joins(Bytes a, Bytes b);
void etl_expand(Arena *arena, Blob *blob, const ReadOptions *options);
