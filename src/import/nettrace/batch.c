#include "import/nettrace/batch.h"

#include "base/sort.h"
#include "import/nettrace/row.h"

/* The hardware does not fetch ahead across pages, and each row must be read to find the next. */
enum { PREFETCH_BYTES = 1024 };

static __attribute__((noinline)) uint32_t type_look_up(Batch *batch, const ReadPlan *plan, uint32_t block,
                                                       uint32_t id) {
    uint32_t type = MIN(definitions_find(&plan->file->type_ids, id, block), plan->type_count);
    if (batch->counts[type] == 0) *VEC_ADD(batch->arena, &batch->counted) = type;
    batch->type_cache[id % TYPE_CACHE_SIZE].block_plus_1 = block + 1;
    batch->type_cache[id % TYPE_CACHE_SIZE].id = id;
    return batch->type_cache[id % TYPE_CACHE_SIZE].type = type;
}

static inline uint32_t type_of(Batch *batch, const ReadPlan *plan, uint32_t block, uint32_t id) {
    const __typeof__(batch->type_cache[0]) *cached = &batch->type_cache[id % TYPE_CACHE_SIZE];
    if (LIKELY(cached->block_plus_1 == block + 1 && cached->id == id)) return cached->type;
    return type_look_up(batch, plan, block, id);
}

static inline uint32_t stack_use_of(Batch *batch, const File *file, uint32_t block, const Row *row) {
    if (row->stack_id == 0 && row->stack.size == 0) return NONE;
    /* Only in format 6 can two threads be of different processes, and so mean different things by one stack. */
    uint64_t thread = file->version >= 6 ? row->thread : 0;
    __typeof__(batch->stack_cache[0]) *cached = &batch->stack_cache[row->stack_id % STACK_CACHE_SIZE];
    if (cached->block_plus_1 != block + 1 || cached->id != row->stack_id || cached->thread != thread ||
        row->stack.size) {
        *cached = (__typeof__(*cached)){block + 1, row->stack_id, (uint32_t)batch->stacks.count, thread};
        *VEC_ADD(batch->arena, &batch->stacks) =
            (StackUse){row->ticks, (uint32_t)batch->runs.count - 1, row->stack_id, row->stack};
    }
    return cached->use;
}

static __attribute__((noinline)) uint32_t label_use_of(Batch *batch, const File *file, uint32_t block, uint32_t id,
                                                       const uint8_t *activity_id, const uint8_t *related_id) {
    Labels labels = {activity_id, related_id, .opcode = NONE, .version = NONE};
    if (id != 0) {
        uint32_t index = definitions_find(&file->label_ids, id, block);
        batch->unknown_ids += index == NONE;
        if (index == NONE) return NONE;
        labels = file->labels.at[index];
    } else if (!activity_id && !related_id) {
        return NONE;
    }
    *VEC_ADD(batch->arena, &batch->labels) = (LabelUse){labels};
    return (uint32_t)batch->labels.count - 1;
}

static inline void run_close(Batch *batch, size_t first_run, uint64_t ticks, uint32_t sequence) {
    if (batch->runs.count == first_run) return;
    Run *run = &batch->runs.at[batch->runs.count - 1];
    run->last_ticks = ticks;
    run->last_sequence = sequence;
}

/* Instantiated for each encoding, so that the loop has no test of the format in it. */
static inline __attribute__((always_inline)) void block_decode(Batch *batch, const ReadPlan *plan, uint32_t block,
                                                               Cursor c, bool compressed, bool labelled) {
    const File *file = plan->file;
    const Clock clock = file->clock;
    const bool wants_labels = plan->contexts || file->labels_override;
    const size_t first_run = batch->runs.count;
    Row row = {0};
    uint64_t last_ticks = 0;
    uint32_t type = 0, stack = NONE, labels = NONE, last_sequence = 0;
    for (unsigned changed = UINT8_MAX; c.left > 0;) {
        const uint8_t *start = c.at;
        __builtin_prefetch(start + MIN(c.left, PREFETCH_BYTES));
        if (compressed) {
            changed |= row_read_compressed(&c, &row, labelled);
        } else {
            Cursor copy = c; /* so that the compressed loop can keep these two in registers */
            Row read = row;
            changed |= row_read_plain(file, &copy, &read);
            c = copy, row = read;
        }
        if (UNLIKELY(c.failed || row.size > PAYLOAD_MOST_BYTES)) {
            *VEC_ADD(batch->arena, &batch->damaged) = start;
            break;
        }
        if (!compressed && file->version == 3 && row.type_id == 0) continue;
        if (changed & ROW_NEW_TYPE) type = type_of(batch, plan, block, row.type_id);
        unsigned traits = plan->traits[type];
        /* A row that steps back in time also starts a run, so that a run's ends bound its times. */
        if (UNLIKELY((changed & (ROW_NEW_WRITER | ROW_NEW_THREAD)) || traits > TRAIT_WANTED ||
                     row.ticks < last_ticks)) {
            run_close(batch, first_run, last_ticks, last_sequence);
            *VEC_ADD(batch->arena, &batch->runs) = (Run){row.thread,
                                                         row.writer,
                                                         row.ticks,
                                                         .block = block,
                                                         .first_sequence = row.sequence,
                                                         .traits = (uint8_t)traits};
        }
        last_ticks = row.ticks;
        last_sequence = row.sequence;
        batch->counts[type]++;
        if (plan->stacks && (changed & (ROW_NEW_STACK | ROW_NEW_THREAD)))
            stack = stack_use_of(batch, file, block, &row);
        if (UNLIKELY(changed & (ROW_NEW_LABELS | ROW_NEW_RELATED)) && wants_labels)
            labels = label_use_of(batch, file, block, row.label_id, row.activity_id, row.related_id);
        changed = 0;
        if (!(traits & TRAIT_WANTED)) continue;
        *VEC_ADD(batch->arena, &batch->events) = (Event){.ts = clock_ts(&clock, row.ticks),
                                                         .payload = row.payload,
                                                         .size = row.size,
                                                         .type = type,
                                                         .utid = (uint32_t)batch->runs.count - 1,
                                                         .context = labels,
                                                         .stack = stack,
                                                         .cpu = (uint16_t)MIN(row.cpu, NULL_U16)};
    }
    run_close(batch, first_run, last_ticks, last_sequence);
}

static void batch_reset(Batch *batch, const ReadPlan *plan) {
    if (!batch->counts) batch->counts = ARENA_ARRAY(batch->arena, int64_t, (size_t)plan->type_count + 1);
    for (size_t i = 0; i < batch->counted.count; i++) batch->counts[batch->counted.at[i]] = 0;
    batch->events.count = batch->runs.count = batch->stacks.count = batch->labels.count = 0;
    batch->damaged.count = batch->counted.count = 0;
    batch->unknown_ids = 0;
}

void batch_decode(Batch *batch, const ReadPlan *plan, size_t index) {
    const File *file = plan->file;
    batch_reset(batch, plan);
    for (uint32_t block = plan->batches.at[index].first_block; block < plan->batches.at[index].end_block; block++) {
        if (file->blocks.at[block].kind != BLOCK_EVENTS) continue;
        Cursor c = cursor_of(file->blocks.at[block].body);
        bool compressed = rows_begin(file, &c);
        if (c.failed)
            *VEC_ADD(batch->arena, &batch->damaged) = file->blocks.at[block].body.at;
        else if (!compressed)
            block_decode(batch, plan, block, c, false, false);
        else if (file->version >= 6)
            block_decode(batch, plan, block, c, true, true);
        else
            block_decode(batch, plan, block, c, true, false);
    }
    size_t count = batch->sorted.count = batch->events.count;
    VEC_RESERVE(batch->arena, &batch->order, count);
    VEC_RESERVE(batch->arena, &batch->sorted, count);
    sort_order(batch->arena, events_sort_keys(batch->events.at, count), batch->order.at);
    for (size_t i = 0; i < count; i++) batch->sorted.at[i] = batch->events.at[batch->order.at[i]];
}
