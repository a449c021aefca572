/* Text as the kernel prints an event: `name=value name=value`, in which a value may have spaces. */
#pragma once

#include "base/lines.h"

/* Takes the next field off the text. What comes before the first has an empty name. False at the end. */
bool words_next(Bytes *rest, Bytes *name, Bytes *value);

/* Fills `values` with the fields that have these names; an absent one is empty. */
void words_pick(Bytes text, const char *const *names, Bytes *values, size_t count);
