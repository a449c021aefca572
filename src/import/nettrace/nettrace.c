/* Reads a file: indexes its blocks, has all cores decode them in batches, and resolves and delivers each batch in turn.
 */
#include "import/nettrace/nettrace.h"

#include "base/pipeline.h"
#include "decode/clr/events.h"
#include "decode/pass/reorder.h"
#include "decode/pass/truncated_stacks.h"
#include "import/nettrace/universal.h"
#include "import/nettrace/writers.h"

/* Enough to reach the next sequence point in most files, which spares merging batches. */
enum { BATCH_BYTES = 3 << 20 };

typedef struct {
    Bytes addresses;
    uint32_t era;         /* ids hold until the next sequence point */
    uint32_t upid, stack; /* as last resolved */
} StackDefinition;

typedef struct {
    File file;
    ReadPlan plan;
    Writers writers;
    Reorder reorder;
    Map stack_ids; /* to `stacks` */
    VEC(StackDefinition) stacks;
    uint32_t era;
    VEC(uint64_t) addresses;
    Map variants; /* of event types, by the opcode and version that labels give */
    size_t released_bytes;
} Reader;

static void plan_batches(Reader *reader) {
    const File *file = &reader->file;
    Pass *pass = file->pass;
    ReadPlan *plan = &reader->plan;
    size_t most_bytes = read_unit_bytes(pass->options, BATCH_BYTES), bytes = 0;
    for (uint32_t block = 0, first = 0; block < file->blocks.count; block++) {
        bytes += file->blocks.at[block].body.size;
        if (bytes < most_bytes && file->blocks.at[block].kind != BLOCK_SEQUENCE_POINT && block + 1 < file->blocks.count)
            continue;
        *VEC_ADD(pass->arena, &plan->batches) = (BatchPlan){first, block + 1};
        first = block + 1;
        bytes = 0;
    }
    /* Nothing after a sequence point is earlier than what came before it. Between two, go by what each block claims.
     * Format 3 is in order throughout. */
    int64_t least_ts = INT64_MAX;
    for (size_t i = plan->batches.count; i-- > 0;) {
        BatchPlan *batch = &plan->batches.at[i];
        if (file->blocks.at[batch->end_block - 1].kind == BLOCK_SEQUENCE_POINT || file->version == 3)
            least_ts = INT64_MAX;
        batch->settled_ts = least_ts;
        for (uint32_t block = batch->first_block; block < batch->end_block; block++)
            if (file->blocks.at[block].kind == BLOCK_EVENTS)
                least_ts = MIN(least_ts, clock_ts(&file->clock, file->blocks.at[block].least_ticks));
    }
}

static void plan_reading(Reader *reader) {
    const File *file = &reader->file;
    const Pass *pass = file->pass;
    ReadPlan *plan = &reader->plan;
    *plan = (ReadPlan){.file = file,
                       .type_count = pass->trace->event_type.table.count,
                       .stacks = pass->parts & PARTS_WITH_STACKS,
                       .contexts = pass_wants_contexts(pass)};
    plan->traits = ARENA_ARRAY(pass->arena, uint8_t, (size_t)plan->type_count + 1);
    plan->traits[plan->type_count] = TRAIT_WANTED;
    for (size_t i = 0; i < file->type_ids.count; i++) {
        /* Labels can turn an event into a type that is wanted, and must be looked at to count it rightly. */
        uint32_t type = file->type_ids.at[i].value;
        plan->traits[type] = (uint8_t)(universal_traits(pass->trace, type) |
                                       (file->labels_override || pass_wants_type(pass, type) ? TRAIT_WANTED : 0));
    }
    plan_batches(reader);
}

static bool stacks_define(Reader *reader, Bytes block) {
    Cursor c = cursor_of(block);
    for (uint32_t id = cursor_u32(&c), left = cursor_u32(&c); left > 0; left--, id++) {
        Bytes addresses = cursor_bytes(&c, cursor_u32(&c));
        if (c.failed) break;
        uint32_t *index = map_at(&reader->stack_ids, 0, id);
        if (*index == NONE) *index = (uint32_t)reader->stacks.count;
        *VEC_AT(reader->file.pass->arena, &reader->stacks, *index) = (StackDefinition){addresses, reader->era, NONE};
    }
    return !c.failed;
}

static uint32_t stack_of_bytes(Reader *reader, Bytes bytes, uint32_t upid, uint64_t ticks) {
    enum { MOST_RUNTIME_FRAMES = 100 };
    const File *file = &reader->file;
    size_t count = bytes.size / file->pointer_size;
    VEC_RESERVE(file->pass->arena, &reader->addresses, count + 1);
    for (size_t i = 0; i < count; i++)
        reader->addresses.at[i] = load_uint(bytes.at + i * file->pointer_size, file->pointer_size);
    if (count == MOST_RUNTIME_FRAMES && file->version < 6)
        reader->addresses.at[count++] = cut_stack_address(file->pass, "the .NET runtime lists 100 frames at most");
    return stacks_add(&file->pass->stacks, upid, clock_ts(&file->clock, ticks), reader->addresses.at, count);
}

static uint32_t stack_resolve(Reader *reader, const StackUse *use, uint32_t upid) {
    if (use->addresses.size > 0) return stack_of_bytes(reader, use->addresses, upid, use->ticks);
    Pass *pass = reader->file.pass;
    uint32_t index = map_get(&reader->stack_ids, 0, use->id);
    StackDefinition *definition = index == NONE ? NULL : &reader->stacks.at[index];
    if (!definition || definition->era != reader->era) {
        if (pass->parts & PART(STACKS)) health_note(pass->trace, pass->source, HEALTH_UNKNOWN_ID, 1, NULL);
        return NONE;
    }
    if (definition->upid != upid) {
        definition->stack = definition->upid == NONE || definition->stack == NONE
                                ? stack_of_bytes(reader, definition->addresses, upid, use->ticks)
                                : stacks_add_listed(&pass->stacks, upid, clock_ts(&reader->file.clock, use->ticks),
                                                    pass->stacks.raw.at[definition->stack].addresses);
        definition->upid = upid;
    }
    return definition->stack;
}

/* Goes through the batch's blocks in file order, since each can change what the next one's numbers mean. */
static void batch_resolve_lists(Reader *reader, Batch *batch, BatchPlan plan) {
    File *file = &reader->file;
    Trace *trace = file->pass->trace;
    size_t run = 0, use = 0;
    for (uint32_t block = plan.first_block; block < plan.end_block; block++) {
        Block at = file->blocks.at[block];
        bool valid = true;
        if (at.kind == BLOCK_STACKS) valid = stacks_define(reader, at.body);
        if (at.kind == BLOCK_SEQUENCE_POINT || at.kind == BLOCK_REMOVED_THREADS)
            valid = writers_take_counts(&reader->writers, block);
        if (!valid) file_note_damage(file, at.body.at);
        reader->era += at.kind == BLOCK_SEQUENCE_POINT;
        for (; run < batch->runs.count && batch->runs.at[run].block == block; run++)
            writers_take_run(&reader->writers, &batch->runs.at[run]);
        for (; use < batch->stacks.count && batch->stacks.at[use].run < run; use++) {
            StackUse *stack = &batch->stacks.at[use];
            stack->stack = stack_resolve(reader, stack, trace->thread.upid[batch->runs.at[stack->run].utid]);
        }
    }
    for (size_t i = 0; i < batch->labels.count; i++) {
        const Labels *labels = &batch->labels.at[i].labels;
        batch->labels.at[i].context =
            reader->plan.contexts ? events_add_context(trace, labels->activity_id, labels->related_id, labels->others)
                                  : NONE;
    }
}

static uint32_t unknown_type(File *file) {
    EventTypeKey key = event_type_unknown(file->pass->source);
    if (file->unknown_type == NONE) file->unknown_type = pass_add_type(file->pass, &key);
    return file->unknown_type;
}

static void batch_count_events(Reader *reader, const Batch *batch) {
    Pass *pass = reader->file.pass;
    for (size_t i = 0; i < batch->damaged.count; i++) file_note_damage(&reader->file, batch->damaged.at[i]);
    pass_note(pass, HEALTH_UNKNOWN_ID, batch->unknown_ids + batch->counts[reader->plan.type_count], NULL);
    for (size_t i = 0; i < batch->counted.count; i++) {
        uint32_t counted = batch->counted.at[i];
        uint32_t type = counted == reader->plan.type_count ? unknown_type(&reader->file) : counted;
        if (pass->parts & PART(BASE)) pass->trace->event_type.count[type] += batch->counts[counted];
    }
}

/* The event's type with the opcode and version that its labels give it. */
static uint32_t type_relabel(Reader *reader, uint32_t type, const Labels *labels) {
    Pass *pass = reader->file.pass;
    uint32_t *variant = map_at(&reader->variants, type, pair_key(labels->opcode, labels->version));
    if (*variant == NONE) {
        EventTypeKey key = events_type_key(pass->trace, type);
        if (labels->opcode != NONE) key.opcode = labels->opcode;
        if (labels->version != NONE) key.version = labels->version;
        clr_describe(pass->trace, pass->arena, reader->file.pointer_size, &key);
        *variant = pass_add_type(pass, &key);
    }
    if (pass->parts & PART(BASE)) {
        pass->trace->event_type.count[type]--;
        pass->trace->event_type.count[*variant]++;
    }
    return *variant;
}

static void batch_resolve_events(Reader *reader, Batch *batch) {
    for (Event *event = batch->sorted.at; event < batch->sorted.at + batch->sorted.count; event++) {
        event->utid = batch->runs.at[event->utid].utid;
        if (event->stack != NONE) event->stack = batch->stacks.at[event->stack].stack;
        if (UNLIKELY(event->type == reader->plan.type_count)) event->type = reader->file.unknown_type;
        if (event->context == NONE) continue;
        const LabelUse *use = &batch->labels.at[event->context];
        event->context = use->context;
        if (UNLIKELY(use->labels.opcode != NONE || use->labels.version != NONE))
            event->type = type_relabel(reader, event->type, &use->labels);
    }
}

static void batch_produce(const void *context, Worker *worker, size_t index) {
    Batch *batch = worker->state;
    batch->arena = worker->arena;
    batch_decode(batch, &((const Reader *)context)->plan, index);
}

static void batch_consume(void *context, Worker *worker, size_t index) {
    Reader *reader = context;
    Batch *batch = worker->state;
    const File *file = &reader->file;
    BatchPlan plan = reader->plan.batches.at[index];
    batch_count_events(reader, batch);
    batch_resolve_lists(reader, batch, plan);
    batch_resolve_events(reader, batch);
    reorder_push(&reader->reorder, batch->sorted.at, batch->sorted.count, plan.settled_ts);
    Bytes last = file->blocks.at[plan.end_block - 1].body;
    size_t done_bytes = (size_t)(last.at - file->bytes.at) + last.size;
    blob_release(file->pass->blob, reader->released_bytes, done_bytes);
    /* Events that still wait, and stacks that are still defined, will touch these bytes again. */
    if (plan.settled_ts == INT64_MAX) reader->released_bytes = done_bytes;
    progress_report(&file->pass->options->progress, "reading", done_bytes, file->bytes.size);
}

Status nettrace_read(Pass *pass, Error *error) {
    Reader *reader = ARENA_NEW(pass->arena, Reader);
    File *file = &reader->file;
    *file = (File){.pass = pass, .bytes = pass->blob->bytes, .pid = NULL_INT, .unknown_type = NONE};
    reader->writers = (Writers){.file = file, .indexes.arena = pass->arena};
    reader->reorder.pass = pass;
    reader->stack_ids.arena = reader->variants.arena = pass->arena;
    Cursor c = cursor_of(file->bytes);
    Status status = file_read_header(file, &c, error);
    if (status != STATUS_OK) return status;
    universal_listen(pass);
    file_index(file, c);
    plan_reading(reader);
    pipeline_run(pass->arena, &(Pipeline){.unit_count = reader->plan.batches.count,
                                          .jobs = pass->options->jobs,
                                          .state_size = sizeof(Batch),
                                          .context = reader,
                                          .produce = batch_produce,
                                          .consume = batch_consume});
    return STATUS_OK;
}
