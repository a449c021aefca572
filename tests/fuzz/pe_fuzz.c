/* The table of functions in a PE image. The last two bytes give the place that is looked up. */
#include <stdlib.h>

#include "symbols/pe_functions.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size >= 2 && pe_offset_in_function((Bytes){bytes, size}, load_u16(bytes + size - 2)) < -1) abort();
    return 0;
}
