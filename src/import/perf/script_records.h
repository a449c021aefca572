/* What the text of `perf script` says beside its samples: tasks, switches and losses. */
#pragma once

#include "decode/linux/kernel.h"
#include "import/perf/script_line.h"

typedef struct {
    int64_t last_ts;
    uint16_t cpu;
    bool is_running;  /* by its last record of a switch */
    bool is_replaced; /* another thread has come to its core since */
    int32_t tid;
} ScriptTask;

/* Ready for use once `kernel`, `is_timed` and the arena of `task_indexes` are set. */
typedef struct {
    Kernel *kernel;
    bool is_timed;
    Map task_indexes; /* by tid, for those that have switched */
    VEC(ScriptTask) tasks;
    IndexVec running_plus_1; /* by core: into `tasks` */
    bool has_exits;
    int64_t lost_in_records, lost_in_messages;
} ScriptRecords;

/* For the thread that a head names. The pid may be NULL_INT, and the name empty. */
void script_task_see(ScriptRecords *records, KernelEvent in, int64_t pid, Bytes name);

/* perf makes up records with a time of 0, of how things stood at the start. Returns whether the record is an event: not
 * one of those, nor a mark of perf's own. */
bool script_record_take(ScriptRecords *records, KernelEvent in, const ScriptHead *head, bool has_time);

/* perf's messages are in the text if its standard error went there too. */
bool script_is_message(Bytes line);

/* Returns whether the line is a message that tells of a loss, and counts that. */
bool script_loss_take(ScriptRecords *records, Bytes line);

void script_records_finish(ScriptRecords *records);
