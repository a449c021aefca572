#include "server/server.h"

#include "report/about.h"
#include "server/viewer.h"

static const HttpRoute routes[] = {{"GET", "/", route_page, true},         {"GET", "/app.js", route_script, true},
                                   {"GET", "/app.css", route_style, true}, {"GET", "/icon.svg", route_icon, true},
                                   {"GET", "/api/trace", route_trace},     {"GET", "/api/overview", route_overview},
                                   {"GET", "/api/run", route_run},         {"GET", "/api/tracks", route_tracks},
                                   {"GET", "/api/tiles", route_tiles},     {"GET", "/api/bar", route_bar},
                                   {"GET", "/api/arrows", route_arrows},   {"GET", "/api/search", route_search},
                                   {"GET", "/api/locate", route_locate},   {"POST", "/api/sql", route_sql},
                                   {"POST", "/api/cancel", route_cancel},  {"GET", "/api/progress", route_progress},
                                   {"GET", "/api/finding", route_finding}, {"GET", "/api/path", route_path},
                                   {"GET", "/api/steps", route_steps},     {"GET", "/api/step", route_step}};

static Viewer *viewer_new(Arena *arena, ViewerSetup setup, const char *name) {
    Viewer *viewer = ARENA_NEW(arena, Viewer);
    Loader *loader = setup.loader;
    *viewer = (Viewer){loader,
                       setup.against,
                       {setup.against, loader->trace},
                       timeline_new(arena, loader->trace),
                       name,
                       setup.source_folders,
                       path_cache_new(arena),
                       .cancelled_id = -1,
                       .download_id = -1};
    os_rwlock_init(&viewer->lock);
    loader->request.read.progress = (Progress){0};
    return viewer;
}

Status server_start(Arena *arena, ViewerSetup setup, const char **url, const char **launch_url, Error *error) {
    Server *server = ARENA_NEW(arena, Server);
    *server = (Server){routes, COUNT_OF(routes), viewer_new(arena, setup, about_name(arena, &setup.loader->request)),
                       setup.port};
    Status status = http_start(arena_new(arena), server, error);
    if (status != STATUS_OK) return status;
    *url = text_format(arena, "http://127.0.0.1:%u/?token=%s", server->port, server->token);
    if (launch_url) *launch_url = http_launch_url(arena, server);
    return STATUS_OK;
}
