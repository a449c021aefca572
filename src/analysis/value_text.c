#include "analysis/value_text.h"

#include <stdio.h>

#include <math.h>

void value_write_number(Text *text, Value value) {
    if (value.kind == VALUE_INT) text_add_int(text, value.integer);
    if (value.kind == VALUE_UINT) text_add_uint(text, (uint64_t)value.integer);
    if (value.kind == VALUE_REAL) text_add_real(text, value.real, false);
}

void value_write_json(Text *text, Value value) {
    if (value.kind == VALUE_NULL || (value.kind == VALUE_REAL && !isfinite(value.real)))
        text_add(text, "null");
    else if (value.kind == VALUE_TEXT)
        text_add_json(text, value_bytes(value));
    else if (value.kind == VALUE_JSON)
        text_add_bytes(text, value_bytes(value));
    else
        value_write_number(text, value);
}

const char *unit_name(Unit unit) {
    return unit == UNIT_DUR                            ? "ns"
           : unit == UNIT_BYTES                        ? "bytes"
           : unit == UNIT_COUNT || unit == UNIT_AMOUNT ? "count"
                                                       : "number";
}

Unit unit_named(const char *name) {
    return strcmp(name, "ns") == 0      ? UNIT_DUR
           : strcmp(name, "bytes") == 0 ? UNIT_BYTES
           : strcmp(name, "count") == 0 ? UNIT_COUNT
                                        : UNIT_RATE;
}

static int64_t whole_of(double amount) { return llround(fmax(fmin(amount, 9e18), -9e18)); }

Value value_in_unit(double amount, Unit unit) {
    return !isfinite(amount) ? value_null() : unit == UNIT_RATE ? value_real(amount) : value_int(whole_of(amount));
}

Label label_in_unit(double amount, Unit unit, bool is_change) {
    double size = fabs(amount);
    Label plain = unit == UNIT_DUR      ? label_dur(whole_of(size))
                  : unit == UNIT_BYTES  ? label_bytes(whole_of(size))
                  : unit == UNIT_SHARE  ? label_share(size)
                  : unit == UNIT_AMOUNT ? label_amount(size)
                  : unit == UNIT_COUNT  ? label_count(whole_of(size))
                                        : label_real(size),
          with_sign;
    snprintf(with_sign.text, sizeof with_sign.text, "%s%.46s",
             amount < 0                ? "-"
             : amount > 0 && is_change ? "+"
                                       : "",
             plain.text);
    return with_sign;
}
