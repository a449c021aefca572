/* Chrome's trace event JSON: an array of events, an object that has one, or just one event after another. */
#pragma once

#include "decode/pass/pass.h"

bool chrome_probe(Bytes bytes);
Status chrome_read(Pass *pass, Error *error);
bool chrome_reads_early(Bytes head);
