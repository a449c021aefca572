/* The viewer's server. docs/viewer.md lists its routes. */
#pragma once

#include "load/load.h"

/* Serves until the arena is freed, and gives the address. If `launch_url` is not NULL, that gets an address for a
 * browser's command line; see http_launch_url(). The loader's trace has PART(FINDING). `against` may be NULL. */
Status server_start(Arena *arena, Loader *loader, const Trace *against, uint16_t port, const char **url,
                    const char **launch_url, Error *error);
