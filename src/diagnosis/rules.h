/* The list of rules. To add one, define `const Rule rule_NAME` in a file of rules/, and add its line here. Findings
 * with equal stakes keep this order. */
#pragma once

#include "diagnosis/rule.h"

// clang-format off
#define RULES(R) \
    R(request_time) \
    R(slow_await) \
    R(queued_await) \
    R(overload) \
    R(failed_requests) \
    R(slow_call) \
    R(repeated_calls) \
    R(span_time) \
    R(slow_transit) \
    R(failed_spans) \
    R(slow_startup) \
    R(hot_function) \
    R(runtime_startup) \
    R(serial_bottleneck) \
    R(allocator_time) \
    R(allocation_churn) \
    R(page_faults) \
    R(hard_faults) \
    R(throwing) \
    R(compiler_wait) \
    R(contended_lock) \
    R(blocked_pool) \
    R(sleeping) \
    R(file_io) \
    R(outside_wait) \
    R(starved_threads) \
    R(idle_while_ready) \
    R(critical_processes) \
    R(heap_growth) \
    R(large_objects) \
    R(gc_time) \
    R(gc_long_pause) \
    R(jit_time) \
    R(exceptions) \
    R(lock_waits) \
    R(pool_starvation) \
    R(long_tasks) \
    R(slow_header) \
    R(slow_template) \
    R(slow_slice) \
    R(dominant_slice) \
    R(hitch) \
    R(slow_frames) \
    R(frame_gap) \
    R(critical_tasks) \
    R(heavy_migration) \
    R(slow_disk) \
    R(poor_ipc)
// clang-format on

#define RULE_DECLARE(name) extern const Rule rule_##name;
RULES(RULE_DECLARE)

#define RULE_ADDRESS(name) &rule_##name,
