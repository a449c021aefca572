/* The messages of the Model Context Protocol: its revision of 2026-07-28, in which each request names its version, and
 * the earlier ones, which start with `initialize`. */
#pragma once

#include "mcp/server.h"

/* Returns the message, or NULL with `*refusal` set to the response. */
json_t *message_parse(Bytes line, json_t **refusal);

/* Whether it may take long. Only then does message_answer() use the server. */
bool message_is_call(const json_t *message);

/* Returns the id of the request that the message cancels, or NULL. */
const json_t *message_cancels(const json_t *message);

/* Returns the token with which a request asks to hear of progress, or NULL. */
json_t *message_progress_token(const json_t *message);

json_t *progress_message(json_t *token, double progress, const char *text);

/* Returns the response, or NULL if none is due. */
json_t *message_answer(McpServer *server, const json_t *message);

/* Writes a message on one line, without its end. The caller frees that. */
char *message_text(const json_t *message);
