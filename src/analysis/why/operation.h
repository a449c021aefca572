/* Splits the time of an operation, or of a call: its awaits, and what each thread did for it. */
#pragma once

#include "analysis/why/explain.h"

ShareVec explain_operation(Explainer *explainer, Arena *arena, Stretch stretch);
