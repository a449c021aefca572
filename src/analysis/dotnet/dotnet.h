/* From the .NET runtime's events to tables. It sees typed records in time order, and never which transport they came
 * by. */
#pragma once

#include "decode/pass/pass.h"

/* The `tag` of a CodeRange for a precompiled method of which only the entry is known, and which is taken to reach the
 * next. */
enum { DOTNET_END_UNKNOWN = 1 };

/* That of code which takes over from a running method: on-stack replacement. */
enum { DOTNET_REPLACEMENT = 2 };
