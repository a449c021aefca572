/* Runs a tool. */
#pragma once

#include "mcp/server.h"

/* Fills in the call's answer. The tool must exist. May raise. */
Status tool_run(const ToolCall *call, Error *error);
