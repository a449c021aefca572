/* The state of one pass over perf.data. */
#pragma once

#include "base/sort.h"
#include "decode/linux/tracepoint.h"
#include "import/perf/records.h"
#include "symbols/unwind.h"

/* What a sample has, as bits of `sample_type`. */
enum {
    HAS_IP = 1,
    HAS_TID = 2,
    HAS_TIME = 4,
    HAS_ADDRESS = 8,
    HAS_COUNTS = 0x10,
    HAS_CHAIN = 0x20,
    HAS_ID = 0x40,
    HAS_CPU = 0x80,
    HAS_PERIOD = 0x100,
    HAS_STREAM = 0x200,
    HAS_RAW = 0x400,
    HAS_BRANCHES = 0x800,
    HAS_REGISTERS = 0x1000,
    HAS_STACK = 0x2000,
    HAS_IDENTIFIER = 0x10000,
};

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT };

/* The `config` of a software event. */
enum { CPU_CLOCK, TASK_CLOCK, ALL_FAULTS, MINOR_FAULTS = 5, MAJOR_FAULTS, DUMMY = 9 };

/* The bits of a record's `misc`. */
enum { MODE_MASK = 7, MODE_KERNEL = 1, MISC_FIRST = 1 << 13, MISC_SECOND = 1 << 14, MISC_THIRD = 1 << 15 };

/* One of the events that were asked for. */
typedef struct {
    uint32_t type;
    uint64_t config, period, sample_type, read_format, branch_type, register_mask;
    bool has_fixed_period, tags_all_records, sees_kernel, is_inherited;
    Str name;
    uint32_t event_type;          /* NONE until it has a sample */
    bool is_wanted;               /* as rows of `event` */
    const Tracepoint *tracepoint; /* may be NULL */
    bool is_cpu_time;             /* it goes into `sampled_dur` */
    bool tells_faults;            /* each of its samples is a row of `page_fault` */
    bool tells_switches;          /* its samples have the stacks of threads that leave their cores */
    uint16_t max_stack;           /* the most frames that the kernel lists */
} Attributes;

/* When, where and in whom a record happened. */
typedef struct {
    int64_t ts; /* NULL_INT for one that perf made up, of how things stood at the start */
    int32_t pid, tid;
    uint16_t cpu;
} Stamp;

/* A record that must be taken in time order. */
typedef struct {
    int64_t key;
    Stamp stamp;
    Record record;
} Change;

typedef struct {
    Str path, build_id;
    uint64_t offset; /* in the file */
    bool is_file, is_binary;
} Mapping;

/* Whose mappings a process has, apart from its own, and when they changed. */
typedef struct {
    uint32_t parent_plus_1;
    int64_t fork_ts, exec_ts; /* the latter is INT64_MAX if it has not happened */
    IntVec changes;
} Ancestry;

typedef struct {
    Pass *pass;
    Trace *trace;
    Kernel *kernel;
    Sections sections;
    int64_t offset_ns;

    VEC(Attributes) events;
    Map event_indexes; /* by the ids of their streams */
    Map build_ids;     /* by path */
    Bytes tracing_data;
    const char *host, *release, *clock; /* each may be NULL */
    uint64_t reference_ns;              /* a time of its clock, and the wall time then or NULL_INT */
    int64_t reference_wall_ns;
    bool is_folder_part, has_switch_events;
    bool asks_switches, sees_cores; /* switch records were asked for; some were of whole cores */

    VEC(Bytes) units; /* of whole records */
    VEC(Change) changes;
    VEC(Mapping) mappings; /* by the `tag` of an image */
    VEC(Ancestry) ancestries;
    CodeRangeList images; /* of processes and of KERNEL_UPID */
    Bytes kernel_anchor;  /* a symbol, and where it was: the kernel moves at each boot */
    uint64_t kernel_anchor_address;
    Map frame_indexes[2]; /* by `is_return`, process and address, where time makes no difference */
    VEC(StackFrame) frames;
    const UnwindMachine *machine; /* NULL if its stacks cannot be unwound */

    size_t id_at;        /* in a sample that has no identifier */
    uint64_t *addresses; /* MOST_FRAMES */
    Map count_indexes;   /* by stream */
    IntVec last_counts;
    uint32_t record_types[RECORD_ATTRIBUTES]; /* 1 + a row of `event_type` */
    VEC(Event) rows;
    uint32_t last_utid; /* of a skim; NONE unless it is the only thread to have had its tid */
    int32_t last_pid, last_tid;
    uint32_t first_loss; /* its first row of `loss` */
    Span seen;
    TracepointReader tracepoints;
} Reader;

/* A record has room for 8192 addresses, and unwinding may add to them. */
enum { KERNEL_UPID = INT32_MAX, MOST_FRAMES = 8192 + 1024 };

/* A 32-bit kernel's addresses are told from a program's as a 64-bit one's are. */
static inline uint64_t kernel_address(uint64_t address) { return address | (uint64_t)1 << 63; }

/* header.c. The first fails before it adds anything. */
Status header_read(Reader *reader, Error *error);
void header_take_record(Reader *reader, const Record *record);
void header_finish(Reader *reader);

/* The first if the id is not known. */
static inline Attributes *attributes_of(const Reader *reader, uint64_t id) {
    uint32_t index = reader->events.count > 1 ? map_get(&reader->event_indexes, 0, id) : 0;
    return &reader->events.at[index == NONE ? 0 : index];
}

/* tracepoints.c */
void tracepoints_describe(Reader *reader);

/* tasks.c. The stamp is that of a record which is no sample. */
Stamp record_stamp(const Reader *reader, const Record *record);
void changes_replay(Reader *reader);
uint32_t thread_of(Reader *reader, Stamp stamp);

/* The time since which the process has had the mappings that it has at `ts`, and so the time to name its stacks by. */
static inline int64_t code_epoch(const Reader *reader, uint32_t upid, int64_t ts) {
    const IntVec *changes = upid < reader->ancestries.count ? &reader->ancestries.at[upid].changes : NULL;
    if (!changes || changes->count == 0) return 0;
    if (LIKELY(ts >= changes->at[changes->count - 1])) return changes->at[changes->count - 1];
    size_t later = sort_lower_bound(changes->at, changes->count, ts + 1);
    return later ? changes->at[later - 1] : changes->at[0] - 1;
}

/* code.c */
void mapping_take(Reader *reader, const Change *change, uint32_t upid);
void code_finish(Reader *reader);
void kernel_identify(Reader *reader);
bool code_rules(Reader *reader, uint32_t upid, int64_t ts, uint64_t address, UnwindRules **rules);
/* Reads the symbols that a part of the stacks needs on all cores, ahead of code_name(). */
void code_prepare(Reader *reader);
FrameNamer code_name;

/* What most samples come to, which can be found on any core. */
typedef struct {
    Stamp stamp;
    uint64_t weight;
    Attributes *event; /* NULL if the record needs sample_take() */
    uint32_t chain;    /* into `chains`; NONE if stacks are not wanted */
    const uint8_t *record;
} Skim;

/* A core's own. Ready for use once the arena of `chains` is set. */
typedef struct {
    VEC(Skim) skims;
    Interner chains;       /* as they stand in records */
    IndexVec lists_plus_1; /* by chain: its list in the pass's `stacks`; 0 until it is needed */
} Batch;

/* samples.c */
void sample_skim(const Reader *reader, Batch *batch, const Record *record, Skim *skim);
void skim_take(Reader *reader, Batch *batch, const Skim *skim);
uint32_t sample_take(Reader *reader, const Record *record); /* returns what stacks_add() did */

/* waits.c. Takes a sample of `weft record`, and returns false if the raw data is of another kind. */
bool wait_take(Reader *reader, Stamp stamp, uint32_t utid, uint32_t stack, Bytes raw);

/* rows.c */
uint32_t sample_type_add(Reader *reader, const Attributes *event);
void record_row_add(Reader *reader, const Record *record, Stamp stamp, uint32_t utid);
void rows_deliver(Reader *reader);
