/* Heap dumps, which the runtime writes during a collection as lists of objects, references and roots. The events of
 * each list are numbered from 0, and so tell of a loss. A dump is summed up when the next collection starts, because
 * the names of its types may follow it. Without PART(HEAP), the lists are only counted. */
#include "analysis/dotnet/listener.h"
#include "analysis/heap/snapshot.h"
#include "decode/files/manifest.h"

typedef enum { LIST_NODES, LIST_EDGES, LIST_ROOTS, LIST_DEPENDENTS, LIST_STATICS, LIST_COUNT } DumpList;

/* A dump that is being read. */
typedef struct {
    HeapDump dump;
    uint32_t upid, utid;
    int64_t ts;
    bool keeps_objects;
    Map type_numbers;                  /* by the runtime's id */
    IntVec type_ids;                   /* by number */
    int64_t next_indexes[LIST_COUNT];  /* 0 for a list that has not begun */
    int64_t item_counts[LIST_COUNT];   /* that were read */
    bool has_gap[LIST_COUNT];          /* so that later nodes and edges cannot be matched */
    int64_t bytes, claimed_edge_count; /* of the nodes */
    bool has_statics_first;            /* before its nodes; some runtimes write them after */
    bool awaits_end;                   /* of the collection that it began in */
    bool is_damaged;
} OpenDump;

typedef struct {
    OpenDump *open; /* or NULL */
    bool is_collecting;
} DumpingProcess;

typedef struct {
    VEC(DumpingProcess) processes;
    Map type_names; /* by process and type id */
} State;

static bool dump_is_complete(const OpenDump *open) {
    bool has_gap = false;
    for (DumpList list = 0; list < LIST_COUNT; list++) has_gap |= open->has_gap[list];
    return !has_gap && !open->is_damaged && !open->awaits_end && open->item_counts[LIST_NODES] > 0 &&
           open->claimed_edge_count == open->item_counts[LIST_EDGES] &&
           open->item_counts[LIST_ROOTS] + open->item_counts[LIST_STATICS] > 0;
}

static void dump_close(const State *state, Dotnet *dotnet, DumpingProcess *process) {
    OpenDump *open = process->open;
    if (!open) return;
    /* The runtime also lists its static fields where no dump was asked for. */
    bool is_dump = open->next_indexes[LIST_NODES] > 0 || open->next_indexes[LIST_EDGES] > 0 || open->awaits_end;
    if (is_dump && !dump_is_complete(open) && (dotnet->pass->parts & PART(HEAP_HEALTH)))
        health_note(dotnet->trace, dotnet->pass->source, HEALTH_HEAP_INCOMPLETE, 1, NULL);
    VEC_EACH(const int64_t, id, open->type_ids) {
        uint32_t name = map_get(&state->type_names, open->upid, (uint64_t)*id);
        *VEC_ADD(open->dump.arena, &open->dump.type_names) = name == NONE ? STR_NULL : name;
    }
    if (open->dump.addresses.count > 0) {
        uint32_t row = heap_snapshot_store(dotnet->trace, &open->dump, open->upid, open->ts, dump_is_complete(open));
        if (dotnet->trace->source.recording_id[dotnet->pass->source] != dotnet->pass->source &&
            text_ends_with(dotnet->pass->blob->name, EXIT_SNAPSHOT_ENDING))
            dotnet->trace->heap_snapshot.at_exit[row] = true;
    }
    arena_free(open->dump.arena);
    process->open = NULL;
}

static DumpingProcess *process_of(State *state, const ClrEvent *in) {
    return VEC_AT(in->dotnet->arena, &state->processes, in->upid);
}

/* For a trace that lacks the start of the next collection. The events of static fields have no numbers. */
static bool list_starts_again(const OpenDump *open, DumpList list, int64_t index) {
    return list == LIST_STATICS ? open->has_statics_first && open->next_indexes[LIST_NODES] > 0
                                : index == 0 && open->next_indexes[list] > 0;
}

/* Returns the dump that an event belongs to. */
static OpenDump *list_continue(State *state, const ClrEvent *in, DumpList list) {
    DumpingProcess *process = process_of(state, in);
    int64_t index = in->record.list.index;
    if (process->open && list_starts_again(process->open, list, index)) dump_close(state, in->dotnet, process);
    if (!process->open) {
        Arena *arena = arena_new(in->dotnet->arena);
        process->open = ARENA_NEW(arena, OpenDump);
        *process->open = (OpenDump){{arena},
                                    in->upid,
                                    in->event->utid,
                                    in->event->ts,
                                    in->dotnet->pass->parts & PART(HEAP),
                                    {arena},
                                    .has_statics_first = list == LIST_STATICS,
                                    .awaits_end = process->is_collecting};
    }
    OpenDump *open = process->open;
    open->has_gap[list] |= index != NULL_INT && index != open->next_indexes[list];
    open->next_indexes[list]++;
    return open;
}

static void node_take(OpenDump *open, const ClrRecord *item) {
    const int64_t most_bytes = INT64_MAX / 1024; /* so that sums of many snapshots do not overflow either */
    int64_t size = item->node.size, edge_count = item->node.edge_count;
    if (size < 0 || size > most_bytes - open->bytes) size = 0, open->is_damaged = true;
    open->has_gap[LIST_NODES] |= edge_count < 0 || edge_count >= DUMP_MOST_ITEMS;
    if (open->has_gap[LIST_NODES]) edge_count = 0;
    open->bytes += size;
    open->claimed_edge_count += edge_count;
    if (!open->keeps_objects) return;
    HeapDump *dump = &open->dump;
    uint32_t *type = map_at(&open->type_numbers, 0, (uint64_t)item->node.type_id);
    if (*type == NONE) {
        *type = (uint32_t)open->type_ids.count;
        *VEC_ADD(dump->arena, &open->type_ids) = item->node.type_id;
    }
    *VEC_ADD(dump->arena, &dump->addresses) = item->node.address;
    *VEC_ADD(dump->arena, &dump->sizes) = size;
    *VEC_ADD(dump->arena, &dump->types) = *type;
    *VEC_ADD(dump->arena, &dump->edge_counts) = (uint32_t)edge_count;
}

static void root_take(HeapDump *dump, const ClrRecord *item) {
    enum { FROM_STACK, FROM_FINALIZER, FROM_HANDLE };
    enum { FLAG_PINNING = 1, FLAG_WEAK = 2 };
    int64_t from = item->root.kind, flags = int_or(item->root.flags, 0);
    RootKind kind = from == FROM_STACK       ? ROOT_STACK
                    : from == FROM_FINALIZER ? ROOT_FINALIZER
                    : from != FROM_HANDLE    ? ROOT_OTHER
                    : flags & FLAG_PINNING   ? ROOT_PINNED
                                             : ROOT_HANDLE;
    if (!(flags & FLAG_WEAK)) *VEC_ADD(dump->arena, &dump->roots) = (DumpRoot){item->root.address, kind};
}

static void static_take(Trace *trace, HeapDump *dump, const ClrRecord *item) {
    enum { FLAG_THREAD_LOCAL = 1 };
    *VEC_ADD(dump->arena, &dump->roots) =
        (DumpRoot){item->root.address, item->root.flags & FLAG_THREAD_LOCAL ? ROOT_THREAD_STATIC : ROOT_STATIC,
                   item->root.name.bytes.size ? clr_intern(trace, item->root.name) : STR_NULL};
}

/* For any list but that of the nodes. */
static void item_keep(Trace *trace, OpenDump *open, DumpList list, const ClrRecord *item) {
    HeapDump *dump = &open->dump;
    if (list == LIST_EDGES && !open->has_gap[LIST_EDGES]) *VEC_ADD(dump->arena, &dump->edges) = item->node.address;
    if (list == LIST_ROOTS) root_take(dump, item);
    if (list == LIST_STATICS) static_take(trace, dump, item);
    if (list == LIST_DEPENDENTS)
        *VEC_ADD(dump->arena, &dump->dependents) = (DumpDependent){item->dependent.key, item->dependent.value};
}

static void on_list(void *state, const ClrEvent *in) {
    static const DumpList lists[CLR_KIND_COUNT] = {[CLR_BULK_NODE] = LIST_NODES,
                                                   [CLR_BULK_EDGE] = LIST_EDGES,
                                                   [CLR_BULK_ROOT] = LIST_ROOTS,
                                                   [CLR_BULK_DEPENDENT] = LIST_DEPENDENTS,
                                                   [CLR_BULK_STATIC] = LIST_STATICS};
    DumpList list = lists[in->kind];
    OpenDump *open = list_continue(state, in, list);
    ClrArray items = in->record.list.items;
    ClrRecord item;
    int64_t count = 0;
    for (; open->item_counts[list] + count < DUMP_MOST_ITEMS && clr_next(&items, &item); count++) {
        if (list == LIST_NODES)
            node_take(open, &item);
        else if (open->keeps_objects)
            item_keep(in->dotnet->trace, open, list, &item);
    }
    open->item_counts[list] += count;
    open->has_gap[list] |= count != in->record.list.count;
}

static void on_types(void *self, const ClrEvent *in) {
    State *state = self;
    if (!(in->dotnet->pass->parts & PART(HEAP))) return;
    state->type_names.arena = in->dotnet->arena;
    ClrRecord item;
    for (ClrArray types = in->record.list.items; clr_next(&types, &item);) {
        Str name = item.allocation.type.bytes.size ? clr_intern(in->dotnet->trace, item.allocation.type) : STR_NULL;
        if (name) *map_at(&state->type_names, in->upid, (uint64_t)item.allocation.type_id) = name;
    }
}

static void on_gc_start(void *state, const ClrEvent *in) {
    DumpingProcess *process = process_of(state, in);
    dump_close(state, in->dotnet, process);
    process->is_collecting = true;
}

/* The last event of a list, or any of static fields, leaves no gap in the numbers when it is lost. */
static void on_gc_end(void *state, const ClrEvent *in) {
    DumpingProcess *process = process_of(state, in);
    OpenDump *open = process->open;
    process->is_collecting = false;
    if (!open || !open->awaits_end) return;
    open->awaits_end = false;
    open->is_damaged |= pass_lost_between(in->dotnet->pass, open->utid, open->ts, in->event->ts);
}

static void finish(void *self, Dotnet *dotnet) {
    State *state = self;
    VEC_EACH(DumpingProcess, process, state->processes) dump_close(state, dotnet, process);
}

const DotnetListener dotnet_heap = {PART(HEAP_HEALTH) | PART(HEAP),
                                    PART(HEAP_HEALTH),
                                    sizeof(State),
                                    {[CLR_BULK_NODE] = on_list,
                                     [CLR_BULK_EDGE] = on_list,
                                     [CLR_BULK_ROOT] = on_list,
                                     [CLR_BULK_DEPENDENT] = on_list,
                                     [CLR_BULK_STATIC] = on_list,
                                     [CLR_BULK_TYPE] = on_types,
                                     [CLR_GC_START] = on_gc_start,
                                     [CLR_GC_END] = on_gc_end},
                                    finish};
