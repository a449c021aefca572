#include "api/handle.h"
#include "os/thread.h"

#include <stdlib.h>

const char *weft_version(void) { return WEFT_VERSION; }

static bool progress_pass_on(void *context, const char *doing, uint64_t done, uint64_t total) {
    const weft_trace *trace = context;
    if (trace->is_interrupted) return false;
    if (!trace->on_progress) return true;
    os_locale_use(trace->caller_locale);
    bool goes_on = trace->on_progress(trace->progress_context, doing, done, total);
    os_locale_use(trace->own_locale);
    return goes_on;
}

static Status handle_init(void *argument) {
    weft_trace *trace = argument;
    trace->arena = arena_new_budgeted();
    trace->shared = shared_arena_of(trace->arena);
    trace->request = request_new();
    trace->request.takes_snapshots = true;
    trace->request.read.progress = (Progress){progress_pass_on, trace};
    /* Archives convert the names of their members to it. */
    trace->own_locale = os_locale_new();
    return trace->own_locale ? STATUS_OK : STATUS_MEMORY;
}

weft_trace *weft_trace_new(void) {
    weft_trace *trace = calloc(1, sizeof *trace);
    if (!trace || guard_call(&trace->error, handle_init, trace) == STATUS_OK) return trace;
    weft_trace_free(trace);
    return NULL;
}

void weft_trace_free(weft_trace *trace) {
    if (!trace) return;
    if (trace->shared)
        shared_arena_release(trace->shared);
    else
        arena_free(trace->arena);
    if (trace->own_locale) os_locale_free(trace->own_locale);
    free(trace);
}

const char *weft_message(const weft_trace *trace) { return trace ? trace->error.message : "out of memory"; }

void weft_set_progress(weft_trace *trace, weft_progress_callback *callback, void *context) {
    if (trace) trace->on_progress = callback, trace->progress_context = context;
}

void weft_interrupt(weft_trace *trace) {
    if (trace) trace->is_interrupted = true;
}

static weft_status status_publish(Status status) {
    static const weft_status statuses[] = {[STATUS_OK] = WEFT_OK,
                                           [STATUS_USAGE] = WEFT_ERROR_USAGE,
                                           [STATUS_INPUT] = WEFT_ERROR_INPUT,
                                           [STATUS_OUTPUT] = WEFT_ERROR_OUTPUT,
                                           [STATUS_MEMORY] = WEFT_ERROR_MEMORY,
                                           [STATUS_FAILED] = WEFT_ERROR_INPUT,
                                           [STATUS_CANCELLED] = WEFT_CANCELLED};
    return statuses[status];
}

typedef struct {
    weft_trace *trace;
    Status (*work)(weft_trace *trace, void *argument);
    void *argument;
} Call;

/* An interruption may have left some tables half built. */
static Status trace_mend(weft_trace *trace) {
    if (!trace->loader || trace->loader->failure.status == STATUS_OK) return STATUS_OK;
    bool has_columns = false;
    for (TableId id = 0; id < TABLE_COUNT; id++) has_columns |= trace->columns[id] != NULL;
    Status status = kept_trace_renew(trace->kept, has_columns, &trace->error);
    if (status == STATUS_OK && trace->query) query_follow_loader(trace->query);
    return status;
}

static Status call_run(void *argument) {
    const Call *call = argument;
    call->trace->scratch = arena_new(call->trace->arena);
    Status status = trace_mend(call->trace);
    return status == STATUS_OK ? call->work(call->trace, call->argument) : status;
}

weft_status handle_call(weft_trace *trace, CallOrder turn, Status (*work)(weft_trace *trace, void *argument),
                        void *argument) {
    if (!trace) return WEFT_ERROR_MEMORY;
    if (trace->scratch) return WEFT_ERROR_USAGE; /* from a callback; the message is the outer call's to set */
    Error *error = &trace->error;
    if (trace->has_failed) return status_publish(error->status);
    if (turn != AT_ANY_TIME && (turn == AFTER_LOAD) != (trace->loader != NULL))
        return status_publish(error_set(error, STATUS_USAGE, "%s",
                                        trace->loader ? "the trace is loaded already" : "call weft_load() first"));
    trace->is_interrupted = false;
    trace->caller_locale = os_locale_use(trace->own_locale);
    error->status = guard_call(error, call_run, &(Call){trace, work, argument});
    os_locale_use(trace->caller_locale);
    arena_free(trace->scratch);
    trace->scratch = NULL;
    if (error->status == STATUS_OK) error->message[0] = '\0';
    trace->has_failed |=
        error->status == STATUS_MEMORY || (trace->loader && trace->loader->failure.status != STATUS_OK &&
                                           !(trace->is_interrupted && error->status == STATUS_CANCELLED));
    return status_publish(error->status);
}

weft_value value_publish(Value value) {
    switch (value.kind) {
    case VALUE_NULL: return (weft_value){WEFT_NULL};
    case VALUE_INT:
    case VALUE_UINT: return (weft_value){WEFT_INTEGER, .integer = value.integer};
    case VALUE_REAL: return (weft_value){WEFT_REAL, .real = value.real};
    default: return (weft_value){WEFT_TEXT, .text = value.text, .text_size = value.size};
    }
}
