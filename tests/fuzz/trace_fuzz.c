/* Built once for each reader, and once with FUZZ_FORMAT as NULL for archives and probing. */
#include <stdlib.h>

#include "support/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Text saved = {arena_new(NULL)};
    Exercise exercise = exercise_for_fuzzing(FUZZ_FORMAT, (Bytes){bytes, size});
    exercise.read.unit_bytes = size % 2 ? 256 : 0;
    exercise.saved = &saved;
    Outcome outcome = exercise_run(&exercise, (Bytes){bytes, size});
    if (outcome.status != STATUS_OK && outcome.status != STATUS_INPUT) abort();
    /* Whatever a reader builds must open again. */
    if (outcome.status == STATUS_OK && saved.size > 0 &&
        exercise_run(&(Exercise){.read.jobs = 1, .brief = true}, text_bytes(&saved)).data_digest != outcome.data_digest)
        abort();
    arena_free(saved.arena);
    return 0;
}
