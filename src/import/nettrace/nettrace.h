/* .NET EventPipe files: `.netperf` (format 3) and `.nettrace` (formats 4 to 6). */
#pragma once

#include "decode/pass/pass.h"

bool nettrace_probe(Bytes bytes);
Status nettrace_read(Pass *pass, Error *error);
