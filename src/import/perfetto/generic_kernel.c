/* The packets by which a kernel other than Linux, such as QNX, tells of its threads and cores. */
#include "import/perfetto/reader.h"

static int32_t id_of(Reader *reader, ProtoField field) {
    return kernel_narrow_id(reader->kernel, (int64_t)field.value, false);
}

static void state_take(Reader *reader, Bytes message, int64_t ts) {
    enum { CPU = 1, NAME, TID, STATE, CREATED = 1, DESTROYED = 8 };
    static const uint8_t states[] = {[2] = STATE_READY, STATE_RUNNING, STATE_ASLEEP, STATE_BLOCKED,
                                     STATE_STOPPED,     STATE_EXITED,  STATE_EXITED};
    Kernel *kernel = reader->kernel;
    ProtoField fields[STATE + 1];
    proto_pick(message, fields, COUNT_OF(fields));
    int32_t tid = id_of(reader, fields[TID]);
    uint64_t state = fields[STATE].value;
    if (state < CREATED || state > DESTROYED || tid < 0 || fields[CPU].value >= LIMIT_CORES) {
        pass_note(reader->pass, HEALTH_DROPPED_RECORD, 1, "a task's state is none that is known");
    } else if (state == CREATED) {
        kernel_add_birth(kernel, (KernelEvent){ts, NO_TID, .cpu = NULL_U16}, tid, fields[NAME].bytes, BIRTH_BY_RECORD);
    } else {
        kernel_add(kernel, (KernelEvent){ts, tid, 0, KERNEL_STATE, states[state], (uint16_t)fields[CPU].value,
                                         kernel_name_task(kernel, tid, fields[NAME].bytes)});
        if (state == DESTROYED) kernel_add(kernel, (KernelEvent){ts, tid, 0, KERNEL_FREE, .cpu = NULL_U16});
    }
}

static void tree_take(Reader *reader, Bytes tree, int64_t ts) {
    enum { PROCESS = 1, THREAD, ID = 1, OWNER, TEXT, IS_IDLE = 5 };
    Kernel *kernel = reader->kernel;
    Trace *trace = reader->trace;
    PROTO_EACH(field, tree) {
        ProtoField fields[IS_IDLE + 1];
        proto_pick(field.bytes, fields, COUNT_OF(fields));
        int32_t id = kernel_narrow_id(kernel, (int64_t)fields[ID].value, field.number == PROCESS),
                owner = kernel_narrow_id(kernel, (int64_t)fields[OWNER].value, true);
        Bytes text = fields[TEXT].bytes;
        if (field.number == PROCESS)
            kernel_describe_process(kernel, ts, id, owner, program_name(trace, word_take(&(Bytes){text.at, text.size})),
                                    text.size ? strings_add(&trace->strings, text) : STR_NULL);
        else if (field.number == THREAD && fields[IS_IDLE].value)
            kernel_task(kernel, id)->is_idle = true;
        else if (field.number == THREAD)
            kernel_see_task(kernel, ts, id, owner, text, SEEN_LISTED);
    }
}

void generic_kernel_take(Reader *reader, const Packet *packet, int64_t ts) {
    enum { SUBJECT = 1, VALUE };
    Kernel *kernel = reader->kernel;
    ProtoField fields[VALUE + 1];
    proto_pick(packet->body, fields, COUNT_OF(fields));
    switch (packet->kind) {
    case PACKET_TASK_STATE: state_take(reader, packet->body, ts); break;
    case PACKET_TASK_TREE: tree_take(reader, packet->body, ts); break;
    case PACKET_TASK_RENAME:
        kernel_see_task(kernel, ts, id_of(reader, fields[SUBJECT]), 0, fields[VALUE].bytes, SEEN_RENAMED);
        break;
    case PACKET_CPU_FREQUENCY:
        kernel_add_frequency(kernel, ts, (int64_t)fields[SUBJECT].value, (int64_t)fields[VALUE].value / 1000);
        break;
    default: kernel_add_gpu_frequency(kernel, ts, (int64_t)fields[SUBJECT].value, (double)fields[VALUE].value);
    }
}
