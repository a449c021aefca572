#include "report/render/cell.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/profile/names.h"
#include "base/units.h"

void cell_add_text(Text *text, Value value, Unit unit, int64_t origin_ts) {
    if (value.kind == VALUE_NULL) return;
    if (value.kind == VALUE_TEXT || value.kind == VALUE_JSON) {
        text_add_printable(text, value_bytes(value));
        return;
    }
    switch (unit) {
    case UNIT_COUNT: text_add(text, label_count(value.integer).text); break;
    case UNIT_TS: text_add(text, label_seconds(value.integer - origin_ts, 6).text); break;
    case UNIT_EXACT_TS: text_add(text, label_seconds(value.integer - origin_ts, 9).text); break;
    case UNIT_DUR: text_add(text, label_dur(value.integer).text); break;
    case UNIT_BYTES: text_add(text, label_bytes(value.integer).text); break;
    case UNIT_BYTES_PER_SECOND:
        text_addf(text, "%s/s", label_bytes(llround(fmin(value_number(value), 9e18))).text);
        break;
    case UNIT_RATE: text_add(text, label_real(value_number(value)).text); break;
    case UNIT_AMOUNT: text_add(text, label_amount(value_number(value)).text); break;
    case UNIT_SHARE: text_add(text, label_share(value_number(value)).text); break;
    case UNIT_ADDRESS: text_addf(text, "0x%" PRIx64, (uint64_t)value.integer); break;
    case UNIT_BOOL: text_add(text, value.integer ? "yes" : ""); break;
    default: value_write_number(text, value); break;
    }
}

void cell_add_in_row(Text *text, const ResultColumn *columns, const Value *row, size_t column, int64_t origin_ts) {
    Unit unit = columns[column].unit;
    if ((unit == UNIT_FUNCTION || unit == UNIT_FILE_NAME) && row[column].kind == VALUE_TEXT) {
        const char *whole = row[column].text;
        cell_add_text(
            text, value_text(unit == UNIT_FUNCTION ? function_as_written(text->arena, whole) : text_file_name(whole)),
            unit, origin_ts);
        return;
    }
    if (row[column].kind == VALUE_NULL || (unit != UNIT_OF_ROW && !columns[column].is_change)) {
        cell_add_text(text, row[column], unit, origin_ts);
        return;
    }
    for (size_t i = 0; unit == UNIT_OF_ROW; i++)
        if (strcmp(columns[i].name, "unit") == 0) unit = unit_named(row[i].text);
    text_add(text, label_in_unit(value_number(row[column]), unit, columns[column].is_change).text);
}

const char *column_heading(Arena *arena, const ResultColumn *column) {
    if (column->heading) return column->heading;
    if (strcmp(column->name, "ts") == 0) return "at";
    char *heading = arena_copy(arena, bytes_of(column->name)), *last = strrchr(heading, '_');
    if (last && (strcmp(last, "_dur") == 0 || strcmp(last, "_bytes") == 0)) *last = '\0';
    for (char *at = heading; (at = strchr(at, '_'));) *at = ' ';
    return heading;
}
