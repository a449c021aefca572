/* The viewer's server. docs/viewer.md lists its routes. */
#pragma once

#include "report/viewer_setup.h"

/* Serves until the arena is freed, and gives the address. If `launch_url` is not NULL, that gets an address for a
 * browser's command line; see http_launch_url(). */
Status server_start(Arena *arena, ViewerSetup setup, const char **url, const char **launch_url, Error *error);
