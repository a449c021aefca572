/* Logs of hardware counters, taken at intervals beside a trace: Harvester's, Intel PCM's and those of `perf stat`. */
#pragma once

#include "decode/pass/pass.h"

bool harvester_log_probe(Bytes bytes);
Status harvester_log_read(Pass *pass, Error *error);

bool pcm_probe(Bytes bytes);
Status pcm_read(Pass *pass, Error *error);

bool perf_stat_probe(Bytes bytes);
Status perf_stat_read(Pass *pass, Error *error);
