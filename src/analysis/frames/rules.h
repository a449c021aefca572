/* Findings from frames and tasks. */
#pragma once

#include "analysis/findings.h"

Rule rule_frames, rule_critical_tasks;
