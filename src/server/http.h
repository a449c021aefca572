/* HTTP on the loopback address. Each connection has a thread, and each request an arena. */
#pragma once

#include <stdatomic.h>

#include "server/json_writer.h"

enum { SECRET_DIGITS = 32 };

typedef struct {
    Arena *arena;
    void *context;
    struct MHD_Connection *connection;
    Text body;
    Text reply;
    JsonWriter json;        /* writes into `reply` */
    const char *reply_type; /* JSON unless it is set */
} Request;

/* One that fails or raises gets a 4xx with the error's message, or a 5xx if memory ran out. */
typedef struct {
    const char *method, *path;
    Status (*answer)(Request *request, Error *error);
    bool is_public; /* it holds nothing of the trace, and needs no token */
} HttpRoute;

typedef struct {
    const HttpRoute *routes;
    size_t route_count;
    void *context;
    _Atomic uint16_t port; /* 0 for any that is free; http_start() fills it in while requests may come */
    char token[SECRET_DIGITS + 1], launch_code[SECRET_DIGITS + 1];
    atomic_bool awaits_launch;
    const Arena *arena; /* whose budget the requests share */
} Server;

/* It serves until the arena is freed. */
Status http_start(Arena *arena, Server *server, Error *error);

/* An address for a browser's command line, which other users can read. It holds no token, and leads to the page once,
 * and only on a connection that this user has made. */
const char *http_launch_url(Arena *arena, Server *server);

/* NULL if it is absent. */
const char *request_text(const Request *request, const char *name);

/* Raises STATUS_USAGE unless it is a whole number in that range. */
int64_t request_int(const Request *request, const char *name, int64_t least, int64_t most);

/* Takes a number from 0 to `most` and then one separator off a list. Raises STATUS_USAGE if there is none. */
uint32_t request_list_take(const char **list, int64_t most);
