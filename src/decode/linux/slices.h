/* The kernel's events that become slices and counters: markers, system calls, kernel functions and readings. */
#pragma once

#include "decode/linux/kernel.h"

typedef struct {
    Str call;       /* the system call that it is in, or STR_NULL */
    int32_t number; /* of that call, if it was told by number */
    uint8_t told;   /* the ways in which its entry was told, as bits */
    uint32_t call_track_plus_1;
    bool has_exited;
} KernelCaller;

typedef struct {
    Kernel *kernel;
    Str marker_category, call_category, function_category, function_track_name;
    VEC(KernelCaller) callers; /* by thread */
    Map call_names;            /* by number */
    Map function_tracks;       /* by thread, or for the idle one and an unknown one by core */
    IndexVec call_tracks;      /* of system calls and functions, all */
    Map open_operations;       /* by process and id: 1 while it is under way */
    Map counter_tracks;        /* by thread and name */
    Map space_users;           /* by address space: the last thread to change it as its own */
    Map busy_tracks;           /* by owner, name and cookie */
    Map free_tracks;           /* by owner and name: the first of a list */
    IndexVec next_free;        /* by track */
} KernelSlices;

KernelSlices kernel_slices_new(Kernel *kernel);

/* In time order, each event from KERNEL_CALL_ENTER on. `utid` is its thread, and may be NONE. */
void kernel_slices_take(KernelSlices *self, const KernelEvent *event, uint32_t utid);

/* The system call that a thread is in, or STR_NULL. `utid` may be NONE. */
static inline Str kernel_slices_call(const KernelSlices *self, uint32_t utid) {
    return utid < self->callers.count ? self->callers.at[utid].call : STR_NULL;
}

/* Ends the system call from which an exiting thread never returns. */
void kernel_slices_exit(KernelSlices *self, uint32_t utid, int64_t ts);

void kernel_slices_close_open(KernelSlices *self);
