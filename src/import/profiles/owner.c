/* The process and threads of a profile, which names none. */
#include "import/profiles/profiles.h"
#include "model/threads.h"

uint32_t profile_thread(Pass *pass, int64_t number) {
    Trace *trace = pass->trace;
    uint32_t upid = process_untimed(trace, pass->source, NULL_INT), utid = thread_untimed(trace, upid, number);
    trace->process.name[upid] = trace_intern(trace, text_file_name(pass->blob->name));
    trace->thread.tid[utid] = NULL_INT;
    return utid;
}
