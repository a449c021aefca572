/* Built once for each Decompressor, which FUZZ_DECOMPRESS names. The first two bytes give the room for the output. */
#include <stdlib.h>

#include "base/windows_lz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size < 2) return 0;
    size_t room = 1 + 3 * (size_t)load_u16(bytes);
    uint8_t *out = malloc(room);
    if (out && FUZZ_DECOMPRESS((Bytes){bytes + 2, size - 2}, out, room) > room) abort();
    free(out);
    return 0;
}
