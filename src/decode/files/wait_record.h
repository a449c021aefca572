/* What `weft record` saw a thread wait for, as the raw data of a sample in its perf.data. See docs/record.md. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

typedef enum {
    PEER_UNKNOWN,
    PEER_THREAD,  /* holds the lock, or is being joined */
    PEER_PROCESS, /* has the other end, or is the child that is waited for */
    PEER_OUTSIDE, /* the other end is in no recorded process */
} PeerKind;

typedef struct {
    int64_t deadline_ns; /* when the wait times out; 0 for never */
    uint64_t address;    /* of a futex, or 0 */
    uint32_t peer_kind;
    int32_t peer; /* a tid or a pid */
    Bytes cause, call, object;
} WaitRecord;

/* In the `misc` of a record of a thread that leaves its core: its switches are left out until it next arrives. */
enum { SWITCH_LEAVES_RECORDING = 1 << 15 };

/* In the `misc` of a THROTTLE or an UNTHROTTLE: between the two, the recorder took no samples and no switches. */
enum { THROTTLE_IS_PAUSE = 1 << 15 };

/* Adds its size and its bytes, padded as perf's raw data is. */
void wait_record_write(Text *to, const WaitRecord *record);

/* False if the data is of another kind. */
bool wait_record_read(Bytes raw, WaitRecord *record);
