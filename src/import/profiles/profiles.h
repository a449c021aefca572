/* Profiles from other tools. Each is one process, named after its file. */
#pragma once

#include "decode/pass.h"

bool folded_probe(Bytes bytes);
Status folded_read(Pass *pass, Error *error);

bool speedscope_probe(Bytes bytes);
Status speedscope_read(Pass *pass, Error *error);

bool cpuprofile_probe(Bytes bytes);
Status cpuprofile_read(Pass *pass, Error *error);

bool pprof_probe(Bytes bytes);
Status pprof_read(Pass *pass, Error *error);

/* owner.c. A thread with no id, of the file's process; `number` tells several apart. */
uint32_t profile_thread(Pass *pass, int64_t number);
