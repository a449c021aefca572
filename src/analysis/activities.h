/* Slices from the Start and Stop events of EventSources and other providers that describe themselves. */
#pragma once

#include "decode/pass/pass.h"

void activities_listen(Pass *pass);
