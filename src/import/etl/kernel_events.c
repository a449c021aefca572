#include "import/etl/kernel_events.h"

#include "decode/payload/layout_spec.h"
#include "import/etl/kernel_layouts.h"

enum { GROUP_IMAGE = 20 };

static const struct {
    uint32_t group;
    const char *name;
    uint8_t guid[16];
} groups[] = {
    {0, "EventTrace", GUID_BYTES(0x68fdd900, 0x4a3e, 0x11d1, 0x84f40000f80464e3)},
    {1, "DiskIO", GUID_BYTES(0x3d6fa8d4, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c)},
    {2, "Memory", GUID_BYTES(0x3d6fa8d3, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c)},
    {3, "Process", GUID_BYTES(0x3d6fa8d0, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c)},
    {4, "FileIO", GUID_BYTES(0x90cbdc39, 0x4a3e, 0x11d1, 0x84f40000f80464e3)},
    {5, "Thread", GUID_BYTES(0x3d6fa8d1, 0xfe05, 0x11d0, 0x9dda00c04fd7ba7c)},
    {6, "TcpIp", GUID_BYTES(0x9a280ac0, 0xc8e0, 0x11d1, 0x84e200c04fb998a2)},
    {8, "UdpIp", GUID_BYTES(0xbf3a50c5, 0xa9c9, 0x4988, 0xa0052df0b7c80f80)},
    {11, "SystemConfig", GUID_BYTES(0x01853a65, 0x418f, 0x4f36, 0xaefcdc0f1d2fd235)},
    {15, "PerfInfo", GUID_BYTES(0xce1dbfb4, 0x137e, 0x4da6, 0x87b03f59aa102cbc)},
    {GROUP_IMAGE, "Image", GUID_BYTES(0x2cb15d1d, 0x5fc1, 0x11d2, 0xabe100a0c911f518)},
    {24, "StackWalk", GUID_BYTES(0xdef2fe46, 0x7bd6, 0x4b80, 0xbd94f57fe20d0ce3)},
};

uint32_t kernel_group_of(const uint8_t *guid) {
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        if (memcmp(guid, groups[i].guid, sizeof groups[i].guid) == 0) return groups[i].group;
    return NONE;
}

static const KernelDecl *decl_of(unsigned hook) {
    for (const KernelDecl *decl = kernel_decls; decl < kernel_decls + kernel_decl_count; decl++)
        if (decl->hook == hook) return decl;
    return NULL;
}

void kernel_mark_kinds(bool *marks, size_t count, KernelKind first, KernelKind last) {
    for (const KernelDecl *decl = kernel_decls; decl < kernel_decls + kernel_decl_count; decl++)
        if (decl->hook < count) marks[decl->hook] = decl->kind >= first && decl->kind <= last;
}

static FieldSlot slot_of(const char *name) {
    static const char *const names[AT_SLOT_COUNT] = {
        [AT_THREAD] = " NewThreadId ThreadId  IssuingThreadId  ",
        [AT_OTHER_THREAD] = " OldThreadId AwakenedThreadId TThreadId ",
        [AT_PID] = " ProcessId ",
        [AT_START] = " InitialTime ",
        [AT_ELAPSED] = " HighResResponseTime NewInterval ",
        [AT_ADDRESS] = " InstructionPointer Routine VirtualAddress ImageBase ",
        [AT_SIZE] = " TransferSize ByteCount IoSize Information ImageSize ",
        [AT_FILE_KEY] = " FileKey ",
        [AT_FILE_OBJECT] = " FileObject ",
        [AT_IRP] = " Irp ",
        [AT_DEVICE] = " DiskNumber ",
        [AT_STATE] = " OldThreadState ",
        [AT_REASON] = " OldThreadWaitReason ",
        [AT_FLAGS] = " Flags ",
        [AT_COUNT] = " Count ",
        [AT_SOURCE] = " Source ",
        [AT_NAME] = " FileName ThreadName OpenPath SourceName ",
    };
    size_t size = strlen(name);
    for (FieldSlot slot = 0; slot < AT_SLOT_COUNT; slot++)
        for (const char *at = names[slot]; (at = strstr(at, name)); at++)
            if (at[-1] == ' ' && at[size] == ' ') return slot;
    return AT_SLOT_COUNT;
}

/* As far as offsets are fixed. */
static void fields_place(const Trace *trace, Layout layout, KernelType *kernel) {
    for (uint32_t i = 0, offset = 0, size = 1; i < layout.count && size > 0;
         i += layout.fields[i].span, offset += size) {
        const Field *field = &layout.fields[i];
        size = field->kind == FIELD_ARRAY && field->length_kind == LENGTH_FIXED ? field->length * field[1].size
                                                                                : field->size;
        FieldSlot slot = slot_of(trace_text(trace, field->name));
        if (slot == AT_SLOT_COUNT) continue;
        kernel->fields[slot].offset = (uint16_t)offset;
        kernel->fields[slot].end = (uint16_t)(offset + (size ? size : 2));
    }
}

const KernelType *kernel_describe(Trace *trace, Arena *arena, const Record *record, EventTypeKey *type) {
    const KernelDecl *decl = decl_of(record->id);
    uint32_t group = decl && decl->kind == KERNEL_IMAGE ? GROUP_IMAGE : (uint32_t)record->id >> 8;
    const char *group_name = text_format(arena, "Group%u", group);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i].group != group) continue;
        type->provider_guid = strings_add_guid(&trace->strings, groups[i].guid);
        group_name = groups[i].name;
    }
    type->provider = trace_intern(trace, "Windows Kernel");
    type->name = trace_intern(trace, decl ? decl->name : text_format(arena, "%s/Opcode%u", group_name, record->opcode));
    KernelType *kernel = ARENA_NEW(arena, KernelType);
    if (decl)
        type->layout = layout_spec_versioned(trace, arena, decl->layouts, KERNEL_MOST_VERSIONS, record->version,
                                             record->pointer_size);
    if (!decl || type->layout == NONE) return kernel;
    *kernel = (KernelType){decl->kind, trace_intern(trace, decl->label)};
    fields_place(trace, trace->layouts.at[type->layout], kernel);
    return kernel;
}

void builtin_describe(Trace *trace, Arena *arena, const Record *record, EventTypeKey *type) {
    for (const BuiltinDecl *decl = builtin_decls; decl < builtin_decls + builtin_decl_count; decl++) {
        if (record->style == RECORD_WPP || strcmp(decl->guid, trace_text(trace, type->provider_guid)) != 0) continue;
        type->provider = trace_intern(trace, decl->provider);
        if (decl->id != (record->style == RECORD_CLASSIC ? record->opcode : record->id)) continue;
        type->name = trace_intern(trace, decl->name);
        type->layout = layout_spec_versioned(trace, arena, &decl->layout, 1, 0, record->pointer_size);
    }
}
