#include "record/linux/java_interpreter.h"

#include <inttypes.h>

#include "base/cursor.h"

typedef enum {
    INTERPRETER_CODE,
    CODE_START,
    CODE_SIZE,
    METHOD_BODY,
    BODY_CONSTANTS,
    BODY_NAME,
    CONSTANTS_CLASS,
    CLASS_NAME,
    SYMBOL_SIZE,
    SYMBOL_TEXT,
    FIELD_COUNT
} JvmField;

static const char *const field_names[FIELD_COUNT][2] = {{"AbstractInterpreter", "_code"},
                                                        {"StubQueue", "_stub_buffer"},
                                                        {"StubQueue", "_buffer_limit"},
                                                        {"Method", "_constMethod"},
                                                        {"ConstMethod", "_constants"},
                                                        {"ConstMethod", "_name_index"},
                                                        {"ConstantPool", "_pool_holder"},
                                                        {"Klass", "_name"},
                                                        {"Symbol", "_length"},
                                                        {"Symbol", "_body"}};

struct Jvm {
    int32_t pid;
    uint64_t fields[FIELD_COUNT]; /* offsets, or the address of a static one */
    uint64_t constants_bytes;     /* of a pool of constants, before its entries; 0 if the tables were not found */
    uint64_t code_start, code_size;
    Map named; /* by method */
};

/* Returns 0 if it cannot be read. */
static uint64_t number_read(const Jvm *jvm, uint64_t address, size_t size) {
    uint64_t number = 0;
    process_memory_read(jvm->pid, address, &number, size);
    return number;
}

static uint64_t pointer_read(const Jvm *jvm, uint64_t address) { return number_read(jvm, address, sizeof address); }

static bool name_is(const Jvm *jvm, uint64_t address, const char *name) {
    char text[32];
    size_t size = strlen(name) + 1;
    return process_memory_read(jvm->pid, address, text, size) == size && memcmp(text, name, size) == 0;
}

/* Each table ends with an entry that names no type. */
static void tables_read(Jvm *jvm, CodeMap *code, const CodeProcess *process) {
    enum { MOST_ENTRIES = 4096 };
    struct {
        uint64_t type, field, field_type;
        uint32_t is_static;
        uint64_t offset, address;
    } field;
    struct {
        uint64_t name, base;
        uint32_t traits[3];
        uint64_t size;
    } type;
    uint64_t fields = pointer_read(jvm, code_map_variable(code, process, "libjvm.so", "gHotSpotVMStructs")),
             types = pointer_read(jvm, code_map_variable(code, process, "libjvm.so", "gHotSpotVMTypes"));
    unsigned found = 0;
    for (size_t i = 0;
         i < MOST_ENTRIES &&
         process_memory_read(jvm->pid, fields + i * sizeof field, &field, sizeof field) == sizeof field && field.type;
         i++) {
        char name[32] = "";
        process_memory_read(jvm->pid, field.field, name, sizeof name - 1);
        for (JvmField k = 0; k < FIELD_COUNT; k++)
            if (strcmp(name, field_names[k][1]) == 0 && name_is(jvm, field.type, field_names[k][0]))
                jvm->fields[k] = field.is_static ? field.address : field.offset, found |= 1u << k;
    }
    for (size_t i = 0;
         found == (1u << FIELD_COUNT) - 1 && i < MOST_ENTRIES &&
         process_memory_read(jvm->pid, types + i * sizeof type, &type, sizeof type) == sizeof type && type.name;
         i++)
        if (name_is(jvm, type.name, "ConstantPool")) jvm->constants_bytes = type.size;
}

static void symbol_add(const Jvm *jvm, uint64_t symbol, Text *text) {
    size_t size = number_read(jvm, symbol + jvm->fields[SYMBOL_SIZE], sizeof(uint16_t));
    char *at = text_reserve(text, size);
    text->size += size = process_memory_read(jvm->pid, symbol + jvm->fields[SYMBOL_TEXT], at, size);
    for (size_t i = 0; i < size; i++)
        if (at[i] == '/') at[i] = '.';
}

/* As the JVM's own map would have it, but for its types. Returns false if it cannot be read. */
static bool method_name_add(const Jvm *jvm, Arena *scratch, uint64_t method, Text *map) {
    const uint64_t *fields = jvm->fields;
    uint64_t body = pointer_read(jvm, method + fields[METHOD_BODY]),
             constants = pointer_read(jvm, body + fields[BODY_CONSTANTS]),
             index = number_read(jvm, body + fields[BODY_NAME], sizeof(uint16_t));
    Text name = {.arena = scratch};
    symbol_add(jvm, pointer_read(jvm, pointer_read(jvm, constants + fields[CONSTANTS_CLASS]) + fields[CLASS_NAME]),
               &name);
    size_t class_size = name.size;
    text_add_char(&name, '.');
    symbol_add(jvm, pointer_read(jvm, constants + jvm->constants_bytes + index * sizeof index), &name);
    if (class_size == 0 || name.size == class_size + 1 || !text_is_utf8(text_bytes(&name))) return false;
    text_addf(map, "%" PRIx64 " 1 void ", method);
    text_add_printable(map, text_bytes(&name));
    text_add(map, "()\n");
    return true;
}

/* The interpreter is made while the JVM starts. Returns whether it is there yet. */
static bool interpreter_find(Jvm *jvm) {
    uint64_t queue = jvm->constants_bytes && !jvm->code_size ? pointer_read(jvm, jvm->fields[INTERPRETER_CODE]) : 0;
    if (queue) {
        jvm->code_start = pointer_read(jvm, queue + jvm->fields[CODE_START]);
        jvm->code_size = number_read(jvm, queue + jvm->fields[CODE_SIZE], sizeof(uint32_t));
    }
    return jvm->code_size > 0;
}

void java_frames_name(CodeMap *code, CodeProcess *process, const Unwinding *start, uint64_t *addresses, size_t count) {
    enum { METHOD_UNDER_FRAME_POINTER = 24 };
    for (size_t i = 0; i < count; i++) {
        if (!process->jvm && code_map_bytes(code, process, addresses[i]).size > 0) continue;
        if (!process->jvm) {
            *(process->jvm = ARENA_NEW(code->arena, Jvm)) = (Jvm){process->pid, .named.arena = code->arena};
            tables_read(process->jvm, code, process);
        }
        Jvm *jvm = process->jvm;
        uint64_t at =
            start->frame_pointers[i] - METHOD_UNDER_FRAME_POINTER - start->registers[start->machine->stack_pointer];
        if (!interpreter_find(jvm)) return;
        if (addresses[i] - jvm->code_start >= jvm->code_size || at >= start->stack.size ||
            start->stack.size - at < sizeof at)
            continue;
        uint64_t method = load_u64(start->stack.at + at);
        uint32_t *is_named = map_at(&jvm->named, 0, method);
        if (*is_named == NONE) {
            Arena *scratch = arena_new(code->arena);
            process->method_names.arena = code->arena;
            *is_named = method_name_add(jvm, scratch, method, &process->method_names);
            arena_free(scratch);
        }
        if (*is_named) addresses[i] = method;
    }
}
