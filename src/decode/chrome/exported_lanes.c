#include "decode/chrome/exported_lanes.h"

#include "base/sort.h"
#include "decode/encoding/json.h"
#include "decode/payload/payload.h"
#include "model/clock.h"
#include "model/frames.h"
#include "model/threads.h"

typedef struct {
    int64_t id; /* in the trace that was exported */
    int64_t ts, dur;
    const ExportedLane *lane;
    Str name;
    Bytes args;
} ExportedTask;

typedef struct {
    const ExportedLane *lane;
    Bytes text;
} Mark;

struct ExportedLanes {
    Pass *pass;
    uint32_t args_type;
    Payload args; /* of the piece at hand */
    Text scratch;
    uint32_t idle_utid; /* if there is a lane of a core */
    Map utids;          /* by the tid in the file */
    IndexVec modules;   /* by function: that of its last frame */
    VEC(Mark) marks;
    VEC(ExportedTask) tasks;
};

ExportedLanes *exported_lanes_new(Pass *pass, uint32_t args_type) {
    ExportedLanes *all = ARENA_NEW(pass->arena, ExportedLanes);
    *all =
        (ExportedLanes){pass, args_type, .idle_utid = NONE, .scratch.arena = pass->arena, .utids.arena = pass->arena};
    payload_init(&all->args, pass->arena);
    return all;
}

static Str mark_text(ExportedLanes *all, Bytes mark, const char *key) {
    return json_intern(&all->pass->trace->strings, &all->scratch, json_member(mark, key));
}

static int64_t mark_int(Bytes mark, const char *key) { return json_to_scaled(json_member(mark, key), 0); }

ExportedLane *exported_lane_new(ExportedLanes *all, uint32_t upid, uint32_t utid, Bytes mark) {
    enum { OF_THREADS = 4 }; /* how many of the first need a thread */
    static const TableId tables[] = {TABLE_SAMPLE,  TABLE_THREAD_STATE, TABLE_EXCEPTION, TABLE_CONTENTION, TABLE_SLICE,
                                     TABLE_COUNTER, TABLE_FRAME,        TABLE_TASK,      TABLE_IO,         TABLE_SCHED};
    Bytes table = json_bare(json_member(mark, "table"));
    size_t known = 0;
    while (known < COUNT_OF(tables) && !bytes_are(table, table_decls[tables[known]].name)) known++;
    if (known == COUNT_OF(tables)) return NULL;
    int64_t tid = mark_int(mark, "thread");
    if (tid <= 0 && known < OF_THREADS) return NULL;
    if (utid == NONE && tid > 0) utid = thread_untimed(all->pass->trace, upid, tid);
    ExportedSamples *samples = tables[known] == TABLE_SAMPLE ? exported_samples_new(all->pass, utid, mark) : NULL;
    if (tables[known] == TABLE_SAMPLE && !samples) return NULL;
    if (tables[known] == TABLE_SCHED)
        all->idle_utid = thread_untimed(all->pass->trace, process_untimed(all->pass->trace, all->pass->source, 0), 0);
    if (utid != NONE) *map_at(&all->utids, 0, (uint64_t)tid) = utid;
    ExportedLane *lane = ARENA_NEW(all->pass->arena, ExportedLane);
    *lane = (ExportedLane){all,
                           tables[known],
                           upid,
                           utid,
                           mark_text(all, mark, "track"),
                           samples,
                           bytes_are(json_member(mark, "async"), "true"),
                           NONE};
    *VEC_ADD(all->pass->arena, &all->marks) = (Mark){lane, mark};
    return lane;
}

uint32_t exported_lane_track(const ExportedLane *lane) {
    return (lane->table == TABLE_COUNTER ? slices_new_counter_track
            : lane->is_async             ? slices_new_async_track
                             : slices_new_track)(lane->all->pass->slices, lane->upid, lane->utid, lane->name);
}

static void args_read(ExportedLanes *all, Bytes args) {
    payload_read(&all->args, all->pass->trace, all->args_type, args.size > 0 ? args : bytes_of("{}"));
}

static int64_t arg_int(ExportedLanes *all, const char *name) {
    Value value = payload_value(&all->args, name);
    return value.kind == VALUE_INT || value.kind == VALUE_UINT ? value.integer : NULL_INT;
}

/* NULL_INT unless it lies from 0 to `most`. */
static int64_t arg_amount(ExportedLanes *all, const char *name, int64_t most) {
    int64_t amount = arg_int(all, name);
    return amount >= 0 && amount <= most ? amount : NULL_INT;
}

static Bytes arg_bytes(ExportedLanes *all, const char *name) {
    Value value = payload_value(&all->args, name);
    return value.kind == VALUE_TEXT || value.kind == VALUE_JSON ? value_bytes(value) : (Bytes){0};
}

static Str arg_text(ExportedLanes *all, const char *name) {
    Bytes text = arg_bytes(all, name);
    return text.at ? strings_add(&all->pass->trace->strings, text) : STR_NULL;
}

static uint32_t thread_of(const ExportedLanes *all, int64_t tid) { return map_get(&all->utids, 0, (uint64_t)tid); }

/* By the name of its slice or by its letter; NULL_U8 if it is neither. */
static uint8_t state_named(Bytes name) {
    static const char *const names[][2] = {{"Running", "Running"}, {"Ready", "R"},   {"Standby", "Standby"},
                                           {"Asleep", "S"},        {"Blocked", "D"}, {"Stopped", "T"},
                                           {"Exited", "X"}};
    bytes_cut_suffix(&name, "+"); /* it was preempted */
    for (size_t state = 0; state < COUNT_OF(names); state++)
        if (bytes_are(name, names[state][0]) || bytes_are(name, names[state][1])) return (uint8_t)state;
    return NULL_U8;
}

/* Each of these adds a row from the piece's name and arguments, and returns it; NONE if they make none. */
static uint32_t state_add(ExportedLanes *all, uint32_t utid, Str name) {
    ThreadStateTable *states = &all->pass->trace->thread_state;
    uint8_t state = state_named(strings_bytes(&all->pass->trace->strings, name));
    if (state >= STATE_EXITED) return NONE;
    uint32_t row = thread_state_add(states);
    states->utid[row] = utid;
    states->state[row] = state;
    states->cpu[row] = (uint16_t)int_or(arg_amount(all, "cpu", LIMIT_CORES - 1), NULL_U16);
    states->home_cpu[row] = (uint16_t)int_or(arg_amount(all, "home_cpu", LIMIT_CORES - 1), states->cpu[row]);
    states->waker_utid[row] = thread_of(all, arg_int(all, "waker_tid"));
    states->wait_reason[row] = arg_text(all, "wait_reason");
    return row;
}

static uint32_t sched_slice_add(ExportedLanes *all, uint32_t utid) {
    SchedTable *sched_slices = &all->pass->trace->sched;
    int64_t cpu = arg_amount(all, "cpu", LIMIT_CORES - 1);
    if (utid == NONE || cpu == NULL_INT) return NONE;
    uint32_t row = sched_add(sched_slices);
    sched_slices->utid[row] = utid;
    sched_slices->cpu[row] = (uint16_t)cpu;
    sched_slices->contradicted[row] = false;
    sched_slices->migrated[row] = (uint8_t)int_or(arg_amount(all, "migrated", true), NULL_U8);
    sched_slices->end_state[row] = state_named(arg_bytes(all, "end_state"));
    return row;
}

static uint32_t row_add(const ExportedLane *lane, Str name) {
    ExportedLanes *all = lane->all;
    Trace *trace = all->pass->trace;
    uint32_t row;
    switch (lane->table) {
    case TABLE_THREAD_STATE: return state_add(all, lane->utid, name);
    case TABLE_SCHED:
        return sched_slice_add(all, lane->utid != NONE ? lane->utid : thread_of(all, arg_int(all, "thread")));
    case TABLE_FRAME:
        frames_add(trace, (Frame){0, 0, int_or(arg_int(all, "number"), trace->frame.table.count),
                                  strcmp(trace_text(trace, name), "Graphic frame") == 0 ? FRAME_GRAPHIC : FRAME_ENGINE,
                                  lane->upid, thread_of(all, arg_int(all, "tid")), NONE});
        return trace->frame.table.count - 1;
    case TABLE_EXCEPTION:
        row = exception_add(&trace->exception);
        trace->exception.utid[row] = lane->utid;
        trace->exception.type[row] = name;
        trace->exception.message[row] = arg_text(all, "message");
        trace->exception.caught[row] = (uint8_t)int_or(arg_amount(all, "caught", true), NULL_U8);
        trace->exception.dispatch_dur[row] = arg_amount(all, "dispatch_dur", TS_LIMIT);
        return row;
    case TABLE_CONTENTION:
        row = contention_add(&trace->contention);
        trace->contention.utid[row] = lane->utid;
        trace->contention.lock[row] = arg_int(all, "lock");
        trace->contention.owner_utid[row] = thread_of(all, arg_int(all, "owner_tid"));
        return row;
    default:
        row = io_add(&trace->io);
        trace->io.utid[row] = lane->utid;
        trace->io.kind[row] = name;
        trace->io.bytes[row] = arg_amount(all, "bytes", INT64_MAX);
        trace->io.path[row] = arg_text(all, "path");
        return row;
    }
}

void exported_module_set(ExportedLane *lane, Str function, Bytes module) {
    Pass *pass = lane->all->pass;
    *VEC_AT(pass->arena, &lane->all->modules, function) =
        module.size ? strings_add(&pass->trace->strings, module) : STR_NULL;
}

static void frame_begin(ExportedLane *lane, int64_t ts, Str function, Bytes args) {
    ExportedLanes *all = lane->all;
    Str *module = VEC_AT(all->pass->arena, &all->modules, function);
    if (args.size > 0) args_read(all, args);
    if (args.size > 0 && arg_bytes(all, EXPORTED_MODULE).at)
        *module = arg_bytes(all, EXPORTED_MODULE).size > 0 ? arg_text(all, EXPORTED_MODULE) : STR_NULL;
    StackFrame frame = source_frame(all->pass->trace, (StackFrame){function, *module}, STR_NULL, 0,
                                    args.size > 0 && arg_int(all, EXPORTED_INLINED) == 1);
    exported_samples_advance(lane->samples, lane->open, ts);
    lane->open = stack_intern(all->pass->trace, lane->open, frame);
}

void exported_piece_begin(ExportedLane *lane, int64_t ts, Str name, Bytes args) {
    ExportedLanes *all = lane->all;
    Pass *pass = all->pass;
    if (lane->table == TABLE_SAMPLE) {
        if (pass->parts & PARTS_WITH_STACKS) frame_begin(lane, ts, name, args);
    } else if (pass->parts & table_decls[lane->table].part) {
        args_read(all, args);
        lane->open_ts = ts;
        lane->idle_dur = lane->table == TABLE_SCHED ? arg_amount(all, "idle_after", TS_LIMIT) : NULL_INT;
        lane->is_endless = arg_int(all, "endless") == 1;
        lane->open = lane->table == TABLE_TASK ? (uint32_t)all->tasks.count : row_add(lane, name);
        if (lane->table == TABLE_TASK)
            *VEC_ADD(pass->arena, &all->tasks) = (ExportedTask){arg_int(all, "id"), ts, 0, lane, name, args};
        else if (lane->open != NONE)
            ((int64_t *)table_cells_named(trace_table(pass->trace, lane->table), "ts"))[lane->open] = ts;
    }
}

static void idle_sched_slice_add(const ExportedLane *lane, int64_t ts) {
    Trace *trace = lane->all->pass->trace;
    SchedTable *sched_slices = &trace->sched;
    if (lane->idle_dur <= 0 || lane->all->idle_utid == NONE) return;
    uint32_t row = sched_add(sched_slices);
    sched_slices->ts[row] = ts;
    sched_slices->dur[row] = MIN(lane->idle_dur, TS_LIMIT - ts);
    sched_slices->utid[row] = lane->all->idle_utid;
    sched_slices->cpu[row] = sched_slices->cpu[lane->open];
    sched_slices->contradicted[row] = false;
}

void exported_piece_end(ExportedLane *lane, int64_t ts) {
    ExportedLanes *all = lane->all;
    Trace *trace = all->pass->trace;
    if (lane->open == NONE) return;
    int64_t dur = MAX(ts - lane->open_ts, 0);
    if (lane->table == TABLE_SAMPLE)
        exported_samples_advance(lane->samples, lane->open, ts);
    else if (lane->table == TABLE_TASK)
        all->tasks.at[lane->open].dur = dur;
    else if (!lane->is_endless)
        ((int64_t *)table_cells_named(trace_table(trace, lane->table), "dur"))[lane->open] = dur;
    if (lane->table == TABLE_SCHED) idle_sched_slice_add(lane, ts);
    lane->open = lane->table == TABLE_SAMPLE ? trace->stack.parent_id[lane->open] : NONE;
}

void exported_state_add(ExportedLanes *all, uint32_t utid, Span span, Str name, Bytes args) {
    bool runs = state_named(strings_bytes(&all->pass->trace->strings, name)) == STATE_RUNNING;
    for (int on_core = false; on_core <= runs; on_core++) {
        ExportedLane lane = {all, on_core ? TABLE_SCHED : TABLE_THREAD_STATE, .utid = utid, .open = NONE};
        exported_piece_begin(&lane, span.start_ts, name, args);
        exported_piece_end(&lane, span.end_ts);
    }
}

/* `runs` has the start of each after the task's own, and its tid; `after` has the ids of its predecessors. */
static void task_links_add(ExportedLanes *all, const ExportedTask *task, uint32_t row, const Map *rows) {
    Trace *trace = all->pass->trace;
    args_read(all, task->args);
    JSON_EACH_ELEMENT(run, arg_bytes(all, "runs")) {
        uint32_t added = task_run_add(&trace->task_run);
        trace->task_run.ts[added] = task->ts + MIN(MAX(mark_int(run, "at"), 0), task->dur);
        trace->task_run.task_id[added] = row;
        trace->task_run.utid[added] = thread_of(all, mark_int(run, "tid"));
    }
    JSON_EACH_ELEMENT(id, arg_bytes(all, "after")) {
        uint32_t from = map_get(rows, 0, (uint64_t)json_to_scaled(id, 0));
        if (from == NONE) continue;
        uint32_t edge = task_edge_add(&trace->task_edge);
        trace->task_edge.from_id[edge] = from;
        trace->task_edge.to_id[edge] = row;
    }
}

/* In their first order, which decides among tasks that start together. */
static void tasks_add(ExportedLanes *all) {
    TaskTable *tasks = &all->pass->trace->task;
    uint32_t first = tasks->table.count;
    Map rows = {all->pass->arena};
    sort_records(rows.arena, all->tasks.at, all->tasks.count, sizeof(ExportedTask));
    for (size_t i = 0; i < all->tasks.count; i++) {
        const ExportedTask *task = &all->tasks.at[i];
        uint32_t row = *map_at(&rows, 0, (uint64_t)task->id) = task_add(tasks);
        tasks->name[row] = task->name;
        tasks->ts[row] = task->ts;
        tasks->dur[row] = task->dur;
        tasks->utid[row] = task->lane->utid;
        tasks->upid[row] = task->lane->upid;
    }
    for (uint32_t i = 0; i < all->tasks.count; i++) task_links_add(all, &all->tasks.at[i], first + i, &rows);
}

Span exported_lanes_finish(ExportedLanes *all) {
    Trace *trace = all->pass->trace;
    Span covered = SPAN_UNSEEN;
    tasks_add(all);
    for (size_t i = 0; i < all->marks.count; i++) {
        Bytes mark = all->marks.at[i].text;
        uint32_t upid = all->marks.at[i].lane->upid, utid = all->marks.at[i].lane->utid;
        int64_t start_ns = mark_int(mark, "start"), end_ns = mark_int(mark, "end"),
                offset_ns = trace->source.clock_offset[all->pass->source];
        if (start_ns >= 0 && end_ns >= start_ns)
            covered = span_join(covered, (Span){clock_shift(start_ns, offset_ns), clock_shift(end_ns, offset_ns)});
        int64_t cpu_count = mark_int(mark, "cpu_count");
        if (cpu_count > 0 && cpu_count <= LIMIT_CORES) trace->source.cpu_count[all->pass->source] = cpu_count;
        trace->process.pid[upid] = mark_int(mark, "pid");
        if (json_member(mark, "unnamed_process").size > 0) trace->process.name[upid] = STR_NULL;
        if (utid == NONE) continue;
        trace->thread.tid[utid] = mark_int(mark, "tid");
        trace->thread.name[utid] = mark_text(all, mark, "thread_name");
        trace->thread.role[utid] = mark_text(all, mark, "role");
    }
    return covered;
}
