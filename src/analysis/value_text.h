/* Values as plain text. */
#pragma once

#include "analysis/result_table.h"
#include "base/text.h"
#include "base/units.h"

/* Adds nothing unless it is a number. */
void value_write_number(Text *text, Value value);

void value_write_json(Text *text, Value value);

/* `ns`, `bytes`, `count` or `number`, and back. */
const char *unit_name(Unit unit);
Unit unit_named(const char *name);

/* Whole, unless the unit is `number`. NULL for NaN. */
Value value_in_unit(double amount, Unit unit);

/* As text shows it; with its sign if `is_change`. */
Label label_in_unit(double amount, Unit unit, bool is_change);
