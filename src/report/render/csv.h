/* Rows as CSV. Text that a spreadsheet would run as a formula gets a `'` before it. */
#pragma once

#include "base/text.h"
#include "model/value.h"

/* On a `terminal`, line breaks in text are made visible too. */
void csv_add_row(Text *text, const Value *values, size_t count, bool terminal);
