/* Call stacks. Names often come only at the end of a file, so while it is read a row's `stack_id` holds the number of a
 * list of addresses. stacks_finish() names those, interns them into the `stack` table and mends the rows. */
#pragma once

#include "model/locations.h"

/* In a stack that has frames of a script, the runtime's frames are left out so that it reads as that language. */
typedef enum {
    LAYER_OTHER,
    LAYER_SCRIPT,
    LAYER_RUNTIME,     /* is left out where it leads to a script's frame */
    LAYER_INTERPRETER, /* is left out everywhere */
} FrameLayer;

typedef struct {
    Str function, module;
    uint32_t location_plus_1;
    bool has_callers;     /* it stands for the frames that its location was inlined into as well */
    bool replaces_caller; /* as its Location does */
    uint8_t layer;        /* a FrameLayer */
} StackFrame;

/* Adds a location, and returns its frame. */
StackFrame location_frame(Trace *trace, Location location);

/* For a profile that gives names and no addresses. The file may be STR_NULL, and the line 0 or less. */
StackFrame source_frame(Trace *trace, StackFrame named, Str file, int64_t line, bool is_inlined);

typedef struct {
    int64_t ts;
    uint32_t upid, addresses;
} RawStack;

typedef struct {
    Arena *arena;
    Trace *trace;
    uint64_t same_code_ns; /* a whole stack that comes again sooner than this is taken to be the same code */
    bool marks_returns;    /* for the namer; only lines need that */
    Interner addresses;
    VEC(RawStack) raw;
    IndexVec latest_plus_1;           /* by list of addresses: into `raw` */
    uint32_t first_rows[TABLE_COUNT]; /* rows before these are not this builder's */
} StackBuilder;

void stacks_init(StackBuilder *builder, Arena *arena, Trace *trace);

/* `addresses` are innermost first. NONE if there are none. */
uint32_t stacks_add(StackBuilder *builder, uint32_t upid, int64_t ts, const uint64_t *addresses, size_t count);

/* As stacks_add(), for the `addresses` of an earlier stack. */
static inline uint32_t stacks_add_listed(StackBuilder *builder, uint32_t upid, int64_t ts, uint32_t list) {
    uint32_t *latest = &builder->latest_plus_1.at[list];
    const RawStack *known = *latest ? &builder->raw.at[*latest - 1] : NULL;
    if (known && known->upid == upid && (uint64_t)(ts - known->ts) < builder->same_code_ns) return *latest - 1;
    *VEC_ADD(builder->arena, &builder->raw) = (RawStack){ts, upid, list};
    *latest = (uint32_t)builder->raw.count;
    return *latest - 1;
}

/* An address on a stack. */
typedef struct {
    uint32_t upid;
    int64_t ts;
    uint64_t address;
    bool is_return;  /* it is that of the instruction after a call */
    uint64_t callee; /* the address in the next frame inwards, or 0 */
} CodeAddress;

/* Names an address. Sets `*varies` if it has another name at another time. */
typedef StackFrame FrameNamer(void *context, CodeAddress at, bool *varies);

/* Stands outermost in a list of addresses, and in the perf.data of `weft record`, for frames that the recorder may have
 * left out. No code can lie there. */
#define CUT_STACK_ADDRESS ((uint64_t)INT64_MAX)

/* Whether a function is one in which a process or a thread starts, so that a stack which reaches it is whole. */
bool function_starts_thread(Bytes name);

/* A list that ends in CUT_STACK_ADDRESS gets the root frame `cut_root`, unless it is whole all the same. */
void stacks_finish(StackBuilder *builder, FrameNamer *name, void *context, Str cut_root);

/* The row of `stack` for a frame under `parent`, which may be NONE. A parent's row comes before its children's. */
uint32_t stack_intern(Trace *trace, uint32_t parent, StackFrame frame);

/* Gives a location to each frame whose name is an address. For a .weft file of version 1, which has none. */
void stacks_locate_labels(Trace *trace);

/* Once all stacks are there: takes the parameters off each name that no other function of its module shares, and sets
 * `merged_id`. */
void stacks_settle(Trace *trace);

/* A function has a row for each of its lines. Returns the first row that has the same functions all the way to the
 * root, by which to add up what goes by functions. NONE for NONE. */
static inline uint32_t stack_merged(const StackTable *stacks, uint32_t stack) {
    return stack == NONE ? NONE : MIN(stacks->merged_id[stack], stack);
}

static inline bool stack_is_inlined(const Trace *trace, const StackTable *stacks, uint32_t stack) {
    return stacks->location_id[stack] != NONE && trace->location.inlined[stacks->location_id[stack]] == true;
}

/* Returns a frame's location, which is zeroed if it has none. */
static inline Location stack_location(const Trace *trace, const StackTable *stacks, uint32_t stack) {
    return stacks->location_id[stack] == NONE ? (Location){0} : locations_get(trace, stacks->location_id[stack]);
}
