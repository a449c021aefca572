/* What the command line hands to the MCP server. The two do not know each other. */
#pragma once

#include "report/report.h"

typedef struct {
    PathVec folders;        /* under which it may read; a relative path starts from the first */
    NamedOptionVec options; /* for every load */
} McpSetup;
