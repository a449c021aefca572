/* The traces that the server may read, and those that it keeps open. */
#pragma once

#include "mcp/server.h"

/* Adds the path, or the list of paths, that an argument has. Fails for one that leads outside the server's folders, or
 * is a folder with a link that does. */
Status paths_take(const ToolCall *call, const char *argument, PathVec *paths, Error *error);

/* Sets `report->kept` to the trace of its inputs. It is loaded, with the report's parts, unless it is open and
 * unchanged. */
Status open_trace_take(const ToolCall *call, Report *report, Error *error);
