/* Findings about the .NET runtime. */
#pragma once

#include "analysis/findings.h"

Rule rule_gc, rule_jit, rule_exceptions, rule_locks, rule_thread_pool;
