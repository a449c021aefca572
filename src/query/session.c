#include "query/session.h"

int session_guard(Query *query, Status (*work)(void *argument), void *argument) {
    return guard_call(&query->raised, work, argument) == STATUS_OK ? SQLITE_OK : SQLITE_ERROR;
}

void session_result(sqlite3_context *context, Value value, bool lasting) {
    switch (value.kind) {
    case VALUE_NULL: sqlite3_result_null(context); break;
    case VALUE_INT: sqlite3_result_int64(context, value.integer); break;
    case VALUE_REAL: sqlite3_result_double(context, value.real); break;
    case VALUE_UINT: /* SQLite has no such integer, and a real would round it */
        sqlite3_result_text(context, sqlite3_snprintf(32, (char[32]){0}, "%llu", (unsigned long long)value.integer), -1,
                            SQLITE_TRANSIENT);
        break;
    default: /* given a size, SQLite would copy the text to put a NUL after it */
        sqlite3_result_text(context, value.text, lasting && strlen(value.text) == value.size ? -1 : (int)value.size,
                            lasting ? SQLITE_STATIC : SQLITE_TRANSIENT);
    }
}
