/* The schema, as result tables. */
#pragma once

#include "analysis/context.h"

/* Whether a table is public and matches the pattern, which may be NULL. */
static inline bool catalog_has_table(TableId id, const char *pattern) {
    return table_decls[id].help && pattern_matches(pattern, table_decls[id].name);
}

typedef struct {
    const char *type;
    const char *unit, *references; /* each may be NULL */
} CatalogColumn;

CatalogColumn catalog_column(const Trace *trace, TableId id, uint32_t column);

/* `pattern` chooses tables or functions by name, and is NULL for all. */
typedef ResultTable *CatalogTable(const AnalysisContext *context, const char *pattern);

CatalogTable catalog_tables; /* `rows` is NULL for a table that is not built */
CatalogTable catalog_columns, catalog_functions;
