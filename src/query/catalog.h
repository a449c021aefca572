/* The schema, as sheets. The inquiry's `name` chooses tables. */
#pragma once

#include "analysis/inquiry.h"

Analysis catalog_tables; /* `rows` is NULL for a table that is not built */
Analysis catalog_columns, catalog_functions;
