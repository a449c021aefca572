#include "decode/linux/slices.h"
#include "decode/linux/syscall_names.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/lines.h"
#include "decode/chrome/trace_event.h"
#include "model/async.h"
#include "model/threads.h"

KernelSlices kernel_slices_new(Kernel *kernel) {
    Trace *trace = kernel->pass->trace;
    Arena *arena = kernel->pass->arena;
    return (KernelSlices){kernel,
                          trace_intern(trace, "atrace"),
                          trace_intern(trace, "syscall"),
                          trace_intern(trace, "method"),
                          trace_intern(trace, "Kernel functions"),
                          .call_names.arena = arena,
                          .function_tracks.arena = arena,
                          .open_operations.arena = arena,
                          .counter_tracks.arena = arena,
                          .space_users.arena = arena,
                          .busy_tracks.arena = arena,
                          .free_tracks.arena = arena};
}

/* `sys_read`, or `sys_63` where the architecture or the number is not known. */
static Str call_name(KernelSlices *self, int32_t number) {
    Pass *pass = self->kernel->pass;
    uint32_t *name = map_at(&self->call_names, 0, (uint64_t)number);
    if (*name != NONE) return *name;
    char *known = syscall_name(trace_text(pass->trace, pass->trace->source.arch[pass->source]), number), text[64];
    if (known)
        snprintf(text, sizeof text, "sys_%s", known);
    else
        snprintf(text, sizeof text, "sys_%d", number);
    free(known);
    return *name = trace_intern(pass->trace, text);
}

static uint32_t call_track_new(KernelSlices *self, uint32_t upid, uint32_t utid, Str name) {
    Pass *pass = self->kernel->pass;
    return *VEC_ADD(pass->arena, &self->call_tracks) = slices_new_track(pass->slices, upid, utid, name);
}

static void call_end(KernelSlices *self, uint32_t utid, int64_t ts) {
    if (!kernel_slices_call(self, utid)) return;
    KernelCaller *caller = &self->callers.at[utid];
    SliceBuilder *slices = self->kernel->pass->slices;
    caller->call = STR_NULL;
    if (caller->call_track_plus_1) slices_close(slices, slices_innermost(slices, caller->call_track_plus_1 - 1), ts);
}

void kernel_slices_exit(KernelSlices *self, uint32_t utid, int64_t ts) {
    call_end(self, utid, ts);
    VEC_AT(self->kernel->pass->arena, &self->callers, utid)->has_exited = true;
}

enum { TOLD_BY_NUMBER = 1, TOLD_BY_NAME = 2 };

static bool call_returns(const KernelCaller *caller, const KernelEvent *event) {
    if (event->kind != KERNEL_CALL_EXIT) return false;
    if (event->name) return !(caller->told & TOLD_BY_NAME) || event->name == caller->call;
    return !(caller->told & TOLD_BY_NUMBER) || event->other < 0 || event->other == caller->number;
}

/* An exit with no entry is usual: the call was under way when tracing began, or is a new thread's `clone`. A recording
 * may tell of all calls by number and of some by name too, so an entry may repeat the one before it. */
static void call_take(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    Pass *pass = self->kernel->pass;
    KernelCaller *caller = VEC_AT(pass->arena, &self->callers, utid);
    uint8_t way = event->name ? TOLD_BY_NAME : TOLD_BY_NUMBER;
    bool repeats = event->kind == KERNEL_CALL_ENTER && caller->told && !(caller->told & way);
    if (!repeats) {
        if (caller->call && caller->call_track_plus_1 && !call_returns(caller, event)) {
            slices_repair(pass->slices, slices_innermost(pass->slices, caller->call_track_plus_1 - 1), event->ts);
            caller->call = STR_NULL;
        }
        call_end(self, utid, event->ts);
        caller->told = 0;
    }
    if (event->kind == KERNEL_CALL_EXIT) return;
    caller->told |= way;
    if (!event->name) caller->number = event->other;
    if (repeats && !(event->name && caller->call)) return;
    Str name = caller->call = event->name ? event->name : call_name(self, event->other);
    if (pass->parts & PART(SLICES)) {
        if (!caller->call_track_plus_1)
            caller->call_track_plus_1 = 1 + call_track_new(self, pass->trace->thread.upid[utid], utid,
                                                           trace_intern(pass->trace, "System calls"));
        uint32_t track = caller->call_track_plus_1 - 1;
        if (repeats)
            pass->trace->slice.name[slices_innermost(pass->slices, track)] = name;
        else
            slices_begin(pass->slices, track, event->ts, (SliceLabel){self->call_category, name, NONE});
    }
    if (text_ends_with(trace_text(pass->trace, name), "sigreturn")) /* it returns to somewhere else */
        call_end(self, utid, event->ts);
}

/* The idle thread is on many cores at once. */
static uint32_t function_track(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    Trace *trace = self->kernel->pass->trace;
    bool of_core = utid == NONE || thread_is_idle(trace, utid);
    uint32_t *track = map_at(&self->function_tracks, utid, of_core ? event->cpu : 0);
    if (*track != NONE) return *track;
    if (!of_core) return *track = call_track_new(self, trace->thread.upid[utid], utid, self->function_track_name);
    Str name = event->cpu == NULL_U16
                   ? self->function_track_name
                   : trace_intern(trace, text_format(self->kernel->pass->arena, "CPU %d kernel functions", event->cpu));
    return *track =
               call_track_new(self, kernel_process(self->kernel, utid == NONE ? NO_TID : 0, event->ts), NONE, name);
}

static void function_take(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    SliceBuilder *slices = self->kernel->pass->slices;
    uint32_t track = function_track(self, event, utid);
    SliceLabel label = {self->function_category, event->name, NONE};
    if (event->kind == KERNEL_FUNCTION) {
        uint32_t slice = slices_complete(slices, track, event->ts, event->dur, label);
        slices->trace->slice.repaired[slice] = event->state;
    } else if (event->kind == KERNEL_FUNCTION_ENTER) {
        slices_begin(slices, track, event->ts, label);
    } else if (slices_innermost(slices, track) != NONE) { /* else it was entered before tracing began */
        slices_end(slices, track, event->ts, event->name);
    }
}

static void reading_take(KernelSlices *self, const KernelEvent *event, uint32_t upid, uint32_t utid) {
    SliceBuilder *slices = self->kernel->pass->slices;
    uint32_t *own = utid == NONE ? NULL : map_at(&self->counter_tracks, utid, event->name);
    if (own && *own == NONE) *own = slices_new_counter_track(slices, upid, utid, event->name);
    slices_count(slices, own ? *own : slices_counter_track(slices, upid, event->name), event->ts, event->value);
}

/* Android's wake locks begin again and again, and end once. The first begin counts. */
static void operation_take(KernelSlices *self, const KernelEvent *event, uint32_t upid, uint32_t utid) {
    bool begins = event->kind == KERNEL_ASYNC_BEGIN;
    uint32_t *open = map_at(&self->open_operations, upid, event->id);
    if (begins && *open == 1) return;
    *open = begins;
    async_add(self->kernel->pass->slices, (AsyncEdge){event->ts,
                                                      id_combine(event->id, upid),
                                                      upid,
                                                      {self->marker_category, event->name, NONE},
                                                      begins ? ASYNC_BEGIN : ASYNC_END,
                                                      utid});
}

/* Slices with one cookie nest. There are as many tracks of a name as cookies were in use at once. */
static void track_take(KernelSlices *self, const KernelEvent *event, uint32_t upid, uint32_t utid) {
    Pass *pass = self->kernel->pass;
    Str name = (Str)event->id;
    uint32_t first_track = slices_track(pass->slices, upid, utid, name),
             *track = map_at(&self->busy_tracks, first_track, event->id >> 32),
             *first_free = map_at(&self->free_tracks, first_track, 0);
    if (*first_free == NONE) *first_free = first_track + 1; /* 0 ends the list */
    if (*track == NONE && *first_free == 0) *track = slices_new_track(pass->slices, upid, utid, name);
    if (*track == NONE) *first_free = *VEC_AT(pass->arena, &self->next_free, *track = *first_free - 1);
    if (event->kind != KERNEL_TRACK_END)
        slices_begin(pass->slices, *track, event->ts, (SliceLabel){self->marker_category, event->name, NONE});
    if (event->kind != KERNEL_TRACK_BEGIN) slices_end(pass->slices, *track, event->ts, STR_NULL);
    if (slices_innermost(pass->slices, *track) != NONE) return;
    *VEC_AT(pass->arena, &self->next_free, *track) = *first_free;
    *first_free = *track + 1;
    *track = NONE;
}

/* A thread may change the memory of another process, which is known if one of its threads has changed it before. The id
 * of an address space is reused once its process has gone. */
static void resident_take(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    const Trace *trace = self->kernel->pass->trace;
    uint32_t *user = map_at(&self->space_users, 0, (uint32_t)event->other);
    if (event->state) *user = utid;
    if (*user == NONE) return;
    bool has_exited = *user < self->callers.count && self->callers.at[*user].has_exited;
    if (!has_exited || thread_process(trace, *user) == thread_process(trace, utid))
        reading_take(self, event, trace->thread.upid[*user], NONE);
}

/* Readings and the slices of operations and of named tracks. Their processes get rows on every pass. */
static void owned_take(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    Pass *pass = self->kernel->pass;
    uint32_t upid =
        event->other >= 0 ? kernel_process(self->kernel, event->other, event->ts) : thread_process(pass->trace, utid);
    if (upid == NONE || !(pass->parts & PART(SLICES))) return;
    uint32_t writer = utid;
    if (event->other != OF_THREAD) utid = NONE;
    if (event->kind == KERNEL_READING)
        reading_take(self, event, upid, utid);
    else if (event->kind <= KERNEL_ASYNC_END)
        operation_take(self, event, upid, writer);
    else
        track_take(self, event, upid, utid);
}

void kernel_slices_take(KernelSlices *self, const KernelEvent *event, uint32_t utid) {
    Pass *pass = self->kernel->pass;
    if (event->kind <= KERNEL_CALL_EXIT) {
        if (utid != NONE) call_take(self, event, utid);
    } else if (event->kind <= KERNEL_FUNCTION) {
        if (event->tid <= 0) kernel_process(self->kernel, event->tid, event->ts);
        if (event->kind == KERNEL_FUNCTION && utid != NONE)
            thread_seen(pass->trace, utid, event->ts, event->ts + event->dur);
        if (pass->parts & PART(SLICES)) function_take(self, event, utid);
    } else if (event->kind == KERNEL_RESIDENT) {
        if (pass->parts & PART(SLICES)) resident_take(self, event, utid);
    } else if (event->kind == KERNEL_READING || event->kind >= KERNEL_ASYNC_BEGIN) {
        owned_take(self, event, utid);
    } else if (utid != NONE && (pass->parts & PART(SLICES))) {
        trace_event_take(pass->slices, &(TraceEvent){"BEi"[event->kind - KERNEL_BEGIN],
                                                     .ts = event->ts,
                                                     .track = trace_event_track(pass->slices, utid),
                                                     {self->marker_category, event->name, NONE}});
    }
}

void kernel_slices_close_open(KernelSlices *self) {
    Pass *pass = self->kernel->pass;
    for (size_t i = 0; i < self->call_tracks.count; i++)
        kernel_close_calls(pass, self->call_tracks.at[i], self->kernel->seen.end_ts);
}

void kernel_close_calls(Pass *pass, uint32_t track, int64_t ts) {
    for (uint32_t slice; (slice = slices_innermost(pass->slices, track)) != NONE;) {
        slices_close(pass->slices, slice, ts);
        pass->trace->slice.repaired[slice] = true;
        health_note(pass->trace, pass->source, HEALTH_OPEN_AT_END, 1, NULL);
    }
}
