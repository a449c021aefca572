/* What the recorders of one run share. */
#pragma once

#include "base/folder.h"
#include "base/text.h"
#include "record/record.h"

/* A program that the command, or one of its children, has started. */
typedef struct {
    int32_t pid;
    int64_t ns;
    Bytes words; /* each ends in a NUL */
} Program;

typedef struct {
    Arena *arena;
    const RecordRequest *request;
    const char *folder; /* private; what is left in it goes into the archive */
    int32_t pid;        /* 0, which the kernel takes for this process, until the command has one */
    PathVec command, not_recorded;
    bool kernel_samples;   /* the kernel allows them */
    ProviderVec providers; /* that .NET is asked for */
    int exit_status;       /* -1 until it is known */
    int end_signal;        /* or 0 */
    bool was_interrupted;
    VEC(Program) programs;
} Session;

static inline bool session_is_attached(const Session *session) { return !session->request->command; }

/* Tells the user, and keeps the line for the manifest. */
void session_lack(Session *session, const char *format, ...) PRINTF_LIKE(2);

const char *session_path(const Session *session, const char *member);

/* One that cannot be written is left out. */
void session_write(const Session *session, const char *member, Bytes bytes);

/* Before the command runs, so that no run is wasted. */
Status session_check_output(const Session *session, Error *error);
