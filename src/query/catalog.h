/* The schema, as result tables. The context's `name` chooses tables. */
#pragma once

#include "analysis/context.h"

Analysis catalog_tables; /* `rows` is NULL for a table that is not built */
Analysis catalog_columns, catalog_functions;
