#include "report/render/csv.h"

#include "analysis/value_text.h"

static void cell_add_csv(Text *text, Value value, bool terminal) {
    if (value.kind != VALUE_TEXT && value.kind != VALUE_JSON) {
        value_write_number(text, value);
        return;
    }
    /* Empty text is quoted, to tell it from NULL. */
    bool quoted = value.size == 0 || strcspn(value.text, ",\"\r\n") < value.size;
    if (quoted) text_add_char(text, '"');
    if (value.size > 0 && value.text[0] && strchr("=+-@\t\r", value.text[0])) text_add_char(text, '\'');
    for (Bytes rest = value_bytes(value); rest.size > 0;) {
        const uint8_t *quote = memchr(rest.at, '"', rest.size);
        size_t size = quote ? (size_t)(quote - rest.at) + 1 : rest.size;
        (terminal ? text_add_printable : text_add_printable_lines)(text, (Bytes){rest.at, size});
        if (quote) text_add_char(text, '"');
        rest = (Bytes){rest.at + size, rest.size - size};
    }
    if (quoted) text_add_char(text, '"');
}

/* Readers skip an empty line, so a lone NULL is quoted. */
void csv_add_row(Text *text, const Value *values, size_t count, bool terminal) {
    if (count == 1 && values[0].kind == VALUE_NULL) text_add(text, "\"\"");
    for (size_t i = 0; i < count; i++) {
        cell_add_csv(text, values[i], terminal);
        text_add_char(text, i + 1 < count ? ',' : '\n');
    }
}
