/* From the kernel's records to those of the file. */
#pragma once

#include "record/linux/code_map.h"
#include "record/linux/perf_file.h"

typedef struct {
    int64_t ns;
    int32_t waker, woken;
} Wake;

typedef struct {
    int64_t written_ns;
    uint64_t unwritten;
} ThreadFaults;

typedef struct {
    int64_t ns;
    double left; /* records */
    bool is_spent;
    Map hidden; /* by tid: whether its switches are being left out */
} SwitchAllowance;

typedef struct {
    CodeMap *code;
    PerfFile file;
    uint64_t lost;        /* that the records have told of */
    VEC(Wake) last_wakes; /* by core */
    Map fault_indexes;    /* by tid */
    VEC(ThreadFaults) faults;
    uint64_t faults_written;
    SwitchAllowance switches;
    bool is_paused;
    int64_t last_ns;
    Text record; /* scratch */
} Rewriter;

Rewriter rewriter_new(CodeMap *code, PerfFile file);

/* Takes records in any order, which are later than all before them. */
void rewrite_round(Rewriter *rewriter, Bytes records);

/* Adds to some records the one that starts or ends a pause. */
void rewrite_pause_mark(const PerfEvents *events, int32_t pid, int64_t ns, bool pauses, Text *records);

/* Makes up the record of where the kernel lies, without which perf names nothing in it. */
void rewrite_kernel(Rewriter *rewriter);

/* Makes up records for the threads and code that an attached process already has. */
void rewrite_existing(Rewriter *rewriter, int32_t pid);

/* Adds what the kernel lost so late that it could not tell. */
void rewrite_losses(Rewriter *rewriter, uint64_t total);

/* Adds a sample, with no stack, for the faults that no other stands for, so that their total is exact. */
void rewrite_last_faults(Rewriter *rewriter);

/* Says that a process was being recorded at this time, so that its last wait has a length. It does nothing if the name
 * is empty. */
void rewrite_moment(Rewriter *rewriter, int32_t pid, int64_t ns, Bytes name);
