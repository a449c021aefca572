#include "query/conditions.h"

/* Text, which is greater than any number, narrows nothing. */
Span condition_range(int op, sqlite3_value *value) {
    const double exact_below = 0x1p62;
    Span range = {INT64_MIN, INT64_MAX};
    int type = sqlite3_value_numeric_type(value);
    double real = sqlite3_value_double(value);
    if (type != SQLITE_INTEGER && !(type == SQLITE_FLOAT && fabs(real) < exact_below)) return range;
    if (op != SQLITE_INDEX_CONSTRAINT_LT && op != SQLITE_INDEX_CONSTRAINT_LE)
        range.start_ts = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : (int64_t)ceil(real);
    if (op != SQLITE_INDEX_CONSTRAINT_GT && op != SQLITE_INDEX_CONSTRAINT_GE)
        range.end_ts = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : (int64_t)floor(real);
    return range;
}

/* Each text is tried once, which pays only where there are more rows than texts. */
static void pattern_match(Scan *scan, Arena *arena, uint32_t column, int op, const char *pattern) {
    enum { MOST_PATTERN_BYTES = 1000 }; /* SQLite refuses much longer ones, and must get to see them */
    const Strings *strings = scan->scanner->columns[column].strings;
    size_t count = strings_count(strings);
    if (!pattern || strlen(pattern) > MOST_PATTERN_BYTES || count > (scan->end - scan->first) / 2) return;
    bool *kept = ARENA_ARRAY(arena, bool, count);
    for (Str str = 1; str < count; str++)
        kept[str] = (op == SQLITE_INDEX_CONSTRAINT_LIKE ? sqlite3_strlike(pattern, strings_text(strings, str), 0)
                                                        : sqlite3_strglob(pattern, strings_text(strings, str))) == 0;
    scan_match(scan, (Match){column, 0, (int64_t)count - 1, kept});
}

static int64_t raw_of_text(const Column *column, Bytes text) {
    if (column->decl->store == STORE_STR) return strings_find(column->strings, text);
    int64_t raw = 0;
    while (column->decl->labels[raw] && !bytes_equal(text, bytes_of(column->decl->labels[raw]))) raw++;
    return raw;
}

void condition_match(Scan *scan, Arena *arena, uint32_t column, int op, sqlite3_value *value) {
    Store store = scan->scanner->columns[column].decl->store;
    if (store != STORE_STR && store != STORE_ENUM) {
        Span range = condition_range(op, value);
        scan_match(scan, (Match){column, range.start_ts, range.end_ts});
    } else if (sqlite3_value_type(value) == SQLITE_TEXT && op_is_pattern(op)) {
        pattern_match(scan, arena, column, op, (const char *)sqlite3_value_text(value));
    } else if (sqlite3_value_type(value) == SQLITE_TEXT) {
        int64_t raw = raw_of_text(&scan->scanner->columns[column],
                                  (Bytes){sqlite3_value_text(value), (size_t)sqlite3_value_bytes(value)});
        scan_match(scan, (Match){column, raw, raw});
    }
}
