/* Any message to the MCP server gets a response that can be written, or none. It may read only the folder of the stored
 * samples, so that calls reach their tools. */
#include <stdlib.h>

#include "mcp/protocol.h"
#include "os/clock.h"

static int64_t deadline_ns;

/* A statement may never end. */
static bool is_in_time(UNUSED void *context, UNUSED const char *doing, UNUSED uint64_t done, UNUSED uint64_t total) {
    return os_now_ns() < deadline_ns;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const char *folder = "tests/stored";
    static McpServer server;
    if (!server.arena) server = (McpServer){arena_new(NULL), {{&folder, 1}}, {is_in_time}};
    deadline_ns = os_now_ns() + 1000000000;
    json_t *response = NULL, *message = message_parse((Bytes){bytes, size}, &response);
    if (message) response = message_answer(&server, message);
    char *text = response ? message_text(response) : NULL;
    if (response ? !text || strchr(text, '\n') : !message || message_is_call(message)) abort();
    free(text);
    json_decref(message);
    json_decref(response);
    return 0;
}
