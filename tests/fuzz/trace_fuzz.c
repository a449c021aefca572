/* Built once for each reader, and once with FUZZ_FORMAT as NULL for archives and probing. */
#include <stdlib.h>

#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Exercise exercise = {FUZZ_FORMAT, {.jobs = 1, .unit_bytes = size % 2 ? 256 : 0}, .brief = true, .exports = true};
    Status status = exercise_run(&exercise, (Bytes){bytes, size}).status;
    if (status != STATUS_OK && status != STATUS_INPUT) abort();
    return 0;
}
