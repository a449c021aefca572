#include "server/http.h"

#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <strings.h>

#include "os/network.h"
#include "os/system.h"

#define LAUNCH_PATH "/launch"

enum { MOST_BODY_BYTES = 1 << 20, MOST_CONNECTIONS = 128, IDLE_SECONDS = 300, MOST_HEAD_BYTES = 256 << 10 };

typedef struct {
    Server *server;
    Request request;
    const HttpRoute *route;
    const char *location; /* to send the browser on to; else NULL */
    unsigned code;        /* 0 while all is well */
    Error error;
    Bytes upload;
} Exchange;

const char *request_text(const Request *request, const char *name) {
    return MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

int64_t request_int(const Request *request, const char *name, int64_t least, int64_t most) {
    const char *text = request_text(request, name);
    char *end = NULL;
    errno = 0;
    int64_t number = text ? strtoll(text, &end, 10) : 0;
    if (end == text || *end || errno || number < least || number > most)
        guard_raise(
            STATUS_USAGE,
            text_format(request->arena, "`%s` must be a whole number from %" PRId64 " to %" PRId64, name, least, most));
    return number;
}

uint32_t request_list_take(const char **list, int64_t most) {
    char *end;
    int64_t number = strtoll(*list, &end, 10);
    if (end == *list || number < 0 || number > most)
        guard_raise(STATUS_USAGE, "the address names a bar or a thread that this trace does not have");
    *list = end + (*end != '\0');
    return (uint32_t)number;
}

/* A page elsewhere can point its own name at this address. A tunnel may change the port. */
static bool host_is_loopback(const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if (strncasecmp(host, names[i], size) != 0) continue;
        const char *port = host + size + (host[size] == ':');
        return (host[size] == ':' || !host[size]) && !port[strspn(port, "0123456789")];
    }
    return false;
}

/* It takes as long wherever they differ. */
static bool secret_matches(const char *secret, const char *given) {
    unsigned difference = !given || strlen(given) != SECRET_DIGITS;
    for (size_t i = 0, count = difference ? 0 : SECRET_DIGITS; i < count; i++)
        difference |= (unsigned char)(given[i] ^ secret[i]);
    return difference == 0;
}

static void exchange_refuse(Exchange *exchange, unsigned code, const char *message) {
    exchange->code = code;
    error_set(&exchange->error, STATUS_USAGE, "%s", message);
}

/* The code alone proves nothing, as another user may have read it and come first. Such a try does not use it up. */
static Status launch_answer(Request *request, UNUSED Error *error) {
    Exchange *exchange = (Exchange *)((char *)request - offsetof(Exchange, request));
    Server *server = exchange->server;
    const void *client = MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    if (secret_matches(server->launch_code, request_text(request, "code")) &&
        os_peer_is_own_user(client, server->port) && atomic_exchange(&server->awaits_launch, false))
        exchange->location = text_format(request->arena, "/?token=%s", server->token);
    else
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                        "this address works once, for the user who ran `weft view`; open the one that it printed");
    return STATUS_OK;
}

const char *http_launch_url(Arena *arena, Server *server) {
    server->awaits_launch = true;
    return text_format(arena, "http://127.0.0.1:%u" LAUNCH_PATH "?code=%s", server->port, server->launch_code);
}

static void exchange_route(const Server *server, Exchange *exchange, const char *method, const char *path) {
    static const HttpRoute launch = {"GET", LAUNCH_PATH, launch_answer, true};
    const Request *request = &exchange->request;
    if (strcmp(launch.path, path) == 0) exchange->route = &launch;
    for (size_t i = 0; i < server->route_count; i++)
        if (strcmp(server->routes[i].path, path) == 0) exchange->route = &server->routes[i];
    if (!host_is_loopback(MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, "Host")))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, "open this as 127.0.0.1 or localhost");
    else if (!exchange->route)
        exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "there is no such route");
    else if (strcmp(method, exchange->route->method) != 0)
        exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "this route takes another method");
    else if (!exchange->route->is_public && !secret_matches(server->token, request_text(request, "token")))
        exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                        "the token is missing or wrong; open the whole address that `weft view` printed");
}

static void exchange_guard(Exchange *exchange, Status (*work)(void *exchange)) {
    Status status = exchange->code ? STATUS_OK : guard_call(&exchange->error, work, exchange);
    if (status != STATUS_OK)
        exchange->code =
            status == STATUS_USAGE || status == STATUS_INPUT ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_INTERNAL_SERVER_ERROR;
}

static Status exchange_open(void *self) {
    Request *request = &((Exchange *)self)->request;
    request->body.arena = request->reply.arena = request->arena = arena_new_beside(((Exchange *)self)->server->arena);
    request->json.text = &request->reply;
    return STATUS_OK;
}

static Status exchange_receive(void *self) {
    Exchange *exchange = self;
    if (exchange->request.body.size + exchange->upload.size > MOST_BODY_BYTES)
        return error_set(&exchange->error, STATUS_USAGE, "the request is larger than 1 MB");
    text_add_bytes(&exchange->request.body, exchange->upload);
    return STATUS_OK;
}

static Status exchange_answer(void *self) {
    Exchange *exchange = self;
    return exchange->route->answer(&exchange->request, &exchange->error);
}

static enum MHD_Result exchange_send(Exchange *exchange) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; "
         "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"}};
    const Request *request = &exchange->request;
    Bytes body = exchange->code ? bytes_of(exchange->error.message) : text_bytes(&request->reply);
    struct MHD_Response *response = MHD_create_response_from_buffer(body.size, (void *)body.at, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    MHD_add_response_header(response, "Content-Type",
                            exchange->code        ? "text/plain; charset=utf-8"
                            : request->reply_type ? request->reply_type
                                                  : "application/json");
    for (size_t i = 0; i < COUNT_OF(headers); i++) MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (exchange->location) MHD_add_response_header(response, MHD_HTTP_HEADER_LOCATION, exchange->location);
    unsigned code = exchange->code ? exchange->code : exchange->location ? MHD_HTTP_SEE_OTHER : MHD_HTTP_OK;
    enum MHD_Result result = MHD_queue_response(request->connection, code, response);
    MHD_destroy_response(response);
    return result;
}

/* The library calls it for the head, for each piece of the body, and once more. */
static enum MHD_Result on_request(void *self, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *upload, size_t *upload_size, void **state) {
    (void)version;
    Server *server = self;
    Exchange *exchange = *state;
    if (!exchange) {
        if (!(exchange = *state = calloc(1, sizeof *exchange))) return MHD_NO;
        exchange->request = (Request){.context = server->context, connection};
        exchange->server = server;
        exchange_route(server, exchange, method, path);
        exchange_guard(exchange, exchange_open);
        return MHD_YES;
    }
    exchange->upload = (Bytes){(const uint8_t *)upload, *upload_size};
    exchange_guard(exchange, *upload_size ? exchange_receive : exchange_answer);
    *upload_size = 0;
    if (exchange->upload.size) return MHD_YES;
    enum MHD_Result result = exchange_send(exchange);
    arena_free(exchange->request.arena); /* and with it any lock, before a slow reader has it all */
    exchange->request.arena = NULL;
    return result;
}

static void on_end(void *self, struct MHD_Connection *connection, void **state, enum MHD_RequestTerminationCode why) {
    (void)self, (void)connection, (void)why;
    Exchange *exchange = *state;
    if (exchange) arena_free(exchange->request.arena);
    free(exchange);
    *state = NULL;
}

static void daemon_stop(void *daemon) { MHD_stop_daemon(daemon); }

static bool secret_make(Arena *arena, char *secret) {
    uint8_t bytes[SECRET_DIGITS / 2];
    if (!os_random(bytes, sizeof bytes)) return false;
    Text digits = {.arena = arena};
    text_add_hex(&digits, (Bytes){bytes, sizeof bytes});
    memcpy(secret, text_string(&digits), SECRET_DIGITS + 1);
    return true;
}

Status http_start(Arena *arena, Server *server, Error *error) {
    if (!secret_make(arena, server->token) || !secret_make(arena, server->launch_code))
        return error_set(error, STATUS_OUTPUT, "cannot make a token: %s", strerror(errno));
    server->arena = arena;
    SocketAddress address = os_loopback_address(server->port);
    void **daemon = arena_defer(arena, daemon_stop);
    *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_AUTO | MHD_USE_ITC, server->port,
        NULL, NULL, on_request, server, MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_NOTIFY_COMPLETED, on_end, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MOST_HEAD_BYTES, MHD_OPTION_END);
    if (!*daemon)
        return error_set(error, STATUS_OUTPUT,
                         "cannot listen on port %u of 127.0.0.1: %s; give another --port, or none", server->port,
                         os_listen_failure());
    server->port = MHD_get_daemon_info(*daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    return STATUS_OK;
}
