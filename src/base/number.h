/* Decimal numbers in text that has no NUL after it. Each takes the whole text, and nothing else. */
#pragma once

#include "base/bytes.h"

/* The number times 10 to the `decimals`, rounded. It is exact however many digits there are, may have an exponent, and
 * saturates. INT64_MIN if the text is no number. */
int64_t parse_scaled(Bytes text, int decimals);

/* NaN if it is none. */
double parse_real(Bytes text);

/* With or without `0x`. False if it is none. */
bool parse_hex(Bytes text, uint64_t *value);

static inline bool is_digit(uint8_t byte) { return (uint8_t)(byte - '0') <= 9; }
