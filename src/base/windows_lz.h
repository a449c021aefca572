/* The three compressions of Windows, after [MS-XCA]. */
#pragma once

#include "base/bytes.h"

/* Fills `out` until it is full, or the input ends or stops making sense. Returns how many bytes that was. */
typedef size_t Decompressor(Bytes in, uint8_t *out, size_t out_size);

Decompressor xpress_decompress, xpress_huffman_decompress, lznt1_decompress;
