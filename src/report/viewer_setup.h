/* What the command line hands to the viewer's server. The two do not know each other. */
#pragma once

#include "load/load.h"
#include "report/option.h"

typedef struct {
    Loader *loader;       /* whose trace has PART(FINDING) */
    const Trace *against; /* an earlier run, or NULL */
    uint16_t port;        /* 0 for any that is free */
    WordVec source_folders;
} ViewerSetup;
