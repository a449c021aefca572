/* Cores against time, a character for each interval. */
#pragma once

#include "report/report.h"

void heat_map_write(const Report *report, Output *out);
