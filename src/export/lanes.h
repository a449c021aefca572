/* The trace as lanes of nested pieces, which is what every timeline format wants. A lane is a track of slices, a
 * thread's samples as a flame chart, or rows of another table that do not overlap. */
#pragma once

#include "decode/payload/payload.h"
#include "export/export.h"

typedef struct {
    Subject subject;
    uint32_t upid, utid; /* NONE for a lane of the machine; of no one thread */
    Str name;
    bool is_first; /* of its thread's lanes, and so drawn as the thread itself */
    IndexVec rows; /* of the subject's table, in time order */
} Lane;

typedef VEC(Lane) LaneVec;

#define LANES_OF_TRACKS (SUBJECT_BIT(SLICES) | SUBJECT_BIT(MARKERS) | SUBJECT_BIT(GC) | SUBJECT_BIT(JIT))
#define LANES_OF_WORK \
    (LANES_OF_TRACKS | SUBJECT_BIT(SAMPLES) | SUBJECT_BIT(EXCEPTIONS) | SUBJECT_BIT(LOCK_WAITS) | SUBJECT_BIT(IO))

/* Returns the subjects that have lanes. */
Subjects subjects_with_lanes(void);

/* Returns the lanes of these subjects, in their order. Lanes without rows are left out, except for tracks of slices
 * when the whole trace is in scope. */
LaneVec lanes_find(Export *export, Subjects subjects);

/* The start of the scope, or of an earlier piece: an operation may have begun before the recording. */
int64_t lanes_start_ts(const Export *export, LaneVec lanes);

/* Returns the thread's name for its first lane, and else that name followed by the lane's. */
const char *lane_title(const Export *export, const Lane *lane);

typedef struct {
    int64_t ts, end_ts; /* cut to the scope; the end of a sampled frame is NULL_INT until it is closed */
    Str name, category;
    uint32_t row; /* for a sampled frame, of `stack`; NONE for samples that have no stack */
} Piece;

typedef struct {
    void *self;
    void (*open)(void *self, const Piece *piece);
    void (*close)(void *self, const Piece *piece);        /* may be NULL */
    void (*sample)(void *self, uint32_t row, Span drawn); /* once its frames are open; may be NULL */
} LaneVisitor;

/* Ready for use after walker_new(), for any number of lanes. */
typedef struct {
    Export *export;
    bool keeps_lines; /* a sampled frame ends where its line changes */
    VEC(Piece) open;
    IndexVec path;
    uint32_t *depths; /* by stack; NULL until samples are walked */
    IndexVec modules; /* by function: the one that an export last gave it */
    Payload payload;
    Text json;
} Walker;

Walker *walker_new(Arena *arena, Export *export);

/* Opens and closes are balanced, and in time order. */
void lane_walk(Walker *walker, const Lane *lane, LaneVisitor visitor);

/* For going through the lanes of slices side by side, in time order. */
typedef struct {
    const Lane *lanes;
    uint32_t *lanes_plus_1; /* by track */
    uint32_t *previous;     /* by slice: the one before it in its lane, or NONE; itself if it is in no lane */
    uint32_t *outers;       /* by slice: the one that it is opened in, or NONE */
} SliceLinks;

SliceLinks slice_links_new(const Export *export, LaneVec lanes);

/* Visits as lane_walk() does, but only for the slices in a range of rows, and on any thread. `*lane` is set before each
 * visit. */
void slice_rows_walk(const Export *export, const SliceLinks *links, size_t start, size_t end, const Lane **lane,
                     LaneVisitor visitor);

/* Gives the details of a piece: a slice's arguments, or the other columns of a row. None is NULL. */
typedef void DetailVisitor(void *self, const char *name, Value value);
void piece_details(Walker *walker, const Lane *lane, const Piece *piece, DetailVisitor *visit, void *self);
