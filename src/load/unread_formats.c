#include "load/unread_formats.h"

#include "base/lines.h"

static bool head_has(Bytes bytes, const char *text) {
    enum { HEAD_BYTES = 4096 };
    return bytes_find((Bytes){bytes.at, MIN(bytes.size, HEAD_BYTES)}, text);
}

static bool is_json_with(Bytes bytes, const char *first, const char *second) {
    return bytes_start_with(bytes_trim(bytes_without_bom(bytes)), bytes_of("{")) && head_has(bytes, first) &&
           head_has(bytes, second);
}

/* Of the many files in a `.trace` folder, this is `form.template`: a property list that describes the runs. */
static bool is_instruments_run(Bytes bytes) { return bytes_find(bytes, "com.apple.xray"); }

static bool is_instruments_xml(Bytes bytes) {
    return head_has(bytes, "<trace-query-result") || head_has(bytes, "<trace-toc");
}

static bool is_instruments_copy(Bytes bytes) {
    Bytes line = bytes_split(&bytes, '\n');
    return head_has(line, "\tSymbol Name") && head_has(line, "Self");
}

/* The first line that names the format is optional. */
static bool is_callgrind(Bytes bytes) {
    return bytes_start_with(bytes, bytes_of("# callgrind format")) ||
           ((bytes_start_with(bytes, bytes_of("events:")) || head_has(bytes, "\nevents:")) && head_has(bytes, "\nfn="));
}

static bool is_massif(Bytes bytes) { return head_has(bytes, "\ntime_unit: "); }
static bool is_go_trace(Bytes bytes) { return head_has((Bytes){bytes.at, MIN(bytes.size, 16u)}, " trace"); }
static bool is_art_stream(Bytes bytes) { return bytes.size > 5 && bytes.at[5] == 0; }
static bool is_v8_snapshot(Bytes bytes) { return is_json_with(bytes, "\"snapshot\"", "\"node_fields\""); }
static bool is_v8_heap_profile(Bytes bytes) { return is_json_with(bytes, "\"head\"", "\"selfSize\""); }

/* It holds a Firefox profile, but one whose samples were moved to another clock than its markers. */
static bool is_firefox_devtools(Bytes bytes) {
    return is_json_with((Bytes){bytes.at, MIN(bytes.size, 300u)}, "\"label\"", "\"duration\"") &&
           head_has(bytes, "\"markers\"");
}

/* A list of spans, or a list of such lists. */
static bool is_zipkin(Bytes bytes) {
    return bytes_start_with(bytes_trim(bytes_without_bom(bytes)), bytes_of("[")) && head_has(bytes, "\"traceId\"") &&
           (head_has(bytes, "\"localEndpoint\"") || head_has(bytes, "\"binaryAnnotations\""));
}

/* The name of the file's first object follows the magic and 15 bytes about it. */
static bool first_object_has(Bytes bytes, const char *name) {
    return head_has((Bytes){bytes.at, MIN(bytes.size, 100u)}, name);
}
static bool is_gcdump(Bytes bytes) { return first_object_has(bytes, "GCHeapDump"); }
static bool is_etlx(Bytes bytes) { return first_object_has(bytes, ".TraceLog"); }

/* The type of file is 4 in both, and an ELF file may have either byte order. */
static bool is_elf_core(Bytes bytes) {
    return bytes.size > 17 && load_u16(bytes.at + 16) == (bytes.at[5] == 2 ? 4 << 8 : 4);
}
static bool is_mach_core(Bytes bytes) { return bytes.size > 15 && load_u32(bytes.at + 12) == 4; }

#define MAGIC(text) \
    { (const uint8_t *)(text), sizeof(text) - 1 }
#define SERIALIZER "\x14\0\0\0!FastSerialization.1"

#define FOR_TRACY "open it in Tracy, or record the program with `weft record`"
#define FOR_INSTRUMENTS \
    "take the call tree with Edit > Deep Copy in Instruments, and give Weft what FlameGraph's `stackcollapse-instruments.pl` makes of that"
#define BY_SPEEDSCOPE "open it in speedscope, and give Weft what its Export button saves"
#define FOR_JAVA_HEAP "to see what allocates, give Weft a flight recording (.jfr)"
#define FOR_ART "record with Perfetto or `simpleperf record` instead"
#define FOR_DUMP "it holds one moment and no times, so open it in a debugger, or record the program with `weft record`"

static const UnreadFormat unread_formats[] = {
    {"a Tracy capture", FOR_TRACY, MAGIC("tr\xfdP")},
    {"a Tracy capture", FOR_TRACY, MAGIC("tlZ\4")},
    {"a Tracy capture", FOR_TRACY, MAGIC("tZst")},
    {"part of an Instruments trace", FOR_INSTRUMENTS, MAGIC("bplist00"), is_instruments_run},
    {"an XML export of an Instruments trace", FOR_INSTRUMENTS, MAGIC("<"), is_instruments_xml},
    {"a call tree from Instruments", "give Weft what FlameGraph's `stackcollapse-instruments.pl` makes of it",
     MAGIC(""), is_instruments_copy, "folded"},
    {"a callgrind profile", BY_SPEEDSCOPE, MAGIC(""), is_callgrind, "folded"},
    {"a simpleperf report", "give Weft the perf.data that it was made from", MAGIC("SIMPLEPERF")},
    {"an Android method trace", FOR_ART, MAGIC("*version\n")},
    {"an Android method trace", FOR_ART, MAGIC("SLOW"), is_art_stream},
    {"a Go execution trace",
     "give Weft what `go tool trace -pprof=TYPE` writes, for the type sync, sched, syscall or net", MAGIC("go 1."),
     is_go_trace},
    {"part of a uftrace recording", "give Weft what `uftrace dump --chrome` writes", MAGIC("Ftrace!\0")},
    {"a Fuchsia trace", "open it in Perfetto", MAGIC("\x10\0\4FxT\x16\0")},
    {"a list of Zipkin's spans", "export them as OTLP, which the OpenTelemetry Collector can make of them", MAGIC(""),
     is_zipkin},
    {"a recording from the old panel of Firefox's developer tools", BY_SPEEDSCOPE, MAGIC(""), is_firefox_devtools},
    {"a gprof profile", "record the program with `weft record`, which needs no -pg", MAGIC("gmon\1\0\0\0")},
    {"a log of V8's --prof", "record with `node --cpu-prof` instead", MAGIC("v8-version,")},
    {"an index that PerfView or TraceEvent made (.etlx)", "give Weft the .etl or .nettrace file that it was made from",
     MAGIC(SERIALIZER), is_etlx, "nettrace"},

    {"a .NET heap dump (.gcdump)", "take a snapshot with `weft record --heap` instead", MAGIC(SERIALIZER), is_gcdump,
     "nettrace"},
    {"a Java heap dump (HPROF)", FOR_JAVA_HEAP, MAGIC("JAVA PROFILE 1.0")},
    {"a Java heap dump (PHD)", FOR_JAVA_HEAP, MAGIC("\0\x12portable heap dump")},
    {"a V8 heap snapshot", "open it in the Memory panel of Chrome's DevTools", MAGIC(""), is_v8_snapshot},
    {"a V8 heap profile", BY_SPEEDSCOPE, MAGIC(""), is_v8_heap_profile},
    {"a Massif heap profile", "read it with Valgrind's `ms_print`", MAGIC("desc: "), is_massif, "folded"},
    {"a minidump", FOR_DUMP, MAGIC("MDMP\x93\xa7")},
    {"a Windows crash dump", FOR_DUMP, MAGIC("PAGEDU")},
    {"a core dump", FOR_DUMP, MAGIC("\177ELF"), is_elf_core},
    {"a core dump", FOR_DUMP, MAGIC("\xcf\xfa\xed\xfe"), is_mach_core},
};

static bool format_matches(const UnreadFormat *format, Bytes bytes) {
    return bytes.size > 0 && bytes_start_with(bytes, format->magic) && (!format->confirm || format->confirm(bytes));
}

const UnreadFormat *unread_format_of(Bytes bytes) {
    for (const UnreadFormat *format = unread_formats; format < unread_formats + COUNT_OF(unread_formats); format++)
        if (format_matches(format, bytes)) return format;
    return NULL;
}

bool unread_format_is_mistaken(Bytes bytes, const char *format_name) {
    for (const UnreadFormat *format = unread_formats; format < unread_formats + COUNT_OF(unread_formats); format++)
        if (format->mistaken_for && strcmp(format->mistaken_for, format_name) == 0 && format_matches(format, bytes))
            return true;
    return false;
}
