#include "decode/clr/record.h"

typedef enum { TO_INT, TO_TEXT, TO_ARRAY, TO_BYTES } Target;

typedef struct {
    const char *field;
    uint16_t offset, size; /* of the member of ClrRecord */
    Target target;
} Binding;

#define MEMBER(member) (((ClrRecord *)0)->member)
#define BIND(field, member) \
    { \
        field, offsetof(ClrRecord, member), sizeof MEMBER(member), \
            _Generic(MEMBER(member), int64_t \
                     : TO_INT, ClrText \
                     : TO_TEXT, ClrArray \
                     : TO_ARRAY, Bytes \
                     : TO_BYTES) \
    }
#define BINDINGS(name, ...) static const Binding name[] = {__VA_ARGS__, {0}}
#define BIND_GENERATION(n) \
    BIND("GenerationSize" #n, heap_stats.sizes[n]), BIND("TotalPromotedSize" #n, heap_stats.promoted[n])

BINDINGS(gc, BIND("Count", gc.number), BIND("Depth", gc.generation), BIND("Reason", gc.reason), BIND("Type", gc.type));
BINDINGS(heap_stats, BIND_GENERATION(0), BIND_GENERATION(1), BIND_GENERATION(2), BIND_GENERATION(3),
         BIND_GENERATION(4));
BINDINGS(list, BIND("Values", list.items));
BINDINGS(bulk, BIND("Values", list.items), BIND("Index", list.index), BIND("Count", list.count));
BINDINGS(node, BIND("Address", node.address), BIND("Size", node.size), BIND("TypeID", node.type_id),
         BIND("EdgeCount", node.edge_count));
BINDINGS(edge, BIND("Value", node.address));
BINDINGS(root, BIND("RootedNodeAddress", root.address), BIND("GCRootKind", root.kind), BIND("GCRootFlag", root.flags));
BINDINGS(static_root, BIND("ObjectID", root.address), BIND("Flags", root.flags), BIND("FieldName", root.name));
BINDINGS(dependent, BIND("GCKeyNodeID", dependent.key), BIND("GCValueNodeID", dependent.value));
BINDINGS(generation, BIND("SizeBefore", generation.size_before), BIND("SizeAfter", generation.size_after));
BINDINGS(global_history, BIND("NumHeaps", global_history.heap_count),
         BIND("CondemnedGeneration", global_history.generation), BIND("GlobalMechanisms", global_history.mechanisms),
         BIND("Reason", global_history.reason));
BINDINGS(range, BIND("Generation", range.generation), BIND("RangeStart", range.start),
         BIND("RangeUsedLength", range.used), BIND("RangeReservedLength", range.reserved));
BINDINGS(allocation, BIND("AllocationAmount", allocation.amount), BIND("AllocationAmount64", allocation.amount64),
         BIND("AllocationKind", allocation.heap), BIND("ObjectSize", allocation.object_size),
         BIND("TypeName", allocation.type));
BINDINGS(object, BIND("TypeID", allocation.type_id), BIND("TotalSizeForTypeSample", allocation.amount));
BINDINGS(type_item, BIND("TypeID", allocation.type_id), BIND("Name", allocation.type));
BINDINGS(method, BIND("MethodID", method.id), BIND("ModuleID", method.module_id),
         BIND("MethodStartAddress", method.address), BIND("EntryPoint", method.address),
         BIND("MethodSize", method.size), BIND("MethodFlags", method.flags), BIND("MethodILSize", method.il_size),
         BIND("ReJITID", method.rejit_id), BIND("MethodNamespace", method.type), BIND("MethodName", method.name),
         BIND("MethodSignature", method.signature), BIND("MethodToken", method.token));
BINDINGS(il_map, BIND("MethodID", il_map.method_id), BIND("MethodExtent", il_map.extent),
         BIND("ILOffsets", il_map.il_offsets), BIND("NativeOffsets", il_map.native_offsets));
BINDINGS(module, BIND("ModuleID", module.id), BIND("ModuleILPath", module.path),
         BIND("ManagedPdbSignature", module.pdb_guid), BIND("ManagedPdbBuildPath", module.pdb_path));
BINDINGS(runtime, BIND("Sku", runtime.sku), BIND("BclMajorVersion", runtime.major),
         BIND("BclMinorVersion", runtime.minor), BIND("BclBuildNumber", runtime.build),
         BIND("VMMajorVersion", runtime.vm_major), BIND("VMMinorVersion", runtime.vm_minor),
         BIND("VMBuildNumber", runtime.vm_build), BIND("CommandLine", runtime.cmdline));
BINDINGS(process, BIND("CommandLine", process.cmdline), BIND("OSInformation", process.os),
         BIND("ArchInformation", process.arch));
BINDINGS(thread, BIND("Flags", thread.flags), BIND("OSThreadID", thread.tid));
BINDINGS(exception, BIND("ExceptionType", exception.type), BIND("ExceptionMessage", exception.message),
         BIND("ExceptionFlags", exception.flags));
BINDINGS(handler, BIND("MethodName", handler.method));
BINDINGS(contention, BIND("LockID", contention.lock), BIND("LockOwnerThreadID", contention.owner_tid),
         BIND("DurationNs", contention.dur));
BINDINGS(pool, BIND("NewWorkerThreadCount", pool.workers), BIND("Reason", pool.reason));
BINDINGS(sample, BIND("Type", sample.type));

static const Binding *const bindings_by_kind[CLR_KIND_COUNT] = {
    [CLR_GC_TRIGGERED] = gc,
    [CLR_GC_START] = gc,
    [CLR_GC_END] = gc,
    [CLR_SUSPEND_BEGIN] = gc,
    [CLR_HEAP_STATS] = heap_stats,
    [CLR_HEAP_HISTORY] = list,
    [CLR_GENERATION_ITEM] = generation,
    [CLR_GLOBAL_HISTORY] = global_history,
    [CLR_GENERATION_RANGE] = range,
    [CLR_ALLOCATION_TICK] = allocation,
    [CLR_ALLOCATION_SAMPLED] = allocation,
    [CLR_OBJECT_SAMPLED] = object,
    [CLR_BULK_TYPE] = list,
    [CLR_TYPE_ITEM] = type_item,
    [CLR_BULK_NODE] = bulk,
    [CLR_NODE_ITEM] = node,
    [CLR_BULK_EDGE] = bulk,
    [CLR_EDGE_ITEM] = edge,
    [CLR_BULK_ROOT] = bulk,
    [CLR_ROOT_ITEM] = root,
    [CLR_BULK_DEPENDENT] = bulk,
    [CLR_DEPENDENT_ITEM] = dependent,
    [CLR_BULK_STATIC] = bulk,
    [CLR_STATIC_ITEM] = static_root,
    [CLR_JIT_START] = method,
    [CLR_METHOD_LOAD] = method,
    [CLR_METHOD_PRESENT] = method,
    [CLR_METHOD_PAST] = method,
    [CLR_METHOD_ENTRY] = method,
    [CLR_IL_MAP] = il_map,
    [CLR_IL_MAP_AHEAD] = il_map,
    [CLR_MODULE_LOAD] = module,
    [CLR_MODULE_PRESENT] = module,
    [CLR_RUNTIME_INFO] = runtime,
    [CLR_PROCESS_INFO] = process,
    [CLR_THREAD_CREATED] = thread,
    [CLR_THROW] = exception,
    [CLR_FILTER_START] = handler,
    [CLR_FINALLY_START] = handler,
    [CLR_CATCH_START] = handler,
    [CLR_CONTENTION_START] = contention,
    [CLR_CONTENTION_END] = contention,
    [CLR_POOL_ADJUSTMENT] = pool,
    [CLR_SAMPLE] = sample,
};

/* The kind of the elements of an event's array. */
static const ClrKind item_kinds[CLR_KIND_COUNT] = {
    [CLR_HEAP_HISTORY] = CLR_GENERATION_ITEM, [CLR_BULK_TYPE] = CLR_TYPE_ITEM,
    [CLR_BULK_NODE] = CLR_NODE_ITEM,          [CLR_BULK_EDGE] = CLR_EDGE_ITEM,
    [CLR_BULK_ROOT] = CLR_ROOT_ITEM,          [CLR_BULK_DEPENDENT] = CLR_DEPENDENT_ITEM,
    [CLR_BULK_STATIC] = CLR_STATIC_ITEM,
};

typedef enum {
    OP_SKIP,
    OP_ALIGN,
    OP_UINT,
    OP_INT,
    OP_REAL,
    OP_UTF16,
    OP_UTF8,
    OP_BYTES,
    OP_PLAIN_ARRAY,
    OP_ARRAY
} OpCode;

typedef struct {
    OpCode code;
    uint32_t size;   /* of the field, or of an element */
    uint32_t offset; /* in the record; NONE if nothing is kept */
    bool counts;
} Op;

struct ClrPlan {
    VEC(Op) ops;
    ClrRecord nulls;
    size_t record_size;      /* the part of the record that this kind uses */
    const ClrPlan *elements; /* for OP_ARRAY, which is always last */
};

static const Binding *binding_find(const Binding *bindings, const char *field) {
    for (; bindings && bindings->field; bindings++)
        if (strcmp(bindings->field, field) == 0) return bindings;
    return NULL;
}

/* False for a field that no runtime event has, which ends the plan. */
static bool op_for(const Field *field, const Binding *binding, Op *op) {
    Target target = TO_INT;
    *op = (Op){.size = field->size, .counts = field->counts};
    switch ((FieldKind)field->kind) {
    case FIELD_UINT:
    case FIELD_POINTER: op->code = OP_UINT; break;
    case FIELD_INT: op->code = OP_INT; break;
    case FIELD_PADDING: *op = (Op){OP_ALIGN, field->size, NONE}; return true;
    case FIELD_REAL: op->code = field->size == 8 ? OP_REAL : OP_SKIP; break;
    case FIELD_UTF16Z: op->code = OP_UTF16, target = TO_TEXT; break;
    case FIELD_UTF8Z: op->code = OP_UTF8, target = TO_TEXT; break;
    case FIELD_ARRAY:
        if (field->length_kind != LENGTH_FIELD) return false;
        op->code = field[1].kind == FIELD_STRUCT ? OP_ARRAY : OP_PLAIN_ARRAY, op->size = field[1].size;
        target = op->code == OP_ARRAY ? TO_ARRAY : TO_BYTES;
        break;
    case FIELD_GUID: op->code = OP_BYTES, target = TO_BYTES; break;
    default: op->code = OP_SKIP; break;
    }
    bool kept = binding && binding->target == target && op->code != OP_SKIP;
    op->offset = kept ? binding->offset : NONE;
    if (!kept && (target == TO_INT || op->code == OP_BYTES) && !op->counts) op->code = OP_SKIP;
    return op->code == OP_ARRAY ? kept : op->size > 0 || target == TO_TEXT;
}

static const ClrPlan *plan_compile(Arena *arena, const Trace *trace, Layout layout, ClrKind kind) {
    const Binding *bindings = bindings_by_kind[kind];
    ClrPlan *plan = ARENA_NEW(arena, ClrPlan);
    for (const Binding *binding = bindings; binding && binding->field; binding++) {
        if (binding->target == TO_INT) memcpy((char *)&plan->nulls + binding->offset, &(int64_t){NULL_INT}, 8);
        plan->record_size = MAX(plan->record_size, (size_t)binding->offset + binding->size);
    }
    size_t needed = 0;
    for (uint32_t i = 0; i < layout.count && !plan->elements; i += layout.fields[i].span) {
        const Field *field = &layout.fields[i];
        Op op;
        if (!op_for(field, binding_find(bindings, trace_text(trace, field->name)), &op)) break;
        if (op.code == OP_SKIP && plan->ops.count > 0 && plan->ops.at[plan->ops.count - 1].code == OP_SKIP)
            plan->ops.at[plan->ops.count - 1].size += op.size;
        else
            *VEC_ADD(arena, &plan->ops) = op;
        if (op.offset != NONE) needed = plan->ops.count;
        if (op.code == OP_ARRAY)
            plan->elements = plan_compile(arena, trace, (Layout){field + 2, field->span - 2}, item_kinds[kind]);
    }
    /* An event is read only as far as its last useful field; an element to its end, where the next one starts. */
    if (kind < CLR_GENERATION_ITEM) plan->ops.count = needed;
    return plan;
}

const ClrPlan *clr_plan(Arena *arena, const Trace *trace, uint32_t type, ClrKind kind) {
    return plan_compile(arena, trace, events_layout(trace, type), kind);
}

static int64_t read_number(const Op *op, Cursor *c) {
    uint64_t bits = cursor_uint(c, op->size);
    if (op->code == OP_UINT) return (int64_t)bits;
    if (op->code == OP_INT) return (int64_t)(bits << (64 - 8 * op->size)) >> (64 - 8 * op->size);
    double real = load_f64((const uint8_t *)&bits);
    return fabs(real) < 1e18 ? llround(real) : NULL_INT;
}

static inline bool plan_run(const ClrPlan *plan, Cursor *cursor, ClrRecord *record) {
    if (plan->record_size > 0) *record = plan->nulls;
    Cursor c = *cursor;
    uint64_t count = 0;
    for (size_t i = 0; i < plan->ops.count && !c.failed; i++) {
        const Op *op = &plan->ops.at[i];
        char *member = (char *)record + (op->offset == NONE ? 0 : op->offset);
        if (op->code == OP_SKIP) {
            cursor_skip(&c, op->size);
        } else if (op->code == OP_UTF16 || op->code == OP_UTF8) {
            ClrText text = {op->code == OP_UTF16 ? cursor_utf16z(&c) : cursor_utf8z(&c), op->code == OP_UTF16};
            if (op->offset != NONE) memcpy(member, &text, sizeof text);
        } else if (op->code == OP_ALIGN) {
            cursor_skip(&c, (c.left - cursor->left) & (op->size - 1));
        } else if (op->code == OP_BYTES || op->code == OP_PLAIN_ARRAY) {
            Bytes bytes = cursor_bytes(&c, (op->code == OP_BYTES ? 1 : MIN(count, UINT32_MAX)) * op->size);
            if (op->offset != NONE) memcpy(member, &bytes, sizeof bytes);
        } else if (op->code == OP_ARRAY) {
            memcpy(member, &(ClrArray){c, MIN(count, c.left), plan->elements}, sizeof(ClrArray));
        } else {
            int64_t number = read_number(op, &c);
            if (op->counts) count = (uint64_t)number;
            if (op->offset != NONE && !c.failed) memcpy(member, &number, sizeof number);
        }
    }
    *cursor = c;
    return !c.failed;
}

bool clr_decode(const ClrPlan *plan, Bytes payload, ClrRecord *record) {
    Cursor c = cursor_of(payload);
    return plan_run(plan, &c, record);
}

bool clr_next(ClrArray *array, ClrRecord *item) {
    if (array->left == 0) return false;
    array->left--;
    return plan_run(array->plan, &array->rest, item);
}

void clr_intern_all(const ClrPlan *plan, Trace *trace, ClrRecord *record) {
    for (size_t i = 0; i < plan->ops.count; i++) {
        const Op *op = &plan->ops.at[i];
        if ((op->code != OP_UTF16 && op->code != OP_UTF8) || op->offset == NONE) continue;
        ClrText *text = (ClrText *)(void *)((char *)record + op->offset);
        text->str = clr_intern(trace, *text);
    }
}

bool clr_plan_is_empty(const ClrPlan *plan) { return plan->record_size == 0; }

void clr_text_add(Text *text, ClrText added) { (added.utf16 ? text_add_utf16 : text_add_utf8)(text, added.bytes); }
