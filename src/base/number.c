#include "base/number.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

static const uint8_t *digits_end(const uint8_t *at, const uint8_t *end) {
    while (at < end && is_digit(*at)) at++;
    return at;
}

int64_t parse_scaled(Bytes text, int decimals) {
    enum { MOST_EXPONENT = 999 };
    if (text.size == 0) return INT64_MIN;
    const uint8_t *end = text.at + text.size, *first = text.at + (*text.at == '-' || *text.at == '+'),
                  *point = digits_end(first, end),
                  *after = point < end && *point == '.' ? digits_end(point + 1, end) : point;
    if (point == first && after <= point + 1) return INT64_MIN;
    int64_t exponent = 0, value = 0;
    if (after < end && (*after | 0x20) == 'e' && !memchr(after + 1, *after, (size_t)(end - after - 1)) &&
        !memchr(after + 1, *after ^ 0x20, (size_t)(end - after - 1)))
        exponent = parse_scaled((Bytes){after + 1, (size_t)(end - after - 1)}, 0);
    else if (after < end)
        return INT64_MIN;
    if (exponent == INT64_MIN) return INT64_MIN;
    int64_t wanted = point - first + decimals + MAX(MIN(exponent, MOST_EXPONENT), -MOST_EXPONENT);
    for (const uint8_t *at = first; wanted >= 0; wanted--) {
        at += at == point && at < after;
        int digit = at < after ? *at++ - '0' : 0;
        if (wanted > 0 ? __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value)
                       : __builtin_add_overflow(value, digit >= 5, &value))
            return *text.at == '-' ? -INT64_MAX : INT64_MAX;
    }
    return *text.at == '-' ? -value : value;
}

double parse_real(Bytes text) {
    char copy[64], *end;
    if (text.size == 0 || text.size >= sizeof copy) return NAN;
    memcpy(copy, text.at, text.size);
    copy[text.size] = '\0';
    double value = strtod(copy, &end);
    return end == copy + text.size ? value : NAN;
}

bool parse_hex(Bytes text, uint64_t *value) {
    size_t first = bytes_start_with(text, bytes_of("0x")) ? 2 : 0;
    *value = 0;
    for (size_t i = first; i < text.size; i++) {
        if (!isxdigit(text.at[i])) return false;
        *value = *value << 4 | (is_digit(text.at[i]) ? text.at[i] - (unsigned)'0' : (text.at[i] | 0x20u) - 'a' + 10);
    }
    return text.size > first && text.size - first <= 16;
}
