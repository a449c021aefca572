/* The files of weft/record.h: zones, frames, markers, counters and tasks. docs/record.md has the layout. */
#pragma once

#include "decode/pass/pass.h"

bool zone_file_probe(Bytes bytes);
Status zone_file_read(Pass *pass, Error *error);
