/* Reads which event the samples of a sequence count. */
#include "import/perfetto/reader.h"

/* Time and cycles both measure CPU time. */
Timebase timebase_of(Reader *reader, Bytes defaults) {
    enum { TIMEBASE = 1, PERIOD = 1, FREQUENCY, TRACEPOINT, COUNTER, RAW, NAME = 10, TRACEPOINT_NAME = 1, CYCLES = 10 };
    static const char *const names[] = {"cpu",
                                        "cpu",
                                        "page-faults",
                                        "cpu",
                                        "context-switches",
                                        "cpu-migrations",
                                        "minor-faults",
                                        "major-faults",
                                        "alignment-faults",
                                        "emulation-faults",
                                        "cpu",
                                        "instructions",
                                        "cache-references",
                                        "cache-misses",
                                        "branches",
                                        "branch-misses"};
    ProtoField outer[TIMEBASE + 1], fields[NAME + 1], tracepoint[TRACEPOINT_NAME + 1];
    proto_pick(defaults, outer, COUNT_OF(outer));
    proto_pick(outer[TIMEBASE].bytes, fields, COUNT_OF(fields));
    proto_pick(fields[TRACEPOINT].bytes, tracepoint, COUNT_OF(tracepoint));
    uint64_t counter = fields[COUNTER].value, hz = fields[FREQUENCY].value;
    int64_t period = (int64_t)MIN(fields[PERIOD].value, UINT32_MAX);
    Timebase timebase = {.weight = MAX(period, 1)};
    if (!fields[TRACEPOINT].number && !fields[RAW].number && counter < COUNT_OF(names)) {
        timebase.kind = trace_intern(reader->trace, names[counter]);
        if (strcmp(names[counter], "cpu") != 0) return timebase;
        return (Timebase){timebase.kind, 1, hz ? (int64_t)(NS_PER_SECOND / hz) : counter == CYCLES ? 0 : period};
    }
    Bytes name = fields[NAME].number ? fields[NAME].bytes : tracepoint[TRACEPOINT_NAME].bytes;
    timebase.kind = strings_add(&reader->trace->strings, name.size ? name : bytes_of("counter"));
    return timebase;
}
