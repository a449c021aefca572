/* A baseline that can be read can be judged by, taken over, written and read again. */
#include <stdlib.h>

#include "analysis/compare/check.h"
#include "report/render/verdict.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Arena *arena = arena_new(NULL);
    Baseline read = {arena}, merged = {arena}, again = {arena};
    Error error;
    if (baseline_read(&read, (Bytes){bytes, size}, "input", &error) == STATUS_OK) {
        Measurement run = {"run", "Linux", "x64"};
        *VEC_ADD(arena, &run.readings) = (MetricValue){"gc_count", 3};
        *VEC_ADD(arena, &run.modules) = "app.dll";
        const CheckResult *check = check_runs(arena, &read, &run, 1);
        Text shown = {.arena = arena}, file = {.arena = arena};
        check_write_markdown(check, &shown);
        check_write_junit(check, &shown);
        if (baseline_take_over(&merged, &read, "input", &error) != STATUS_OK) abort();
        baseline_settle(&merged);
        baseline_write(&merged, &file);
        if (baseline_read(&again, text_bytes(&file), "output", &error) != STATUS_OK) abort();
    }
    arena_free(arena);
    return 0;
}
