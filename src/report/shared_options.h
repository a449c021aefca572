/* The options that every command takes. */
#pragma once

#include "report/option.h"
#include "report/render/table_writer.h"

typedef struct {
    LoadRequest load;
    bool is_strict;
    const char *table;       /* the only one that is wanted, or NULL */
    size_t limit;            /* on the rows of a table; 0 if none is given */
    int64_t interval_ns;     /* 0 if none is given */
    const char *output;      /* a file that will be overwritten, and so must be no input; or NULL */
    const char *format_name; /* as it is given, or NULL */
    OutputFormat format;     /* which the front sets */
} SharedOptions;

extern const Option shared_options[];
