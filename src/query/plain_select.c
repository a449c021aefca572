/* Recognises `select * from TABLE` and `select COLUMN, ... from TABLE`. */
#include <ctype.h>

#include "base/pattern.h"
#include "query/session.h"

/* A name, one other character, or "" at the end. */
static const char *token_take(Arena *arena, const char **sql) {
    while (isspace((unsigned char)**sql)) ++*sql;
    const char *start = *sql;
    while (isalnum((unsigned char)**sql) || **sql == '_') ++*sql;
    *sql += *sql == start && *start;
    return arena_copy(arena, (Bytes){(const uint8_t *)start, (size_t)(*sql - start)});
}

static bool columns_add(Arena *arena, const TableDecl *decl, const char *name, IndexVec *columns) {
    size_t before = columns->count;
    for (uint32_t i = 0; i < decl->column_count; i++)
        if (decl->columns[i].help && (strcmp(name, "*") == 0 || strcmp(name, decl->columns[i].name) == 0))
            *VEC_ADD(arena, columns) = i;
    return columns->count > before && !sqlite3_keyword_check(name, (int)strlen(name));
}

Status query_plain_select(Query *query, Arena *arena, const char *sql, PlainSelect *select, Error *error) {
    *select = (PlainSelect){0};
    if (query->has_written || scope_is_narrowed(&query->trace->scope) ||
        !caseless_equal(token_take(arena, &sql), "select"))
        return STATUS_OK;
    VEC(const char *) names = {0};
    const char *token;
    do {
        token = token_take(arena, &sql);
        *VEC_ADD(arena, &names) = token;
    } while (*(token = token_take(arena, &sql)) == ',');
    const TableDecl *decl = caseless_equal(token, "from") ? plain_table_named(token_take(arena, &sql)) : NULL;
    if (!decl || sql[strspn(sql, " \t\r\n;")]) return STATUS_OK;
    for (size_t i = 0; i < names.count; i++)
        if (!columns_add(arena, decl, names.at[i], &select->columns)) return STATUS_OK;
    Status status = loader_require(query->loader, decl->part, error);
    if (status == STATUS_OK) select->table = trace_table(query->trace, (TableId)(decl - table_decls));
    return status;
}
