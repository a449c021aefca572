/* How good a claim each stretch of a JVM's threads has to be what the user waits for. */
#pragma once

#include "diagnosis/workload.h"

/* The best comes first. */
typedef enum {
    CLAIM_STALL,     /* a thread waits for a collection that it has asked for, or needs */
    CLAIM_PAUSE,     /* a collection stops all threads */
    CLAIM_MAIN_WORK, /* the main thread runs, or waits for a lock, a file or an answer */
    CLAIM_WORK,      /* another thread does */
    CLAIM_MAIN_SLEEP,
    CLAIM_AWAITED,   /* a thread sleeps while the main thread waits for it, or waits for a task */
    CLAIM_MAIN_READ, /* the main thread is in a read that is not seen to end */
    CLAIM_READ,
    CLAIM_IDLE, /* a thread that works at other times waits for more */
    CLAIM_COUNT,
    CLAIM_NONE = CLAIM_COUNT
} Claim;

typedef struct ClaimJudge ClaimJudge;
ClaimJudge *claim_judge_new(const AnalysisContext *context, const Workload *workload, Callees *callees);

/* Returns a Claim for each of the times of the thread, which hold until the next call. */
const uint8_t *claims_of_thread(ClaimJudge *judge, uint32_t utid);
