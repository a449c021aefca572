/* Findings from samples and slices, whatever format they came from. */
#pragma once

#include "analysis/findings.h"

Rule rule_hot_function, rule_slices;
