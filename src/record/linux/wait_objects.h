/* What a blocked thread waits for, from the arguments of its system call. Nothing here stops or changes the process. */
#pragma once

#include "base/map.h"
#include "decode/files/wait_record.h"
#include "record/linux/process.h"

/* A line of /proc/TID/syscall. */
typedef struct {
    int32_t pid, tid;
    int64_t number;   /* -1 outside any call, as in a page fault */
    int64_t since_ns; /* when it left its core */
    uint64_t arguments[6];
} BlockedCall;

typedef struct {
    int64_t ns; /* when it was looked up */
    PeerKind kind;
    int32_t pid;
    const char *name; /* of a socket, or NULL */
} OtherEnd;

/* Ready for use once `owner` is set. */
typedef struct {
    Arena *owner;
    VEC(int32_t) pids; /* the recorded processes that are alive, oldest first */
    Map indexes;       /* by inode; its arena holds all that is remembered */
    VEC(OtherEnd) ends;
} WaitObjects;

/* Its texts lie in `scratch`, or hold until the next call. */
WaitRecord wait_describe(WaitObjects *objects, Arena *scratch, const BlockedCall *call);
