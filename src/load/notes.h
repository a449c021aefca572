/* Tells a note from a profile. Any line that ends in a number, such as "build 1234", is a folded stack, so a file that
 * the user did not name must show more than that. */
#pragma once

#include "load/inputs.h"

/* Whether an input that passes for folded stacks has neither the name nor the call stacks of such a file. */
bool input_is_note(const Input *input);
