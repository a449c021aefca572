/* The JSON of the Firefox Profiler: raw, as Firefox writes it, or processed, as the Profiler and samply do. */
#pragma once

#include "decode/pass/pass.h"

bool firefox_probe(Bytes bytes);
Status firefox_read(Pass *pass, Error *error);
