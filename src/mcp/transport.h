/* The MCP server, on standard input and output. */
#pragma once

#include "report/mcp_setup.h"

/* Serves until the input ends and the calls that came before that are answered. */
Status mcp_serve(Arena *arena, McpSetup setup, Error *error);
