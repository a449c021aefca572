/* The list of rules. To add one, define `const Rule rule_NAME` in a file of rules/, and add its line here. Findings
 * with equal stakes keep this order. */
#pragma once

#include "diagnosis/rule.h"

// clang-format off
#define RULES(R) \
    R(gc_time) \
    R(gc_long_pause) \
    R(jit_time) \
    R(exceptions) \
    R(lock_waits) \
    R(pool_starvation) \
    R(hot_function) \
    R(slow_slice) \
    R(dominant_slice) \
    R(hitch) \
    R(slow_frames) \
    R(frame_gap) \
    R(critical_tasks) \
    R(starved_threads) \
    R(heavy_migration) \
    R(serial_bottleneck) \
    R(idle_while_ready) \
    R(hard_faults) \
    R(slow_disk) \
    R(poor_ipc)
// clang-format on

#define RULE_DECLARE(name) extern const Rule rule_##name;
RULES(RULE_DECLARE)

#define RULE_ADDRESS(name) &rule_##name,
