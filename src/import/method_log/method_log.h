/* A log of method entries and exits from instrumented .NET code, which starts with `MTG!`. */
#pragma once

#include "decode/pass/pass.h"

bool method_log_probe(Bytes bytes);
Status method_log_read(Pass *pass, Error *error);
