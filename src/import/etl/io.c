/* Page faults, and disk and file operations. Most files are named only in the final rundown, by keys that are reused.
 */
#include "import/etl/reader.h"
#include "model/threads.h"

void io_learn_name(Reader *reader, KernelEvent in) {
    enum { OPCODE_DELETE = 35 };
    if (!(reader->pass->parts & PART(IO))) return;
    uint64_t key = event_field(in, AT_FILE_KEY, 0);
    uint32_t index = (uint32_t)reader->file_names.count, *last = map_at(&reader->last_file_names, 0, key);
    *(*last == NONE ? map_at(&reader->file_keys, 0, key) : &reader->file_names.at[*last].later) = index;
    *last = index;
    *VEC_ADD(reader->pass->arena, &reader->file_names) =
        (FileName){in.record->ticks, kernel_name(in.type, in.record), NONE, in.record->opcode == OPCODE_DELETE};
}

/* The latest name given to the key, or the next if there is none or it has been given up. */
static Str path_of_key(Reader *reader, KernelEvent in) {
    uint64_t key = event_field(in, AT_FILE_KEY, 0), ticks = in.record->ticks;
    if (key == 0 || map_get(&reader->file_keys, 0, key) == NONE) return STR_NULL;
    uint32_t *index = map_at(&reader->file_keys, 0, key);
    for (const FileName *name; (name = &reader->file_names.at[*index])->later != NONE; *index = name->later)
        if (reader->file_names.at[name->later].ticks > ticks && !(name->ends && name->ticks < ticks)) break;
    return machine_path(reader, reader->file_names.at[*index].path);
}

static int64_t size_of(KernelEvent in) {
    return kernel_has(in.type, in.record, AT_SIZE) ? (int64_t)(event_field(in, AT_SIZE, 0) & INT64_MAX) : NULL_INT;
}

void io_take_fault(Reader *reader, KernelEvent in) {
    enum { OPCODE_HARD = 14 };
    /* With both kinds of fault recorded, a hard one is told twice. */
    if (in.type->kind == KERNEL_FAULT && in.record->opcode == OPCODE_HARD && reader->has_hard_faults) return;
    PageFaultTable *faults = &reader->pass->trace->page_fault;
    uint32_t row = page_fault_add(faults);
    faults->ts[row] = event_start_ts(reader, in);
    faults->utid[row] = in.event->utid;
    faults->cpu[row] = in.record->cpu;
    faults->kind[row] = in.type->label;
    faults->address[row] = (int64_t)event_field(in, AT_ADDRESS, (uint64_t)NULL_INT);
    faults->stack_id[row] = in.event->stack;
    if (in.type->kind != KERNEL_HARD_FAULT) return;
    faults->dur[row] = in.event->ts - faults->ts[row];
    faults->bytes[row] = size_of(in);
    faults->path[row] = path_of_key(reader, in);
}

static uint32_t io_operation_add(Reader *reader, KernelEvent in) {
    IoTable *operations = &reader->pass->trace->io;
    uint32_t row = io_add(operations);
    operations->ts[row] = in.event->ts;
    operations->utid[row] = in.event->utid;
    operations->kind[row] = in.type->label;
    operations->bytes[row] = size_of(in);
    operations->path[row] = path_of_key(reader, in);
    operations->stack_id[row] = in.event->stack;
    return row;
}

void io_take_disk_start(Reader *reader, KernelEvent in) {
    uint32_t *index = map_at(&reader->disk_irps, 0, event_field(in, AT_IRP, 0));
    if (*index == NONE) *index = (uint32_t)reader->disk_starts.count;
    *VEC_AT(reader->pass->arena, &reader->disk_starts, *index) = *in.event;
}

/* It is logged when it completes. Only its start has the stack that asked for it. */
void io_take_disk_end(Reader *reader, KernelEvent in) {
    IoTable *operations = &reader->pass->trace->io;
    uint32_t row = io_operation_add(reader, in), index = map_get(&reader->disk_irps, 0, event_field(in, AT_IRP, 0));
    operations->device[row] = (uint32_t)event_field(in, AT_DEVICE, NONE);
    operations->stack_id[row] = NONE;
    if (thread_is_idle(reader->pass->trace, in.event->utid)) operations->utid[row] = NONE;
    uint64_t elapsed = event_field(in, AT_ELAPSED, UINT64_MAX);
    if (elapsed <= in.record->ticks) {
        operations->ts[row] = clock_ts(&reader->clock, in.record->ticks - elapsed);
        operations->dur[row] = in.event->ts - operations->ts[row];
    }
    Event *start = index == NONE ? NULL : &reader->disk_starts.at[index];
    if (!start || start->utid == NONE) return;
    operations->utid[row] = start->utid;
    operations->stack_id[row] = start->stack;
    start->utid = NONE;
}

void io_take_file_start(Reader *reader, KernelEvent in) {
    IoTable *operations = &reader->pass->trace->io;
    uint32_t row = io_operation_add(reader, in);
    Str opened = machine_path(reader, kernel_name(in.type, in.record));
    uint32_t *path = map_at(&reader->file_objects, 0, event_field(in, AT_FILE_OBJECT, 0));
    if (opened) *path = opened;
    if (*path != NONE && (opened || !operations->path[row])) operations->path[row] = *path;
    *map_at(&reader->file_irps, 0, event_field(in, AT_IRP, 0)) = row;
}

void io_take_file_end(Reader *reader, KernelEvent in) {
    IoTable *operations = &reader->pass->trace->io;
    uint32_t *open = map_at(&reader->file_irps, 0, event_field(in, AT_IRP, 0)), row = *open;
    *open = NONE;
    if (row == NONE) return;
    operations->dur[row] = in.event->ts - operations->ts[row];
    if (operations->bytes[row] != NULL_INT) operations->bytes[row] = int_or(size_of(in), operations->bytes[row]);
}
