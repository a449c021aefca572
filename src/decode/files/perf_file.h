/* The frame of perf.data, for its reader and for the recorder. */
#pragma once

#include "base/cursor.h"

enum { FILE_HEADER_BYTES = 104, SECTION_BYTES = 16 };

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS,
    FEATURE_HOST,
    FEATURE_RELEASE,
    FEATURE_ARCH = 6,
    FEATURE_CPUS,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES,
    FEATURE_FOLDER = 24,
    FEATURE_CLOCK = 29,
    FEATURE_COUNT = 256,
};

typedef struct {
    uint64_t start, size, offset;
    Bytes build_id; /* empty if the record has none */
    Bytes path;
} PerfMapping;

/* What follows the pid and the tid in an MMAP record, or in its second form, MMAP2. */
PerfMapping perf_mapping_read(Cursor *in, bool is_second_form, bool has_build_id);
