/* What the parts of the MCP server share. */
#pragma once

#include "decode/encoding/json_tree.h"
#include "report/mcp_setup.h"

enum { MOST_OPEN_TRACES = 4 };

typedef struct {
    Arena *arena;      /* NULL if there is none */
    const char *key;   /* its paths */
    const char *stamp; /* of its files */
    uint64_t last_call;
    KeptTrace *kept;
} OpenTrace;

typedef struct {
    Arena *arena; /* of the thread that runs the calls */
    McpSetup setup;
    Progress progress; /* of whichever call is under way */
    uint64_t call_count;
    OpenTrace traces[MOST_OPEN_TRACES];
} McpServer;

/* One call of a tool. */
typedef struct {
    McpServer *server;
    Arena *arena;
    const char *tool;
    json_t *arguments;
    json_t *answer; /* an object, which the tool fills in */
} ToolCall;

/* Returns a string of any bytes, which are mended where they are not UTF-8. NULL gives null. */
static inline json_t *json_of_text(Arena *arena, const char *text) {
    Text valid = {.arena = arena};
    if (text) text_add_utf8(&valid, bytes_of(text));
    return text ? json_string(text_string(&valid)) : json_null();
}
