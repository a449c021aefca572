#include "record/rewrite.h"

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
#include "decode/pass/truncated_stacks.h"
#include "symbols/unwind.h"

enum { MOST_FRAMES = 1024 };

typedef struct {
    SampleHead head;
    uint64_t cpu, period, count, addresses[MOST_FRAMES];
} ClockSample;

typedef struct {
    Rewriter *rewriter;
    const UnwindMachine *machine;
    CodeProcess *process;
} UnwindContext;

static bool rules_find(void *context, uint64_t address, UnwindRules **rules) {
    const UnwindContext *unwind_context = context;
    return code_map_find(unwind_context->rewriter->code, unwind_context->process, address, rules);
}

/* The kernel follows frame pointers however deep the stack is, and the copy has only its top. Where the two agree on
 * the last frame of the copy, the kernel's list goes on from there. */
static size_t chain_extend(const UnwindContext *unwind_context, uint64_t *addresses, size_t count, size_t most,
                           const uint64_t *chain, size_t chain_count) {
    size_t next = 0;
    bool agrees = true;
    for (size_t i = 0; i < count; i++) next += agrees = next < chain_count && addresses[i] == chain[next] - (next > 0);
    for (; agrees && next < chain_count && count < most; next++) {
        addresses[count] = chain[next] - (next > 0);
        if (count > 0 &&
            !code_map_find(unwind_context->rewriter->code, unwind_context->process, addresses[count], NULL))
            break;
        count++;
    }
    return count;
}

static size_t user_stack_unwind(UnwindContext *unwind_context, const PerfAttributes *attributes, Cursor in,
                                uint64_t *addresses, size_t most, bool *is_cut) {
    if (!unwind_context->machine || !attributes->sample_regs_user || cursor_u64(&in) != PERF_SAMPLE_REGS_ABI_64)
        return 0;
    Unwinding start = {unwind_context->machine, .find = rules_find, unwind_context};
    unwinding_set_registers(&start, attributes->sample_regs_user,
                            cursor_bytes(&in, 8 * (size_t)__builtin_popcountll(attributes->sample_regs_user)));
    start.stack = cursor_bytes(&in, cursor_u64(&in));
    start.stack.size = MIN(start.stack.size, cursor_u64(&in));
    return unwind(&start, addresses, most, is_cut);
}

static bool chain_is_full(const PerfEvents *events, const ClockSample *sample) {
    size_t frames = 0;
    for (size_t i = 0; i < sample->count; i++) frames += sample->addresses[i] < PERF_CONTEXT_MAX;
    return frames >= events->max_stack;
}

static void clock_sample_take(UnwindContext *unwind_context, const PerfEvent *event, const ClockSample *in) {
    CodeMap *code = unwind_context->rewriter->code;
    ClockSample out;
    memcpy(&out, in, offsetof(ClockSample, count));
    size_t user = 0, count = 0;
    bool is_full = chain_is_full(unwind_context->rewriter->file.events, in), is_cut = false;
    for (; user < in->count && in->addresses[user] != PERF_CONTEXT_USER; user++) {
        if (count < MOST_FRAMES / 2) out.addresses[count++] = in->addresses[user];
        if (in->addresses[user] < PERF_CONTEXT_MAX) code_map_see(code, NULL, in->addresses[user], in->head.ns);
    }
    if (user < in->count) {
        out.addresses[count++] = PERF_CONTEXT_USER;
        uint64_t *addresses = out.addresses + count;
        const uint64_t *chain = in->addresses + user + 1, *after = in->addresses + in->count;
        Cursor rest = cursor_of(bytes_between((const uint8_t *)after, (const uint8_t *)in + in->head.header.size));
        size_t most = MOST_FRAMES - 1 - count,
               unwound = user_stack_unwind(unwind_context, &event->attributes, rest, addresses, most, &is_cut),
               found = chain_extend(unwind_context, addresses, unwound, most, chain, (size_t)(after - chain));
        if (found > unwound)
            is_cut = is_full || found == most ||
                     (is_cut && !code_map_may_be_root(code, unwind_context->process, addresses[found - 1]));
        for (size_t i = 0; i < found; i++) code_map_see(code, unwind_context->process, addresses[i], in->head.ns);
        count += found;
    } else if ((is_cut = is_full)) {
        out.addresses[count++] = PERF_CONTEXT_USER;
    }
    if (is_cut) out.addresses[count++] = CUT_STACK_ADDRESS;
    out.count = count;
    out.head.header.size = (uint16_t)(offsetof(ClockSample, addresses) + count * sizeof(uint64_t));
    perf_file_add(&unwind_context->rewriter->file, &out);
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
    return !is_repeated && code_map_has_thread(rewriter->code, wake.woken);
}

static void sample_take(UnwindContext *unwind_context, SampleHead *sample) {
    Rewriter *rewriter = unwind_context->rewriter;
    uint32_t index = map_get(&rewriter->file.events->by_id, 0, sample->id);
    const PerfEvent *event = index == NONE ? NULL : &rewriter->file.events->all.at[index];
    if (!event || (event->role == EVENT_WAKE && !wake_is_kept(rewriter, event, sample))) return;
    unwind_context->process = code_map_process(rewriter->code, sample->pid);
    bool in_kernel = (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    code_map_see(rewriter->code, in_kernel ? NULL : unwind_context->process, sample->ip, sample->ns);
    if (event->role == EVENT_CLOCK)
        clock_sample_take(unwind_context, event, (const ClockSample *)sample);
    else
        perf_file_add(&rewriter->file, sample);
}

static void other_take(Rewriter *rewriter, const struct perf_event_header *record) {
    if (record->type == PERF_RECORD_LOST) rewriter->lost += ((const uint64_t *)(record + 1))[1];
    code_map_take(rewriter->code, record);
    perf_file_add(&rewriter->file, record);
}

void rewrite_round(Rewriter *rewriter, Bytes records) {
    typedef struct {
        int64_t ns;
        struct perf_event_header *record;
    } Timed;
    struct utsname names = {0};
    uname(&names);
    UnwindContext unwind_context = {rewriter, unwind_machine(arch_name(names.machine))};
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
            sample_take(&unwind_context, (SampleHead *)order.at[i].record);
        else
            other_take(rewriter, order.at[i].record);
    perf_file_end_round(&rewriter->file);
    arena_free(scratch);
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

static void name_make(Rewriter *rewriter, int32_t pid, int32_t tid, int64_t ns) {
    Arena *arena = rewriter->code->arena;
    const int32_t ids[] = {pid, tid};
    Bytes name = bytes_trim(process_file(arena, pid, text_format(arena, "task/%" PRId32 "/comm", tid)));
    if (name.size > 0 || ns == 0)
        record_make(rewriter, (struct perf_event_header){PERF_RECORD_COMM}, (RecordTail){pid, tid, ns},
                    (Bytes){(const uint8_t *)ids, sizeof ids}, name.size ? name : bytes_of("?"));
}

void rewrite_moment(Rewriter *rewriter, int32_t pid, int64_t ns) { name_make(rewriter, pid, pid, ns); }

void rewrite_existing(Rewriter *rewriter, int32_t pid) {
    Arena *arena = rewriter->code->arena;
    IntVec tids = process_threads(arena, pid);
    for (size_t i = 0; i < tids.count; i++) name_make(rewriter, pid, (int32_t)tids.at[i], 0);
    Lines lines = lines_of(process_file(arena, process_live_thread(arena, pid), "maps"));
    for (Bytes line; lines_next(&lines, &line);) mapping_make(rewriter, pid, line);
}

void rewrite_losses(Rewriter *rewriter, uint64_t total) {
    const uint64_t id_and_count[] = {rewriter->file.events->all.at->ids.at[0], total - rewriter->lost};
    if (total > rewriter->lost)
        record_make(rewriter, (struct perf_event_header){PERF_RECORD_LOST}, (RecordTail){-1, -1},
                    (Bytes){(const uint8_t *)id_and_count, sizeof id_and_count}, (Bytes){0});
}
