#include "model/value_text.h"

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
