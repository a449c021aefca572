/* What the files of this importer share. */
#pragma once

#include "decode/pass/pass.h"
#include "import/firefox/rows.h"
#include "model/clock.h"

typedef struct {
    Str name;
    SymbolFile file;
    Str breakpad_id; /* as the start of an ELF build id, if the profile has no better one */
    bool is_mach_o, is_checked;
} Library;

/* Where a library lay in a process. */
typedef struct {
    int64_t start, end, offset;
    uint32_t library;
} LibraryRange;

typedef struct {
    VEC(Library) all;
    VEC(LibraryRange) ranges; /* by start */
} Libraries;

typedef struct {
    Str name;
    bool is_idle;
} Category;

/* A processed profile is one of these. A raw one has another for each child process. */
typedef struct {
    int64_t offset_ns, interval_ns;
    int cpu_decimals; /* that make nanoseconds of a `threadCPUDelta`; negative if that counts cycles */
    bool is_gecko;    /* Firefox recorded it, or another program of its engine */
    bool is_macos, has_idle_category;
    bool has_return_addresses; /* a caller's address is that of the instruction after its call */
    VEC(Category) categories;
    Map nesting_types; /* by marker type: there if its markers nest as calls do */
    Libraries libraries;
    IndexVec sources; /* the string that is each one's path */
    Bytes counters;
    uint32_t upid; /* of its first thread, or NONE */
} Profile;

/* The members that hold code. Each is a thread's own, or else in the profile's `shared`. */
enum {
    CODE_STRING_ARRAY,
    CODE_STRING_TABLE,
    CODE_STACKS,
    CODE_FRAMES,
    CODE_FUNCTIONS,
    CODE_RESOURCES,
    CODE_SOURCES,
    CODE_LIBRARIES,
    CODE_MEMBER_COUNT
};
#define CODE_MEMBER_NAMES \
    "stringArray", "stringTable", "stackTable", "frameTable", "funcTable", "resourceTable", "sources", "libs"

typedef struct {
    Bytes text;
    Str interned;
    uint32_t function_plus_1; /* that it spells in a raw profile */
} ProfileString;

typedef VEC(ProfileString) ProfileStringVec;

typedef struct {
    Str name; /* STR_NULL for an address */
    Str module, file;
    uint32_t line, library;
    uint64_t address; /* in the library, if there is one; else NULL_ADDRESS or an address in memory */
    bool is_script;
    Str module_path; /* where a name is all that is known of its library */
} Function;

typedef struct {
    uint32_t function; /* NONE if the profile lacks it */
    uint32_t library, line, category;
    uint64_t address;
    bool is_inlined;
    StackFrame named[2]; /* as the innermost frame and as a caller; zeroed until it is needed */
} Frame;

typedef struct {
    uint32_t parent, frame;
    uint32_t script;         /* the innermost node from here outwards that is of a script, or NONE */
    uint32_t rows_plus_1[2]; /* of `stack`, as for Frame.named */
    bool is_idle, is_broken;
} StackNode;

typedef struct {
    Arena *arena;
    Profile *profile;
    Libraries *libraries;
    ProfileStringVec *strings;
    VEC(Function) functions;
    VEC(Frame) frames;
    VEC(StackNode) nodes;
} Code;

typedef struct {
    Pass *pass;
    Trace *trace;
    Text scratch;
    Map file_names;    /* by path */
    Map plain_paths;   /* by a path as the profile spells it */
    Map waits;         /* by function: whether a thread that is in it sleeps */
    Map nested_starts; /* by thread and name: there if such a marker has started on the track of the thread */
    IndexVec path;     /* scratch for code_stack() */
    uint32_t args_type;
    bool is_cut;
    bool has_cpu_deltas; /* some writers have 0 for every sample */
    uint64_t marker_count;
    int64_t record_count;
    Span seen;
} Reader;

/* The thread that is being read. */
typedef struct {
    uint32_t utid, track; /* the latter is NONE until it has a slice */
    Profile *profile;
    Code *code;
    ProfileStringVec *strings;
    Span seen;
} ProfileThread;

static inline Str reader_intern(Reader *reader, Bytes value) {
    return json_intern(&reader->trace->strings, &reader->scratch, value);
}

/* The oldest profiles have some of their JSON inside strings. Returns that, or any other value as it is. */
static inline Bytes reader_unquote(Reader *reader, Bytes value) {
    if (value.size == 0 || value.at[0] != '"') return value;
    Text text = {.arena = reader->pass->arena};
    text_add_unescaped_lines(&text, json_bare(value));
    return text_bytes(&text);
}

/* False for text that reader_unquote() made. */
static inline bool reader_is_in_file(const Reader *reader, Bytes text) {
    return (uintptr_t)text.at - (uintptr_t)reader->pass->blob->bytes.at < reader->pass->blob->bytes.size;
}

/* STR_NULL if there is none at that index. */
static inline Str string_at(Reader *reader, ProfileStringVec *strings, uint32_t index) {
    if (index >= strings->count) return STR_NULL;
    ProfileString *string = &strings->at[index];
    return string->interned ? string->interned : (string->interned = reader_intern(reader, string->text));
}

/* Gives the times of a table's rows, from its column `time` or else `timeDeltas`. `*ns` starts at 0. */
static inline bool time_advance(int64_t *ns, Bytes time, Bytes delta) {
    int64_t stated = cell_ns(time.size ? time : delta);
    if (stated != NULL_INT) *ns = clock_shift(stated, time.size ? 0 : *ns);
    return stated != NULL_INT;
}

/* libraries.c */
void libraries_read(Reader *reader, const Profile *profile, Libraries *libraries, Bytes list);
/* Turns an address in memory into one in its library, and returns that library. NONE if it lies in none. */
uint32_t libraries_locate(const Libraries *libraries, uint64_t *address);
void libraries_add_modules(Reader *reader, const Libraries *libraries, uint32_t upid);
/* Looks up an address that the profile does not name. */
StackFrame library_frame(Reader *reader, Library *library, uint64_t address, bool is_return);

/* functions.c */
void functions_read(Reader *reader, Code *code, const Bytes *members);
/* Returns the function that a string of a raw profile spells, or NONE if there is no such string. */
uint32_t function_of_string(Reader *reader, Code *code, uint32_t index);

/* code.c. `members` has CODE_MEMBER_COUNT. */
ProfileStringVec *strings_read(Arena *arena, const Bytes *members);
Code *code_read(Reader *reader, Arena *arena, Profile *profile, ProfileStringVec *strings, const Bytes *members);
/* Returns the row of `stack` for a sample at this node. */
uint32_t code_stack(Reader *reader, Code *code, uint32_t node);

/* samples.c */
bool samples_have_cpu_deltas(Bytes table);
void samples_read(Reader *reader, ProfileThread *thread, Bytes table);

/* markers.c */
void marker_schemas_read(Reader *reader, Profile *profile, Bytes schemas);
void markers_read(Reader *reader, ProfileThread *thread, Bytes table);

/* counters.c */
void counter_read(Reader *reader, const Profile *profile, uint32_t upid, Bytes counter);
