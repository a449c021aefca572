/* The library's inputs and options, and loading. */
#include "api/handle.h"
#include "query/user_rules.h"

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
    *VEC_ADD(trace->arena, &trace->held) = added_input->bytes;
    return STATUS_OK;
}

weft_status weft_add_path(weft_trace *trace, const char *path) {
    return handle_call(trace, BEFORE_LOAD, input_add, &(AddedInput){path});
}

weft_status weft_add_memory(weft_trace *trace, const char *name, const void *bytes, size_t size) {
    return handle_call(trace, BEFORE_LOAD, input_add, &(AddedInput){name, size ? (Bytes){bytes, size} : bytes_of("")});
}

void weft_set_in_place(weft_trace *trace, bool in_place) {
    if (trace) trace->request.copies_files = !in_place;
}

static Status option_set(weft_trace *trace, void *argument) {
    const char *const *name_and_value = argument;
    if (!name_and_value[0] || !name_and_value[1])
        return error_set(&trace->error, STATUS_USAGE, "an option needs a name and a value");
    return request_set(trace->arena, &trace->request, name_and_value[0],
                       arena_copy(trace->arena, bytes_of(name_and_value[1])), &trace->error);
}

weft_status weft_set_option(weft_trace *trace, const char *name, const char *value) {
    return handle_call(trace, BEFORE_LOAD, option_set, (const char *[]){name, value});
}

static Status inputs_load(weft_trace *trace, void *argument) {
    (void)argument;
    LoadRequest *request = &trace->request;
    if (trace->paths.count == 0) return error_set(&trace->error, STATUS_USAGE, "add a path or some memory first");
    request->paths = trace->paths.at;
    request->held = trace->held.at;
    request->path_count = trace->paths.count;
    budget_set(arena_budget(trace->arena), request_memory_bytes(request));
    trace->has_failed = true; /* until it has worked */
    Status status = loader_open(trace->arena, request, PART(BASE), &trace->loader, &trace->error);
    if (status == STATUS_OK) status = user_rules_apply(trace->loader, &trace->error);
    trace->has_failed = status != STATUS_OK;
    return status;
}

weft_status weft_load(weft_trace *trace) { return handle_call(trace, BEFORE_LOAD, inputs_load, NULL); }
