/* The state of one pass over the files of a recording. A pass goes through them twice. The survey reads the buffers on
 * all cores, in any order, and picks out what later records depend on wherever it lies: schemas, processes, threads,
 * images, file names and the pieces of stacks. The merge then reads every record in time order. */
#pragma once

#include "import/etl/stacks.h"
#include "import/etl/stream.h"
#include "import/etl/types.h"
#include "model/clock.h"
#include "model/sched.h"

typedef struct {
    Buffer buffer;
    uint64_t first_ticks;
    uint16_t file;
} FileBuffer;

/* A switch that came in a batch, after it happened. */
typedef struct {
    uint64_t ticks;
    uint32_t from_tid, to_tid;
    uint16_t cpu;
    uint8_t state, reason;
} CompactSwitch;

enum { MOST_COUNTERS = 7 };

typedef struct {
    uint32_t utid_plus_1; /* that is running */

    uint32_t last_compact_plus_1;
    uint32_t counter_count; /* at its last switch */
    int64_t switch_ts;
    uint64_t counters[MOST_COUNTERS];
} Core;

typedef struct {
    uint64_t ticks;
    Bytes path;
    uint32_t later; /* the key's next name */
    bool ends;      /* it says what the key has meant until now */
} FileName;

typedef struct {
    Str from, to;
} Volume;

/* The PDB file of an image, which merging a trace has added. */
typedef struct {
    uint64_t ticks;
    const char *key;
    Bytes path;       /* with a NUL after it */
    uint32_t earlier; /* of the same process and base, or NONE */
} ImagePdb;

enum { VOLUME_OPCODE = 35, PDB_OPCODE = 36 };

typedef struct {
    uint64_t start, end;
    Str name;
} Driver;

typedef struct {
    Pass *pass;
    Logfile *logfiles;
    Clock clock;
    VEC(FileBuffer) buffers;
    VEC(Record) early; /* what the survey picked out, in time order */
    Types types;
    Stacks stacks;
    VEC(Core) cores;

    /* machine.c */
    VEC(bool) announced; /* by thread: whether a thread event gave its process */
    VEC(ImagePdb) pdbs;
    Map latest_pdbs; /* into those, by pid and the image's base */
    VEC(Volume) volumes;
    Map drive_paths;
    VEC(Driver) drivers;

    /* switches.c */
    SchedBuilder sched;
    VEC(CompactSwitch) compact;
    size_t next_compact;
    Str counter_names[MOST_COUNTERS], wait_reasons[UINT8_MAX + 1];

    /* samples.c */
    int64_t sample_period_ns;
    uint32_t last_sampled_plus_1; /* a thread that has its tid to itself */
    Map source_names, routine_labels;

    /* io.c */
    Map file_keys; /* to the first of `file_names` that can still hold */
    Map last_file_names;
    VEC(FileName) file_names;
    Map file_objects, file_irps, disk_irps;
    VEC(Event) disk_starts;
    bool has_hard_faults;
} Reader;

/* A kernel record on its way to a handler. */
typedef struct {
    const Record *record;
    const KernelType *type;
    const Event *event;
} KernelEvent;

static inline uint64_t event_field(KernelEvent in, FieldSlot slot, uint64_t otherwise) {
    return kernel_field(in.type, in.record, slot, otherwise);
}

/* A time in a payload, which is not after the event's own. */
static inline int64_t event_start_ts(const Reader *reader, KernelEvent in) {
    uint64_t zero = reader->logfiles->zero_ticks, ticks = event_field(in, AT_START, 0);
    return ticks > zero ? MIN(clock_ts(&reader->clock, ticks - zero), in.event->ts) : in.event->ts;
}

static inline Core *reader_core(Reader *reader, uint16_t cpu) {
    return VEC_AT(reader->pass->arena, &reader->cores, cpu);
}

/* survey.c: fills in `buffers`, `early` and the pieces of `stacks`, and notes damage. */
void survey_run(Reader *reader);

/* machine.c */
static inline bool reader_wants_pdbs(const Reader *reader) {
    return (reader->pass->parts & PARTS_WITH_STACKS) && !reader->pass->options->skips_debug_info;
}

void machine_learn_volume(Reader *reader, const Record *record);
void machine_learn_pdb(Reader *reader, const Record *record);
void machine_take_process(Reader *reader, KernelEvent in);
void machine_take_thread(Reader *reader, KernelEvent in);
void machine_take_image(Reader *reader, KernelEvent in);
/* `pid` may be NONE. NONE for a tid that stands for no thread. */
uint32_t machine_thread(Reader *reader, uint32_t pid, uint32_t tid, int64_t ts);
/* With a drive letter where the file says which. */
Str machine_path(Reader *reader, Bytes utf16);

/* switches.c */
void switches_learn_counters(Reader *reader, KernelEvent in);
void switches_learn_compact(Reader *reader, KernelEvent in);
void switches_finish(Reader *reader);
void switches_catch_up(Reader *reader, uint64_t ticks);
void switches_take(Reader *reader, KernelEvent in);
void switches_take_ready(Reader *reader, KernelEvent in);
/* A counter's name as Windows has it, or ours for those that we know. */
Str switches_counter_name(Reader *reader, Bytes utf16);

/* samples.c */
void samples_learn_period(Reader *reader, KernelEvent in);
/* In place of samples_take() when no rows are wanted, in any order. False if its thread is not yet known for certain.
 */
bool samples_only_count(Reader *reader, const KernelType *type, const Record *record);
void samples_take(Reader *reader, KernelEvent in);
void samples_take_interrupt(Reader *reader, KernelEvent in);

/* io.c */
void io_learn_name(Reader *reader, KernelEvent in);
void io_take_fault(Reader *reader, KernelEvent in);
void io_take_disk_start(Reader *reader, KernelEvent in);
void io_take_disk_end(Reader *reader, KernelEvent in);
void io_take_file_start(Reader *reader, KernelEvent in);
void io_take_file_end(Reader *reader, KernelEvent in);
