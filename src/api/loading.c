/* The library's inputs and options, and loading. */
#include "api/handle.h"

typedef struct {
    const char *name;
    Bytes bytes;
} AddedInput;

static Status input_add(weft_trace *trace, void *argument) {
    const AddedInput *added_input = argument;
    if (!added_input->name) return error_set(&trace->error, STATUS_USAGE, "an input needs a path or a name");
    if (!added_input->bytes.at && added_input->bytes.size > 0)
        return error_set(&trace->error, STATUS_USAGE, "%s: its bytes are NULL", added_input->name);
    const char *name = arena_copy(trace->arena, bytes_of(added_input->name));
    *VEC_ADD(trace->arena, &trace->paths) = name;
    trace->request.paths = trace->paths.at;
    trace->request.path_count = trace->paths.count;
    if (added_input->bytes.at) *VEC_ADD(trace->arena, &trace->request.held) = (HeldInput){name, added_input->bytes};
    return STATUS_OK;
}

weft_status weft_add_path(weft_trace *trace, const char *path) {
    return handle_call(trace, BEFORE_LOAD, input_add, &(AddedInput){path});
}

weft_status weft_add_memory(weft_trace *trace, const char *name, const void *bytes, size_t size) {
    return handle_call(trace, BEFORE_LOAD, input_add, &(AddedInput){name, size ? (Bytes){bytes, size} : bytes_of("")});
}

void weft_set_in_place(weft_trace *trace, bool in_place) {
    if (trace) trace->request.takes_snapshots = !in_place;
}

static Status option_set(weft_trace *trace, void *argument) {
    const char *const *name_and_value = argument;
    if (!name_and_value[0] || !name_and_value[1])
        return error_set(&trace->error, STATUS_USAGE, "an option needs a name and a value");
    NamedOption option = {arena_copy(trace->arena, bytes_of(name_and_value[0])),
                          arena_copy(trace->arena, bytes_of(name_and_value[1]))};
    Status status = request_set(trace->arena, &trace->request, option.name, option.word, &trace->error);
    if (status != STATUS_OK) return status;
    size_t index = option_named(shared_options, option.name)->flags & OPTION_REPEATS ? trace->options.count : 0;
    while (index < trace->options.count && strcmp(trace->options.at[index].name, option.name) != 0) index++;
    *VEC_AT(trace->arena, &trace->options, index) = option;
    return STATUS_OK;
}

weft_status weft_set_option(weft_trace *trace, const char *name, const char *value) {
    return handle_call(trace, BEFORE_LOAD, option_set, (const char *[]){name, value});
}

static Status inputs_load(weft_trace *trace, void *argument) {
    (void)argument;
    LoadRequest *request = &trace->request;
    if (trace->paths.count == 0) return error_set(&trace->error, STATUS_USAGE, "add a path or some memory first");
    budget_set(arena_budget(trace->arena), request_memory_bytes(request));
    trace->has_failed = true; /* until it has worked */
    Status status = kept_trace_open(trace->arena, request, PART(BASE), &trace->kept, &trace->error);
    if (status == STATUS_OK) trace->loader = trace->kept->loader;
    trace->has_failed = status != STATUS_OK;
    return status;
}

weft_status weft_load(weft_trace *trace) { return handle_call(trace, BEFORE_LOAD, inputs_load, NULL); }
