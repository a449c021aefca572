/* ftrace as text, by itself or inside a systrace page. */
#pragma once

#include "decode/pass.h"

bool ftrace_probe(Bytes bytes);
Status ftrace_read(Pass *pass, Error *error);
