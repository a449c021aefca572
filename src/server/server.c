#include "server/server.h"

#include "report/about.h"
#include "server/viewer.h"

static const Route routes[] = {{"GET", "/", route_page, true},         {"GET", "/app.js", route_script, true},
                               {"GET", "/app.css", route_style, true}, {"GET", "/icon.svg", route_icon, true},
                               {"GET", "/api/trace", route_trace},     {"GET", "/api/overview", route_overview},
                               {"GET", "/api/run", route_run},         {"GET", "/api/tracks", route_tracks},
                               {"GET", "/api/tiles", route_tiles},     {"GET", "/api/bar", route_bar},
                               {"GET", "/api/arrows", route_arrows},   {"GET", "/api/search", route_search},
                               {"GET", "/api/locate", route_locate},   {"POST", "/api/sql", route_sql},
                               {"POST", "/api/cancel", route_cancel}};

Status server_start(Arena *arena, Loader *loader, const Trace *against, uint16_t port, const char **url,
                    const char **launch_url, Error *error) {
    Server *server = ARENA_NEW(arena, Server);
    *server = (Server){routes, COUNT_OF(routes),
                       viewer_new(arena, loader, against, about_name(arena, &loader->request)), port};
    Status status = http_start(arena_new(arena), server, error);
    if (status != STATUS_OK) return status;
    *url = text_format(arena, "http://127.0.0.1:%u/?token=%s", server->port, server->token);
    if (launch_url) *launch_url = http_launch_url(arena, server);
    return STATUS_OK;
}
