#include "record/linux/rewrite.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include "base/cursor.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/sort.h"
#include "base/units.h"
#include "decode/files/wait_record.h"
#include "record/linux/chains.h"

/* Writes a sample from its fields before the chain, a period unless that is 0, the chain and its raw data. */
static void sample_write(Rewriter *rewriter, Bytes fields, uint64_t period, const Chain *chain, Bytes raw) {
    Text *out = &rewriter->record;
    *out = (Text){rewriter->code->arena, out->at, 0, out->capacity};
    text_add_bytes(out, fields);
    if (period) text_add_le(out, period, sizeof period);
    text_add_bytes(out, (Bytes){(const uint8_t *)chain, (1 + chain->count) * sizeof(uint64_t)});
    text_add_bytes(out, raw);
    ((struct perf_event_header *)(void *)out->at)->size = (uint16_t)out->size;
    perf_file_add(&rewriter->file, out->at);
}

/* The fields before the chain: a clock has the core and the period, and a fault its address and the core. */
enum { FIELD_BYTES = sizeof(SampleHead) + 2 * sizeof(uint64_t) };

/* `period` is 0 if the sample has its own. */
static void stack_sample_take(Rewriter *rewriter, ChainContext *context, const PerfEvent *event,
                              const SampleHead *sample, uint64_t period) {
    Bytes all = {(const uint8_t *)sample, sample->header.size};
    Chain chain;
    chain_of_sample(context, &event->attributes, rewriter->file.events->max_stack,
                    cursor_of(bytes_after(all, FIELD_BYTES)), &chain);
    sample_write(rewriter, (Bytes){all.at, FIELD_BYTES}, period, &chain, (Bytes){0});
}

/* A thread gets no more samples of faults than of time. The next one stands for those that were left out. */
static void fault_sample_take(Rewriter *rewriter, ChainContext *context, const PerfEvent *event,
                              const SampleHead *sample) {
    uint32_t *index = map_at(&rewriter->fault_indexes, 0, (uint32_t)sample->tid);
    if (*index == NONE) *index = (uint32_t)rewriter->faults.count;
    ThreadFaults *faults = VEC_AT(rewriter->code->arena, &rewriter->faults, *index);
    faults->unwritten += FAULTS_A_SAMPLE;
    if (sample->ns - faults->written_ns < NS_PER_SECOND / rewriter->code->session->request->rate_hz) return;
    stack_sample_take(rewriter, context, event, sample, faults->unwritten);
    rewriter->faults_written += faults->unwritten;
    *faults = (ThreadFaults){sample->ns};
}

static void wait_sample_take(Rewriter *rewriter, ChainContext *context, const WaitSample *sample) {
    Chain chain;
    chain_of_wait(context, sample, &chain);
    sample_write(rewriter, (Bytes){(const uint8_t *)sample, offsetof(WaitSample, stack_pointer)}, 0, &chain,
                 (Bytes){(const uint8_t *)(sample + 1), sample->raw_bytes});
}

/* The kernel tells both the waker and the woken, of whom only one may be ours. Others are not named. */
static bool wake_is_kept(Rewriter *rewriter, const PerfEvent *event, SampleHead *sample) {
    enum { DATA_AT = sizeof *sample + 8 + 8 + 4, SAME_WAKE_NS = 20 * NS_PER_US };
    const uint8_t *bytes = (const uint8_t *)sample;
    Wake wake = {sample->ns, sample->tid, (int32_t)load_u32(bytes + DATA_AT + event->tid_at)},
         *last = VEC_AT(rewriter->code->arena, &rewriter->last_wakes, load_u32(bytes + sizeof *sample));
    bool is_repeated = wake.waker == last->waker && wake.woken == last->woken && wake.ns - last->ns < SAME_WAKE_NS;
    *last = is_repeated ? (Wake){0} : wake;
    if (!code_map_has_thread(rewriter->code, sample->tid)) sample->pid = sample->tid = -1;
    return !is_repeated && code_map_has_thread(rewriter->code, wake.woken) &&
           map_get(&rewriter->switches.hidden, 0, (uint32_t)wake.woken) != true;
}

static void sample_take(Rewriter *rewriter, const UnwindMachine *machine, SampleHead *sample) {
    uint32_t index = map_get(&rewriter->file.events->by_id, 0, sample->id);
    const PerfEvent *event = index == NONE ? NULL : &rewriter->file.events->all.at[index];
    if (!event || rewriter->is_paused || (event->role == EVENT_WAKE && !wake_is_kept(rewriter, event, sample))) return;
    ChainContext context = {rewriter->code, machine, code_map_process(rewriter->code, sample->pid), sample->ns};
    bool in_kernel = (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    code_map_see(rewriter->code, in_kernel ? NULL : context.process, sample->ip, 0, sample->ns);
    switch (event->role) {
    case EVENT_CLOCK: stack_sample_take(rewriter, &context, event, sample, 0); break;
    case EVENT_SOME_FAULTS: fault_sample_take(rewriter, &context, event, sample); break;
    case EVENT_WAIT: wait_sample_take(rewriter, &context, (const WaitSample *)sample); break;
    default: perf_file_add(&rewriter->file, sample);
    }
}

/* A program may switch a million times a second. Past an allowance, its switches are kept only for a moment of each
 * second, and each thread's last record before a gap says so. */
static bool switch_is_kept(Rewriter *rewriter, struct perf_event_header *record) {
    enum { FOR_EACH_SAMPLE = 25, SECONDS_AHEAD = 100 };
    const RecordTail *at = (const RecordTail *)(record + 1);
    SwitchAllowance *allowance = &rewriter->switches;
    if (rewriter->is_paused) return false;
    double a_second = (double)rewriter->code->session->request->rate_hz * FOR_EACH_SAMPLE;
    double earned = allowance->ns ? (double)(at->ns - allowance->ns) / NS_PER_SECOND * a_second : INFINITY;
    allowance->left = fmin(allowance->left + earned, a_second * SECONDS_AHEAD);
    allowance->ns = at->ns;
    allowance->is_spent = allowance->left < (allowance->is_spent ? a_second : 0);
    uint32_t *is_hidden = map_at(&allowance->hidden, 0, (uint32_t)at->tid);
    bool leaves = record->misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (*is_hidden == true && (leaves || allowance->is_spent)) return false;
    *is_hidden = leaves && allowance->is_spent;
    if (*is_hidden) record->misc |= SWITCH_LEAVES_RECORDING;
    allowance->left--;
    return true;
}

static void other_take(Rewriter *rewriter, const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_LOST) rewriter->lost += ((const uint64_t *)(record + 1))[1];
    if ((record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE) &&
        (record->misc & THROTTLE_IS_PAUSE))
        rewriter->is_paused = record->type == PERF_RECORD_THROTTLE;
    code_map_take(rewriter->code, record);
    perf_file_add(&rewriter->file, record);
}

Rewriter rewriter_new(CodeMap *code, PerfFile file) {
    return (Rewriter){code, file, .fault_indexes.arena = code->arena, .switches.hidden.arena = code->arena};
}

void rewrite_round(Rewriter *rewriter, Bytes records) {
    typedef struct {
        int64_t ns;
        struct perf_event_header *record;
    } Timed;
    struct utsname names = {0};
    uname(&names);
    const UnwindMachine *machine = unwind_machine(arch_name(names.machine));
    Arena *scratch = arena_new(rewriter->code->arena);
    VEC(Timed) order = {0};
    for (size_t at = 0; at < records.size;) {
        struct perf_event_header *record = (struct perf_event_header *)(records.at + at);
        *VEC_ADD(scratch, &order) = (Timed){record_ns(record), record};
        at += record->size;
    }
    sort_records(scratch, order.at, order.count, sizeof(Timed));
    for (size_t i = 0; i < order.count; i++)
        if (order.at[i].record->type == PERF_RECORD_SAMPLE)
            sample_take(rewriter, machine, (SampleHead *)order.at[i].record);
        else if (order.at[i].record->type != PERF_RECORD_SWITCH || switch_is_kept(rewriter, order.at[i].record))
            other_take(rewriter, order.at[i].record);
    if (order.count > 0) rewriter->last_ns = order.at[order.count - 1].ns;
    perf_file_end_round(&rewriter->file);
    arena_free(scratch);
}

void rewrite_pause_mark(const PerfEvents *events, int32_t pid, int64_t ns, bool pauses, Text *records) {
    const uint64_t id = events->all.at->ids.at[0];
    const struct {
        struct perf_event_header header;
        int64_t ns;
        uint64_t id, stream_id;
        RecordTail tail;
    } mark = {{pauses ? PERF_RECORD_THROTTLE : PERF_RECORD_UNTHROTTLE, THROTTLE_IS_PAUSE, sizeof mark},
              ns,
              id,
              id,
              {pid, pid, ns, 0, id}};
    text_add_bytes(records, (Bytes){(const uint8_t *)&mark, sizeof mark});
}

/* A record with no time stands for how things were at the start. `name` may be empty. */
static void record_make(Rewriter *rewriter, struct perf_event_header header, RecordTail tail, Bytes fixed, Bytes name) {
    uint64_t words[(sizeof header + 128 + PATH_MAX + sizeof tail) / 8] = {0};
    uint8_t *at = (uint8_t *)words + sizeof header;
    name.size = MIN(name.size, (size_t)PATH_MAX);
    tail.id = rewriter->file.events->all.at->ids.at[0];
    at = mempcpy(at, fixed.at, fixed.size);
    if (name.size > 0) at = (uint8_t *)memcpy(at, name.at, name.size) + (name.size + 8) / 8 * 8;
    header.size = (uint16_t)((uint8_t *)mempcpy(at, &tail, sizeof tail) - (uint8_t *)words);
    other_take(rewriter, memcpy(words, &header, sizeof header));
}

/* `start-end rights offset device inode path` */
static void mapping_make(Rewriter *rewriter, int32_t pid, Bytes line) {
    struct {
        int32_t pid, tid;
        uint64_t start, size, offset;
        uint8_t id_bytes, unused[3], id[20];
        uint32_t rights, flags;
    } map = {pid, pid, .rights = PROT_READ | PROT_EXEC, MAP_PRIVATE};
    Bytes range = word_take(&line), rights = word_take(&line);
    if (!parse_hex(bytes_split(&range, '-'), &map.start) || !parse_hex(range, &map.size) ||
        !parse_hex(word_take(&line), &map.offset) || !bytes_find(rights, "x"))
        return;
    map.size -= map.start;
    word_take(&line), word_take(&line);
    Bytes path = bytes_trim(line).size ? bytes_trim(line) : bytes_of("//anon");
    Bytes id = bytes_of(code_map_build_id(rewriter->code, pid, arena_copy(rewriter->code->arena, path)));
    for (uint64_t byte; id.size >= 2 && map.id_bytes < sizeof map.id && parse_hex((Bytes){id.at, 2}, &byte);
         id = bytes_after(id, 2))
        map.id[map.id_bytes++] = (uint8_t)byte;
    if (id.size > 0) map.id_bytes = 0;
    record_make(rewriter,
                (struct perf_event_header){PERF_RECORD_MMAP2,
                                           PERF_RECORD_MISC_USER | (map.id_bytes ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0)},
                (RecordTail){pid, pid}, (Bytes){(const uint8_t *)&map, sizeof map}, path);
}

void rewrite_kernel(Rewriter *rewriter) {
    enum { MOST_LINES = 2000 }; /* it is near the top, and the whole list is slow to make */
    FILE *list = rewriter->file.events->all.at->attributes.exclude_kernel ? NULL : fopen("/proc/kallsyms", "re");
    uint64_t start = 0;
    char line[1024];
    for (int i = 0; list && !start && i < MOST_LINES && fgets(line, sizeof line, list); i++)
        if (text_ends_with(line, " _stext\n")) start = strtoull(line, NULL, 16);
    if (list) fclose(list);
    const uint64_t map[] = {UINT32_MAX, start, ~start, start};
    if (start)
        record_make(rewriter, (struct perf_event_header){PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL}, (RecordTail){0},
                    (Bytes){(const uint8_t *)map, sizeof map}, bytes_of("[kernel.kallsyms]_stext"));
}

static void name_make(Rewriter *rewriter, int32_t pid, int32_t tid, int64_t ns, Bytes name) {
    const int32_t ids[] = {pid, tid};
    record_make(rewriter, (struct perf_event_header){PERF_RECORD_COMM}, (RecordTail){pid, tid, ns},
                (Bytes){(const uint8_t *)ids, sizeof ids}, name.size ? name : bytes_of("?"));
}

void rewrite_moment(Rewriter *rewriter, int32_t pid, int64_t ns, Bytes name) {
    if (name.size > 0) name_make(rewriter, pid, pid, ns, name);
}

void rewrite_existing(Rewriter *rewriter, int32_t pid) {
    Arena *arena = rewriter->code->arena;
    IntVec tids = process_threads(arena, pid);
    for (size_t i = 0; i < tids.count; i++)
        name_make(rewriter, pid, (int32_t)tids.at[i], 0,
                  bytes_trim(process_file(arena, pid, text_format(arena, "task/%" PRId64 "/comm", tids.at[i]))));
    Lines lines = lines_of(process_file(arena, process_live_thread(arena, pid), "maps"));
    for (Bytes line; lines_next(&lines, &line);) mapping_make(rewriter, pid, line);
}

void rewrite_losses(Rewriter *rewriter, uint64_t total) {
    const uint64_t id_and_count[] = {rewriter->file.events->all.at->ids.at[0], total - rewriter->lost};
    if (total > rewriter->lost)
        record_make(rewriter, (struct perf_event_header){PERF_RECORD_LOST}, (RecordTail){-1, -1},
                    (Bytes){(const uint8_t *)id_and_count, sizeof id_and_count}, (Bytes){0});
}

void rewrite_last_faults(Rewriter *rewriter) {
    VEC_EACH(const PerfEvent, event, rewriter->file.events->all) {
        uint64_t total = event->role == EVENT_SOME_FAULTS ? perf_event_total(event) : 0;
        if (total <= rewriter->faults_written) continue;
        int32_t pid = rewriter->code->session->pid;
        const struct {
            SampleHead head;
            uint64_t address, cpu;
        } sample = {{{PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER}, event->ids.at[0], 0, pid, pid, rewriter->last_ns}};
        sample_write(rewriter, (Bytes){(const uint8_t *)&sample, sizeof sample}, total - rewriter->faults_written,
                     &(Chain){0}, (Bytes){0});
    }
}
