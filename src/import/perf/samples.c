/* A sample record, which has whichever fields its event asked for. This is the hottest code of the reader. */
#include "model/samples.h"
#include "decode/pass/truncated_stacks.h"
#include "import/perf/reader.h"
#include "model/clock.h"
#include "model/threads.h"
#include "model/waits.h"

enum { COUNTS_ENABLED = 1, COUNTS_RUNNING = 2, COUNTS_ID = 4, COUNTS_GROUP = 8, COUNTS_LOST = 16 };

typedef struct {
    Stamp stamp;
    uint64_t ip, address, id, period;
    Bytes fixed, chain;
    bool in_kernel;
} Parsed;

/* What few samples have. */
typedef struct {
    Bytes counts, raw, registers, stack;
} RareFields;

static inline size_t words_of(uint64_t bits) { return 8 * (size_t)__builtin_popcountll(bits); }

static inline Bytes array_take(Cursor *in, size_t item_bytes) {
    uint64_t count = cursor_u64(in);
    return cursor_bytes(in, MIN(count, UINT16_MAX + 1) * item_bytes);
}

static Bytes counts_take(Cursor *in, uint64_t format) {
    const uint8_t *start = in->at;
    uint64_t count = format & COUNTS_GROUP ? cursor_u64(in) : 1;
    cursor_skip(in, words_of(format & (COUNTS_ENABLED | COUNTS_RUNNING)) +
                        MIN(count, UINT16_MAX) * (8 + words_of(format & (COUNTS_ID | COUNTS_LOST))));
    return (Bytes){start, (size_t)(in->at - start)};
}

static void rest_parse(const Attributes *event, Cursor *in, RareFields *sample) {
    enum { BRANCH_BYTES = 24, BRANCH_HAS_INDEX = 1 << 17, BRANCH_HAS_COUNTS = 1 << 19, ABI_64 = 2 };
    uint64_t has = event->sample_type;
    if (has & HAS_RAW) sample->raw = cursor_bytes(in, cursor_u32(in));
    if (has & HAS_BRANCHES) {
        array_take(in, BRANCH_BYTES + (event->branch_type & BRANCH_HAS_COUNTS ? 8 : 0));
        cursor_skip(in, event->branch_type & BRANCH_HAS_INDEX ? 8 : 0);
    }
    uint64_t abi = has & HAS_REGISTERS ? cursor_u64(in) : 0;
    Bytes registers = cursor_bytes(in, abi ? words_of(event->register_mask) : 0);
    if (abi == ABI_64) sample->registers = registers;
    if (has & HAS_STACK) sample->stack = array_take(in, 1);
    uint64_t filled = sample->stack.size ? cursor_u64(in) : 0;
    sample->stack.size = MIN(sample->stack.size, filled);
}

/* Without an identifier in front, all events have their id in one place. NULL if the sample is not whole, or has extras
 * and there is no place for them. */
static inline __attribute__((always_inline)) Attributes *sample_parse(const Reader *reader, const Record *record,
                                                                      Parsed *sample, RareFields *extras) {
    *sample = (Parsed){{0, NO_TID, NO_TID, NULL_U16}};
    Attributes *event = reader->events.at;
    Cursor in = cursor_of(record->body);
    if (event->sample_type & (HAS_IDENTIFIER | HAS_ID)) {
        size_t id_at = event->sample_type & HAS_IDENTIFIER ? 0 : reader->id_at;
        if (UNLIKELY(id_at + 8 > in.left)) return NULL;
        event = attributes_of(reader, sample->id = load_u64(in.at + id_at));
    }
    uint64_t has = event->sample_type;
    if (!extras && (has & (HAS_COUNTS | HAS_RAW | HAS_STACK))) return NULL;
    if (has & HAS_IDENTIFIER) cursor_skip(&in, 8);
    if (has & HAS_IP) sample->ip = cursor_u64(&in);
    if (has & HAS_TID) sample->stamp.pid = (int32_t)cursor_u32(&in), sample->stamp.tid = (int32_t)cursor_u32(&in);
    sample->stamp.ts = clock_shift(has & HAS_TIME ? (int64_t)cursor_u64(&in) : 0, reader->offset_ns);
    if (has & HAS_ADDRESS) sample->address = cursor_u64(&in);
    if (has & HAS_ID) cursor_skip(&in, 8);
    if (has & HAS_STREAM) cursor_skip(&in, 8);
    uint32_t cpu = has & HAS_CPU ? (uint32_t)cursor_u64(&in) : NONE;
    if (cpu < LIMIT_CORES) sample->stamp.cpu = (uint16_t)cpu;
    sample->period = has & HAS_PERIOD ? cursor_u64(&in) : event->has_fixed_period ? event->period : 1;
    sample->fixed = (Bytes){record->body.at, record->body.size - in.left};
    if (extras && (has & HAS_COUNTS)) extras->counts = counts_take(&in, event->read_format);
    if (has & HAS_CHAIN) sample->chain = array_take(&in, 8);
    if (extras && (has & (HAS_RAW | HAS_STACK))) rest_parse(event, &in, extras);
    sample->in_kernel = (record->misc & MODE_MASK) == MODE_KERNEL;
    return UNLIKELY(in.failed) ? NULL : event;
}

typedef struct {
    Reader *reader;
    uint32_t upid;
    int64_t ts;
} UnwindContext;

static bool rules_find(void *context, uint64_t address, UnwindRules **rules) {
    const UnwindContext *unwind_context = context;
    return code_rules(unwind_context->reader, unwind_context->upid, unwind_context->ts, address, rules);
}

static size_t user_stack_unwind(UnwindContext unwind_context, uint64_t mask, const RareFields *sample,
                                uint64_t *addresses, size_t most, bool *is_cut) {
    Unwinding start = {unwind_context.reader->machine, .stack = sample->stack, rules_find, &unwind_context};
    unwinding_set_registers(&start, mask, sample->registers);
    return unwind(&start, addresses, most, is_cut);
}

/* A chain has marks in it that say whose addresses follow. */
#define FIRST_MARK ((uint64_t)-4095)
#define KERNEL_MARK ((uint64_t)-128)

/* Fills the reader's `addresses`, and returns how many. */
static size_t addresses_list(Reader *reader, const Parsed *sample, bool of_user) {
    uint64_t *addresses = reader->addresses, tag = sample->in_kernel ? kernel_address(0) : 0;
    size_t count = 0;
    for (size_t at = 0; at < sample->chain.size; at += 8) {
        uint64_t address = load_u64(sample->chain.at + at);
        if (address >= FIRST_MARK)
            tag = address == KERNEL_MARK ? kernel_address(0) : 0;
        else if (address && (tag || of_user))
            addresses[count++] = address | tag;
    }
    if (count == 0 && sample->ip && (sample->in_kernel || of_user))
        addresses[count++] = sample->in_kernel ? kernel_address(sample->ip) : sample->ip;
    return count;
}

static uint32_t stack_of(Reader *reader, const Attributes *event, const Parsed *sample, const RareFields *extras,
                         uint32_t upid) {
    bool unwinds = extras->registers.size > 0 && extras->stack.size > 0 && reader->machine;
    size_t count = addresses_list(reader, sample, !unwinds);
    const char *cut_cause = NULL;
    if (unwinds) {
        bool is_cut;
        count += user_stack_unwind((UnwindContext){reader, upid, sample->stamp.ts}, event->register_mask, extras,
                                   reader->addresses + count, MOST_FRAMES - 1 - count, &is_cut);
        if (is_cut) cut_cause = CUT_BY_PERF;
    } else if (count > 0 && reader->addresses[count - 1] == CUT_STACK_ADDRESS) {
        count--, cut_cause = CUT_BY_WEFT;
    } else if (count == event->max_stack) {
        cut_cause = CUT_BY_KERNEL;
    }
    if (cut_cause) reader->addresses[count++] = cut_stack_address(reader->pass, cut_cause);
    return stacks_add(&reader->pass->stacks, upid, code_epoch(reader, upid, sample->stamp.ts), reader->addresses,
                      count);
}

static inline void row_add(Reader *reader, const Attributes *event, Sample row, uint64_t weight) {
    Parts parts = reader->pass->parts;
    row.kind = event->name;
    row.weight = (int64_t)(weight & INT64_MAX);
    if (parts & PART(SAMPLES)) samples_add(reader->trace, row);
    if (event->is_cpu_time && row.utid != NONE && (parts & PART(BASE)))
        thread_add_sampled_dur(reader->trace, row.utid, row.weight);
}

/* Each event of a group that has counted since its last reading gets a sample, weighed by that much. */
static void counts_add(Reader *reader, const Attributes *leader, const Parsed *sample, Bytes counts, Sample row) {
    uint64_t format = leader->read_format;
    bool is_group = format & COUNTS_GROUP;
    size_t time_bytes = words_of(format & (COUNTS_ENABLED | COUNTS_RUNNING));
    Cursor in = cursor_of(counts);
    cursor_skip(&in, is_group ? 8 + time_bytes : 0);
    while (in.left > 0) {
        int64_t count = (int64_t)cursor_u64(&in);
        cursor_skip(&in, is_group ? 0 : time_bytes);
        uint64_t id = format & COUNTS_ID ? cursor_u64(&in) : sample->id;
        cursor_skip(&in, words_of(format & COUNTS_LOST));
        uint32_t *index = map_at(&reader->count_indexes, leader->is_inherited ? row.utid : 0, id);
        if (*index == NONE) *index = (uint32_t)reader->last_counts.count;
        int64_t *last = VEC_AT(reader->pass->arena, &reader->last_counts, *index);
        if (count > *last) row_add(reader, attributes_of(reader, id), row, (uint64_t)(count - *last));
        *last = count;
    }
}

static void fault_add(Reader *reader, const Attributes *event, const Parsed *sample, Sample row) {
    PageFaultTable *faults = &reader->trace->page_fault;
    uint32_t fault = page_fault_add(faults);
    faults->ts[fault] = row.ts;
    faults->utid[fault] = row.utid;
    faults->cpu[fault] = row.cpu;
    faults->stack_id[fault] = row.stack;
    faults->kind[fault] = trace_intern(reader->trace, event->config == MAJOR_FAULTS   ? "hard"
                                                      : event->config == MINOR_FAULTS ? "soft"
                                                      : sample->in_kernel             ? "kernel"
                                                                                      : "user");
    if (sample->period > 1) faults->count[fault] = (int64_t)MIN(sample->period, UINT32_MAX);
    if (event->sample_type & HAS_ADDRESS) faults->address[fault] = (int64_t)sample->address;
}

uint32_t sample_take(Reader *reader, const Record *record) {
    Pass *pass = reader->pass;
    Parsed sample;
    RareFields extras = {0};
    Attributes *event = sample_parse(reader, record, &sample, &extras);
    if (UNLIKELY(!event)) {
        pass_note(pass, HEALTH_DAMAGED, 1, "a sample is shorter than its event says");
        return NONE;
    }
    Sample row = {sample.stamp.ts, .utid = thread_of(reader, sample.stamp), NONE, .cpu = sample.stamp.cpu};
    span_cover(&reader->seen, row.ts);
    if (pass->parts & PARTS_WITH_STACKS)
        row.stack = stack_of(reader, event, &sample, &extras, thread_process(reader->trace, row.utid));
    if (event->type == TYPE_SOFTWARE && event->config == DUMMY &&
        wait_take(reader, sample.stamp, row.utid, row.stack, extras.raw))
        return row.stack;
    kernel_see_running(reader->kernel, row.utid, row.cpu);
    if (event->tells_switches && (pass->parts & PART(CONTENTION)))
        wait_stack_add(reader->trace, row.ts, row.utid, row.stack);
    if (extras.counts.size > 0)
        counts_add(reader, event, &sample, extras.counts, row);
    else
        row_add(reader, event, row, sample.period);
    if (event->tells_faults && (pass->parts & PART(IO))) fault_add(reader, event, &sample, row);
    if (event->tracepoint)
        tracepoint_take(&reader->tracepoints, event->tracepoint,
                        (KernelEvent){sample.stamp.ts, kernel_tid(sample.stamp.tid), .cpu = sample.stamp.cpu},
                        extras.raw);
    if (UNLIKELY(event->event_type == NONE))
        event->event_type = sample_type_add(reader, event), event->is_wanted = pass_wants_type(pass, event->event_type);
    reader->trace->event_type.count[event->event_type] += (pass->parts & PART(BASE)) != 0;
    Bytes payload = event->tracepoint ? extras.raw : sample.fixed;
    if (event->is_wanted)
        *VEC_ADD(pass->arena, &reader->rows) = (Event){row.ts,
                                                       payload.at ? payload.at : record->body.at,
                                                       (uint32_t)payload.size,
                                                       event->event_type,
                                                       row.utid,
                                                       NONE,
                                                       row.stack,
                                                       row.cpu};
    return row.stack;
}

/* A chain of several addresses says all of a stack; with none, the sample's own address does. */
void sample_skim(const Reader *reader, Batch *batch, const Record *record, Skim *skim) {
    Parsed sample;
    skim->event = sample_parse(reader, record, &sample, NULL);
    skim->stamp = sample.stamp;
    skim->weight = sample.period;
    skim->chain = NONE;
    if (!skim->event || !(reader->pass->parts & PARTS_WITH_STACKS)) return;
    uint64_t own = sample.in_kernel ? kernel_address(sample.ip) : sample.ip;
    if (sample.chain.size == sizeof own ||
        (sample.chain.size && load_u64(sample.chain.at + sample.chain.size - sizeof own) - 1 >= FIRST_MARK - 1))
        skim->event = NULL; /* it may have no address */
    skim->chain =
        intern_add(&batch->chains, sample.chain.size ? sample.chain : (Bytes){(const uint8_t *)&own, sizeof own});
}

static inline uint32_t skim_thread(Reader *reader, const Skim *skim) {
    Trace *trace = reader->trace;
    uint32_t utid = reader->last_utid;
    if (LIKELY(utid != NONE && reader->last_tid == skim->stamp.tid && reader->last_pid == skim->stamp.pid)) {
        if (skim->stamp.ts > trace->thread.last_ts[utid] || skim->stamp.ts < trace->thread.first_ts[utid])
            thread_seen(trace, utid, skim->stamp.ts, skim->stamp.ts);
        return utid;
    }
    utid = thread_of(reader, skim->stamp);
    kernel_see_running(reader->kernel, utid, skim->stamp.cpu);
    if (utid != NONE && machine_thread_is_only(trace, utid))
        reader->last_utid = utid, reader->last_pid = skim->stamp.pid, reader->last_tid = skim->stamp.tid;
    return utid;
}

/* The first of each event and of each chain goes the long way. */
void skim_take(Reader *reader, Batch *batch, const Skim *skim) {
    Pass *pass = reader->pass;
    const Attributes *event = skim->event;
    uint32_t *list_plus_1 =
        event && skim->chain != NONE ? VEC_AT(batch->chains.arena, &batch->lists_plus_1, skim->chain) : NULL;
    if (UNLIKELY(!event || event->event_type == NONE || event->is_wanted || (list_plus_1 && *list_plus_1 == 0) ||
                 (event->tells_faults && (pass->parts & PART(IO))) || event->tells_switches)) {
        Record record = record_at(skim->record);
        uint32_t stack = sample_take(reader, &record);
        if (list_plus_1 && stack != NONE) *list_plus_1 = 1 + pass->stacks.raw.at[stack].addresses;
        return;
    }
    Sample row = {skim->stamp.ts, .utid = skim_thread(reader, skim), NONE, .cpu = skim->stamp.cpu};
    span_cover(&reader->seen, row.ts);
    uint32_t upid = thread_process(reader->trace, row.utid);
    if (list_plus_1)
        row.stack = stacks_add_listed(&pass->stacks, upid, code_epoch(reader, upid, row.ts), *list_plus_1 - 1);
    row_add(reader, event, row, skim->weight);
    reader->trace->event_type.count[event->event_type] += (pass->parts & PART(BASE)) != 0;
}
