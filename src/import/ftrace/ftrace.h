/* ftrace as text, by itself or inside a systrace page. */
#pragma once

#include "decode/pass/pass.h"

bool ftrace_probe(Bytes bytes);
bool ftrace_is_compressed(Bytes bytes);
void ftrace_expand(Arena *arena, Blob *blob, const ReadOptions *options);
Status ftrace_read(Pass *pass, Error *error);
