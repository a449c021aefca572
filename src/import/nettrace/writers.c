#include "import/nettrace/writers.h"

#include "model/threads.h"

static ThreadInfo thread_info(File *file, uint64_t thread, uint32_t block) {
    if (file->version < 6) return (ThreadInfo){file->pid, (int64_t)thread};
    uint32_t index = definitions_find(&file->thread_ids, thread, block);
    return index == NONE ? (ThreadInfo){file->pid, NULL_INT} : file->threads.at[index];
}

static Writer *writer_at(Writers *writers, uint64_t thread) {
    Pass *pass = writers->file->pass;
    uint32_t *index = map_at(&writers->indexes, writers->era, thread);
    if (*index == NONE) {
        *index = (uint32_t)writers->writers.count;
        *VEC_ADD(pass->arena, &writers->writers) =
            (Writer){.ts = pass->trace->source.start_ts[pass->source], .unknown = writers->era > 0};
    }
    return &writers->writers.at[*index];
}

/* Notes the loss if the writer has counted up to `sequence` by `ts`, which is further than was seen. The count wraps,
 * and starts again for a new thread or, from some writers, in each block: a step back is no loss. */
static void writer_reach(Writers *writers, Writer *writer, uint64_t thread, uint32_t block, uint32_t sequence,
                         int64_t ts) {
    Pass *pass = writers->file->pass;
    int32_t lost = (int32_t)(sequence - writer->sequence);
    if (lost <= 0) return;
    if (!writer->unknown) {
        ThreadInfo info = thread_info(writers->file, thread, block);
        uint32_t upid = process_find(pass->trace, pass->source, info.pid, ts);
        uint32_t utid = upid == NONE ? NONE : thread_find(pass->trace, upid, info.tid, ts);
        pass_note_loss(pass, utid, MIN(writer->ts, ts), ts, lost);
    }
    *writer = (Writer){sequence, ts, .utid_plus_1 = writer->utid_plus_1};
}

/* A process starts once, so a second start is another's even if the first has no exit. */
static uint32_t process_of_run(Writers *writers, const Run *run, int64_t pid, int64_t ts) {
    Pass *pass = writers->file->pass;
    uint32_t upid = process_at(pass->trace, pass->source, pid, ts);
    if (run->traits & TRAIT_PROCESS_BEGIN) {
        if (*VEC_AT(pass->arena, &writers->is_announced, upid))
            process_within(pass->trace, pass->source, pid, (Span){ts, ts}, ts);
        upid = process_begin(pass->trace, pass->source, pid, ts);
    }
    if (run->traits & (TRAIT_PROCESS_BEGIN | TRAIT_PROCESS_EXISTS))
        *VEC_AT(pass->arena, &writers->is_announced, upid) = true;
    if (run->traits & TRAIT_PROCESS_END) pass->trace->process.end_ts[upid] = ts;
    return upid;
}

void writers_take_run(Writers *writers, Run *run) {
    File *file = writers->file;
    Pass *pass = file->pass;
    Trace *trace = pass->trace;
    int64_t first_ts = clock_ts(&file->clock, run->first_ticks), last_ts = clock_ts(&file->clock, run->last_ticks);
    Writer *writer = writer_at(writers, run->writer);
    ThreadInfo info = thread_info(file, run->thread, run->block);
    uint32_t upid = process_of_run(writers, run, info.pid, first_ts);
    /* Before format 6, a count that starts again is the only sign that a new thread has an old id. */
    bool reused = file->version < 6 && run->thread == run->writer && run->first_sequence == 1 && writer->sequence != 0;
    run->utid = (reused ? thread_reuse_tid : thread_at)(trace, upid, info.tid, first_ts);
    if (UNLIKELY(run->utid < writers->is_removed.count && writers->is_removed.at[run->utid]))
        run->utid = thread_reuse_tid(trace, upid, info.tid, first_ts);
    if (info.name) trace->thread.name[run->utid] = info.name;
    thread_seen(trace, run->utid, first_ts, last_ts);
    clock_cover(trace, pass->source, first_ts);
    clock_cover(trace, pass->source, last_ts);
    if (run->last_ticks > file->clock.most_ticks) pass_note(pass, HEALTH_TIME_CLAMPED, 1, NULL);
    if (file->version >= 6 && definitions_find(&file->thread_ids, run->thread, run->block) == NONE)
        pass_note(pass, HEALTH_UNKNOWN_ID, 1, NULL);
    if (file->version == 3) return;
    writer_reach(writers, writer, run->writer, run->block, run->first_sequence - 1, first_ts);
    *writer = (Writer){run->last_sequence, last_ts, .utid_plus_1 = writer->utid_plus_1};
    if (file->version >= 6)
        (run->thread == run->writer ? writer : writer_at(writers, run->thread))->utid_plus_1 = run->utid + 1;
}

bool writers_take_counts(Writers *writers, uint32_t block) {
    enum { FORGET_THREADS = 1 };
    File *file = writers->file;
    Cursor c = cursor_of(file->blocks.at[block].body);
    bool removal = file->blocks.at[block].kind == BLOCK_REMOVED_THREADS, compact = file->version >= 6;
    int64_t ts =
        removal ? file->pass->trace->source.end_ts[file->pass->source] : clock_ts(&file->clock, cursor_u64(&c));
    uint32_t flags = compact && !removal ? cursor_u32(&c) : 0;
    for (uint32_t left = removal ? UINT32_MAX : cursor_u32(&c); left > 0 && (c.left > 0 || !removal); left--) {
        uint64_t thread = compact ? cursor_varuint(&c) : cursor_u64(&c);
        uint32_t sequence = compact ? (uint32_t)cursor_varuint(&c) : cursor_u32(&c);
        if (c.failed) break;
        Writer *writer = writer_at(writers, thread);
        writer_reach(writers, writer, thread, block, sequence, ts);
        if (removal && writer->utid_plus_1)
            *VEC_AT(file->pass->arena, &writers->is_removed, writer->utid_plus_1 - 1) = true;
        if (removal) *writer = (Writer){.ts = ts};
    }
    if (flags & FORGET_THREADS) writers->era++;
    return !c.failed;
}
