/* One request to a server. */
#pragma once

#include <stdio.h>

#include "base/arena.h"
#include "base/progress.h"

typedef struct {
    enum { DOWNLOAD_DONE, DOWNLOAD_ABSENT, DOWNLOAD_UNREACHABLE, DOWNLOAD_FAILED, DOWNLOAD_CANCELLED } kind;
    const char *cause; /* of the two kinds of failure */
    const char *path;  /* where libdebuginfod has put the file */
} Download;

/* `doing` is what the progress line says. */
Download url_download(Arena *arena, const char *url, FILE *to, const Progress *progress, const char *doing);

/* Asks the servers of DEBUGINFOD_URLS, and leaves the file in libdebuginfod's own cache. */
Download debuginfod_download(Arena *arena, const char *build_id, bool wants_executable, const Progress *progress,
                             const char *doing);
