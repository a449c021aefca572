/* The assembly is put together here, as ECMA-335 II.22 to II.25 lay it out, so that Weft builds without .NET:
 *
 *     static class StartupHook {
 *         public static void Initialize() => new Thread(Hold).Start(Thread.CurrentThread);
 *         public static void Hold(object main) {
 *             do usleep(10000); while (((Thread)main).IsAlive);
 *             var path = FOLDER + getpid();
 *             if (mkdir(path, 0700) == 0)
 *                 do usleep(1000); while ((access(path, 0) | kill(RECORDER, 0)) == 0);
 *         }
 *     }
 *
 * The runtime waits for that thread once Main has returned. ProcessExit would come too late, after the last trace. Join
 * never returns for the main thread.
 */
#include "record/linux/exit_hook.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <unistr.h>

#include "base/outfile.h"
#include "symbols/windows/metadata.h"

/* The one section starts with the runtime's header, and the methods follow that. */
enum { HEADERS_BYTES = 0x200, SECTION_ADDRESS = 0x2000, RUNTIME_HEADER_BYTES = 72 };

/* Tokens. */
enum { OBJECT = 0x01000001, STRING, INT32, THREAD, THREAD_START };
enum { INITIALIZE = 0x06000001, HOLD, GETPID, MKDIR, ACCESS, KILL, USLEEP };
enum { NEW_THREAD_START = 0x0a000001, NEW_THREAD, CURRENT_THREAD, START, IS_ALIVE, CONCAT };
enum { FOLDER_TEXT = 0x70000001 };

typedef struct {
    Text tables, strings, texts, blobs;
} Streams;

/* `sizes` has a digit for each number, which is its bytes. */
#define NUMBERS_ADD(text, sizes, ...) numbers_add(text, sizes, (const uint64_t[]){__VA_ARGS__})

static void numbers_add(Text *text, const char *sizes, const uint64_t *numbers) {
    for (size_t i = 0; sizes[i]; i++) text_add_le(text, numbers[i], (size_t)(sizes[i] - '0'));
}

static void zeros_add(Text *text, size_t multiple) {
    while (text->size % multiple) text_add_le(text, 0, 1);
}

static uint64_t string_add(Streams *streams, const char *string) {
    size_t index = streams->strings.size;
    text_add_bytes(&streams->strings, (Bytes){(const uint8_t *)string, strlen(string) + 1});
    return index;
}

/* `types` has a byte for the result and for each parameter; a class has its reference after it. */
static uint64_t signature_add(Streams *streams, bool has_this, unsigned count, const char *types) {
    size_t index = streams->blobs.size;
    NUMBERS_ADD(&streams->blobs, "111", strlen(types) + 2, has_this ? 0x20 : 0, count);
    text_add(&streams->blobs, types);
    return index;
}

#define TYPE_VOID "\x01"
#define TYPE_BOOL "\x02"
#define TYPE_INT "\x08"
#define TYPE_STRING "\x0e"
#define TYPE_POINTER "\x18"
#define TYPE_OBJECT "\x1c"
#define TYPE_THREAD "\x12\x11"
#define TYPE_THREAD_START "\x12\x15"

/* Returns where Hold starts. */
static size_t methods_add(Text *code) {
    enum {
        LDARG_0 = 2,
        STARG = 0x10,
        LDNULL = 0x14,
        LDC_0 = 0x16,
        LDC = 0x20,
        CALL = 0x28,
        RET = 0x2a,
        BRFALSE = 0x2c,
        BRTRUE,
        OR = 0x60,
        CALLVIRT = 0x6f,
        LDSTR = 0x72,
        NEWOBJ,
        CASTCLASS,
        BOX = 0x8c,
        LDFTN = 0x06fe
    };
    enum {
        TINY = 2,
        FAT = 0x3003,
        MOST_STACK = 8,
        INITIALIZE_BYTES = 28,
        FIRST_LOOP_BYTES = 23,
        LOOP_BYTES = 31,
        HOLD_BYTES = FIRST_LOOP_BYTES + 36 + LOOP_BYTES
    };
    text_add_le(code, INITIALIZE_BYTES << 2 | TINY, 1);
    NUMBERS_ADD(code, "124141414141", LDNULL, LDFTN, HOLD, NEWOBJ, NEW_THREAD_START, NEWOBJ, NEW_THREAD, CALL,
                CURRENT_THREAD, CALLVIRT, START, RET);
    zeros_add(code, 4);
    size_t hold_at = code->size;
    NUMBERS_ADD(code, "2244", FAT, MOST_STACK, HOLD_BYTES, 0);
    NUMBERS_ADD(code, "14141141411", LDC, 10000, CALL, USLEEP, LDARG_0, CASTCLASS, THREAD, CALLVIRT, IS_ALIVE, BRTRUE,
                256 - FIRST_LOOP_BYTES);
    NUMBERS_ADD(code, "1414141411", LDSTR, FOLDER_TEXT, CALL, GETPID, BOX, INT32, CALL, CONCAT, STARG, 0);
    NUMBERS_ADD(code, "1141411", LDARG_0, LDC, S_IRWXU, CALL, MKDIR, BRTRUE, LOOP_BYTES);
    NUMBERS_ADD(code, "14141114", LDC, 1000, CALL, USLEEP, LDARG_0, LDC_0, CALL, ACCESS);
    NUMBERS_ADD(code, "141141111", LDC, (uint64_t)getpid(), LDC_0, CALL, KILL, OR, BRFALSE, 256 - LOOP_BYTES, RET);
    zeros_add(code, 4);
    return hold_at;
}

static void tables_add(Streams *streams, size_t hold_at) {
    static const char *const types[] = {"Object", "String", "Int32", "Thread", "ParameterizedThreadStart"};
    static const struct {
        const char *name;
        unsigned count;
        const char *types;
        bool has_this;
        unsigned owner;
    } imports[] = {{"getpid", 0, TYPE_INT},
                   {"mkdir", 2, TYPE_INT TYPE_STRING TYPE_INT},
                   {"access", 2, TYPE_INT TYPE_STRING TYPE_INT},
                   {"kill", 2, TYPE_INT TYPE_INT TYPE_INT},
                   {"usleep", 1, TYPE_VOID TYPE_INT}},
      members[] = {{".ctor", 2, TYPE_VOID TYPE_OBJECT TYPE_POINTER, true, THREAD_START},
                   {".ctor", 1, TYPE_VOID TYPE_THREAD_START, true, THREAD},
                   {"get_CurrentThread", 0, TYPE_THREAD, false, THREAD},
                   {"Start", 1, TYPE_VOID TYPE_OBJECT, true, THREAD},
                   {"get_IsAlive", 0, TYPE_BOOL, true, THREAD},
                   {"Concat", 2, TYPE_STRING TYPE_OBJECT TYPE_OBJECT, false, STRING}};
    enum {
        IN_CORE_LIBRARY = 6,
        STATIC_CLASS = 0x180,
        PUBLIC_STATIC = 0x16,
        IMPORTED = 0x2000,
        KEEPS_SIGNATURE = 0x80,
        C_CALL_WITH_UTF8 = 0x202
    };
    const uint64_t present = 0x914000447; /* the tables below */
    Text *rows = &streams->tables;
    NUMBERS_ADD(rows, "4111188", 0, 2, 0, 0, 1, present, 0);
    NUMBERS_ADD(rows, "444444444", 1, COUNT_OF(types), 2, 2 + COUNT_OF(imports), COUNT_OF(members), 1,
                COUNT_OF(imports), 1, 1);
    NUMBERS_ADD(rows, "2224", 0, string_add(streams, EXIT_HOOK_FILE), 1, 0); /* Module */
    for (size_t i = 0; i < COUNT_OF(types); i++)                             /* TypeRef */
        NUMBERS_ADD(rows, "222", IN_CORE_LIBRARY, string_add(streams, types[i]),
                    string_add(streams, OBJECT + i < THREAD ? "System" : "System.Threading"));
    NUMBERS_ADD(rows, "422222", 0, string_add(streams, "<Module>"), 0, 0, 1, 1); /* TypeDef */
    NUMBERS_ADD(rows, "422222", STATIC_CLASS, string_add(streams, "StartupHook"), 0, (OBJECT & 0xff) << 2 | 1, 1, 1);
    const uint64_t code_address = SECTION_ADDRESS + RUNTIME_HEADER_BYTES;
    NUMBERS_ADD(rows, "422222", code_address, 0, PUBLIC_STATIC, string_add(streams, "Initialize"),
                signature_add(streams, false, 0, TYPE_VOID), 1); /* MethodDef */
    NUMBERS_ADD(rows, "422222", code_address + hold_at, 0, PUBLIC_STATIC, string_add(streams, "Hold"),
                signature_add(streams, false, 1, TYPE_VOID TYPE_OBJECT), 1);
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        NUMBERS_ADD(rows, "422222", 0, KEEPS_SIGNATURE, PUBLIC_STATIC | IMPORTED, string_add(streams, imports[i].name),
                    signature_add(streams, false, imports[i].count, imports[i].types), 1);
    for (size_t i = 0; i < COUNT_OF(members); i++) /* MemberRef */
        NUMBERS_ADD(rows, "222", (members[i].owner & 0xff) << 3 | 1, string_add(streams, members[i].name),
                    signature_add(streams, members[i].has_this, members[i].count, members[i].types));
    text_add_le(rows, string_add(streams, "libc"), 2); /* ModuleRef */
    for (size_t i = 0; i < COUNT_OF(imports); i++)     /* ImplMap */
        NUMBERS_ADD(rows, "2222", C_CALL_WITH_UTF8, ((GETPID & 0xff) + i) << 1 | 1,
                    string_add(streams, imports[i].name), 1);
    NUMBERS_ADD(rows, "484222", 0, 1, 0, 0, string_add(streams, "weft-hook"), 0);              /* Assembly */
    NUMBERS_ADD(rows, "842222", 4, 0, 0, string_add(streams, "System.Private.CoreLib"), 0, 0); /* AssemblyRef */
}

/* Returns false unless it is UTF-8. Its size is a compressed number of two bytes. */
static bool literal_add(Text *texts, const char *literal) {
    size_t count = 0;
    uint16_t *units = u8_to_u16((const uint8_t *)literal, strlen(literal), NULL, &count);
    NUMBERS_ADD(texts, "11", 0x80 | (2 * count + 1) >> 8, (2 * count + 1) & 0xff);
    for (size_t i = 0; units && i < count; i++) text_add_le(texts, units[i], 2);
    text_add_le(texts, 1, 1);
    bool is_text = units != NULL;
    free(units);
    return is_text;
}

static void metadata_add(Text *out, Streams *streams) {
    enum { STREAM_COUNT = 5, ROOT_BYTES = 108 };
    static const char version[12] = "v4.0.30319", *const names[STREAM_COUNT] = {"#~", "#Strings", "#US", "#GUID",
                                                                                "#Blob"};
    Text guids = {.arena = out->arena};
    text_add(&guids, "weft's exit hook");
    Text *const all[STREAM_COUNT] = {&streams->tables, &streams->strings, &streams->texts, &guids, &streams->blobs};
    text_add(out, METADATA_MAGIC);
    NUMBERS_ADD(out, "2244", 1, 1, 0, sizeof version);
    text_add_bytes(out, (Bytes){(const uint8_t *)version, sizeof version});
    NUMBERS_ADD(out, "22", 0, STREAM_COUNT);
    for (size_t i = 0, at = ROOT_BYTES; i < STREAM_COUNT; at += all[i++]->size) {
        zeros_add(all[i], 4);
        NUMBERS_ADD(out, "44", at, all[i]->size);
        text_add_bytes(out, (Bytes){(const uint8_t *)names[i], strlen(names[i]) + 1});
        zeros_add(out, 4);
    }
    for (size_t i = 0; i < STREAM_COUNT; i++) text_add_bytes(out, text_bytes(all[i]));
}

static void headers_add(Text *out, size_t section_bytes) {
    enum {
        PE_AT = 64,
        X86 = 0x14c,
        OPTIONAL_BYTES = 224,
        LIBRARY = 0x2022,
        PE32 = 0x10b,
        DIRECTORIES = 16,
        OF_RUNTIME = 14,
        CONSOLE = 3,
        READABLE_CODE = 0x60000020
    };
    size_t file_bytes = (section_bytes + HEADERS_BYTES - 1) / HEADERS_BYTES * HEADERS_BYTES,
           image_bytes = (section_bytes / SECTION_ADDRESS + 2) * SECTION_ADDRESS;
    text_add(out, "MZ");
    zeros_add(out, PE_AT - 4);
    NUMBERS_ADD(out, "44224822", PE_AT, 'P' | 'E' << 8, X86, 1, 0, 0, OPTIONAL_BYTES, LIBRARY);
    NUMBERS_ADD(out, "2248444", PE32, 0, file_bytes, 0, 0, SECTION_ADDRESS, 0);
    NUMBERS_ADD(out, "444444444422", 0x10000000, SECTION_ADDRESS, HEADERS_BYTES, 4, 0, 4, 0, image_bytes, HEADERS_BYTES,
                0, CONSOLE, 0);
    NUMBERS_ADD(out, "444444", 1 << 20, 1 << 12, 1 << 20, 1 << 12, 0, DIRECTORIES); /* of the stack and of the heap */
    for (int i = 0; i < DIRECTORIES; i++)
        NUMBERS_ADD(out, "44", i == OF_RUNTIME ? SECTION_ADDRESS : 0, i == OF_RUNTIME ? RUNTIME_HEADER_BYTES : 0);
    text_add(out, ".text");
    NUMBERS_ADD(out, "34444844", 0, section_bytes, SECTION_ADDRESS, file_bytes, HEADERS_BYTES, 0, 0, READABLE_CODE);
    zeros_add(out, HEADERS_BYTES);
}

Status exit_hook_write(const Session *session, const char *path, Error *error) {
    enum { ONLY_IL = 1 };
    Arena *arena = session->arena;
    Streams streams = {{arena}, {arena}, {arena}, {arena}};
    Text code = {.arena = arena}, metadata = {.arena = arena}, image = {.arena = arena};
    string_add(&streams, ""), text_add_le(&streams.texts, 0, 1), text_add_le(&streams.blobs, 0, 1);
    if (!literal_add(&streams.texts, session_path(session, EXITS_FOLDER "/")))
        return error_set(error, STATUS_OUTPUT, "%s: is no name that .NET takes; set TMPDIR to another folder",
                         session->folder);
    tables_add(&streams, methods_add(&code));
    metadata_add(&metadata, &streams);
    headers_add(&image, RUNTIME_HEADER_BYTES + code.size + metadata.size);
    NUMBERS_ADD(&image, "422444", RUNTIME_HEADER_BYTES, 2, 5, SECTION_ADDRESS + RUNTIME_HEADER_BYTES + code.size,
                metadata.size, ONLY_IL);
    zeros_add(&image, HEADERS_BYTES + RUNTIME_HEADER_BYTES);
    text_add_bytes(&image, text_bytes(&code));
    text_add_bytes(&image, text_bytes(&metadata));
    zeros_add(&image, HEADERS_BYTES);
    Outfile *out;
    Status status = folder_make(arena, session_path(session, EXITS_FOLDER), error);
    if (status != STATUS_OK || (status = outfile_open(arena, path, &out, error)) != STATUS_OK) return status;
    outfile_write(out, text_bytes(&image));
    if ((status = outfile_commit(out, error)) == STATUS_OK) chmod(path, 0644);
    return status;
}
