/* Values as plain text. */
#pragma once

#include "base/text.h"
#include "model/value.h"

/* Adds nothing unless it is a number. */
void value_write_number(Text *text, Value value);

void value_write_json(Text *text, Value value);
