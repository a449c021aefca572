/* Findings about scheduling, the disk and hardware counters. */
#pragma once

#include "analysis/findings.h"

Rule rule_scheduling, rule_parallelism, rule_hard_faults, rule_slow_disk, rule_poor_ipc;
