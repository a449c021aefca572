/* From the kernel's records to those of the file. */
#pragma once

#include "record/code_map.h"
#include "record/perf_file.h"

typedef struct {
    int64_t ns;
    int32_t waker, woken;
} Wake;

/* Ready for use once the first two are set. */
typedef struct {
    CodeMap *code;
    PerfFile file;
    uint64_t lost;        /* that the records have told of */
    VEC(Wake) last_wakes; /* by core */
} Rewriter;

/* Takes records in any order, which are later than all before them. */
void rewrite_round(Rewriter *rewriter, Bytes records);

/* Makes up the record of where the kernel lies, without which perf names nothing in it. */
void rewrite_kernel(Rewriter *rewriter);

/* Makes up records for the threads and code that an attached process already has. */
void rewrite_existing(Rewriter *rewriter, int32_t pid);

/* Adds what the kernel lost so late that it could not tell. */
void rewrite_losses(Rewriter *rewriter, uint64_t total);

/* Says that a process was being recorded at this time, so that one which never runs still has a length. */
void rewrite_moment(Rewriter *rewriter, int32_t pid, int64_t ns);
