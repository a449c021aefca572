/* A .weft file, by itself or beside a copy. Most changes are to one cell, since the rest of the file is rigid. */
#include <stdlib.h>

#include "support/exercise.h"
#include "support/lies.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned choice) {
    if (choice % 16 == 0) return LLVMFuzzerMutate(bytes, size, most);
    saved_drop_checksums(bytes, size);
    saved_tell_lie(bytes, size, &(uint64_t){choice});
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Exercise exercise = exercise_for_fuzzing("weft", (Bytes){bytes, size});
    uint64_t choice = checksum_of((Bytes){bytes, size}) >> 8;
    exercise.only_reads = exercise.silent =
        choice % 16 != 0; /* its findings are stored, so a lie is met mostly in the outputs */
    exercise.twice = choice % 4 == 0;
    Status status = exercise_run(&exercise, (Bytes){bytes, size}).status;
    if (status != STATUS_OK && status != STATUS_INPUT) abort();
    return 0;
}
