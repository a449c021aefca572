#include "symbols/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <stdio.h>

#include "base/lines.h"
#include "base/number.h"
#include "os/search.h"

#ifdef WEFT_WITHOUT_LIBIBERTY
enum { DMGL_NO_OPTS, DMGL_PARAMS, DMGL_RET_DROP, DMGL_ANSI };
#define rust_demangle_callback(mangled, options, add, plain) ((void)(mangled), (void)(options), (void)(add), false)
#define cplus_demangle_v3_callback rust_demangle_callback
#else
#include <libiberty/demangle.h>
#endif

/* The library recurses, and a few bytes of a name can stand for many. */
enum { MOST_MANGLED_BYTES = 2048, MOST_PLAIN_BYTES = 16384 };

typedef struct {
    uint8_t at[MOST_PLAIN_BYTES];
    size_t size;
    jmp_buf *when_full; /* may be NULL */
} NameBuffer;

static void plain_add(const char *text, size_t size, void *self) {
    NameBuffer *plain = self;
    if (size > sizeof plain->at - plain->size && plain->when_full) longjmp(*plain->when_full, 1);
    size = MIN(size, sizeof plain->at - plain->size);
    memcpy(plain->at + plain->size, text, size);
    plain->size += size;
}

/* False too if it would not fit: the library, which holds nothing but its stack, is then left at once. */
static bool plain_find(NameBuffer *plain, const char *mangled, int options) {
    jmp_buf when_full;
    if (setjmp(when_full)) return false;
    plain->when_full = &when_full;
    plain->size = 0;
    if (rust_demangle_callback(mangled, options, plain_add, plain)) return true; /* its older names are C++'s too */
    plain->size = 0;
    return cplus_demangle_v3_callback(mangled, options, plain_add, plain);
}

/* Takes `::h0123456789abcdef`, and what a compiler may have put after it, off one of Rust's older names. */
static bool rust_hash_cut(Bytes *name) {
    enum { HASH_DIGITS = 16 };
    Bytes path = *name;
    const uint8_t *suffix = bytes_find(path, ".llvm.");
    if (suffix) path = bytes_between(path.at, suffix);
    uint64_t hash;
    if (path.size <= HASH_DIGITS || !parse_hex(bytes_after(path, path.size - HASH_DIGITS), &hash)) return false;
    path.size -= HASH_DIGITS;
    if (!bytes_cut_suffix(&path, "::h") || path.size == 0) return false;
    *name = path;
    return true;
}

/* A tool that knows only C++ leaves one of Rust's older names half done: `Bin$LT$T$GT$::fill::h0123456789abcdef`.
 * Mangled again, it is a name that the library can finish. */
static Str rust_finish(Strings *strings, Bytes name) {
    static const char ending[] = "17h0123456789abcdefE";
    bool has_hash = rust_hash_cut(&name);
    if (!bytes_find(name, "$") || !(has_hash || bytes_find(name, "$GT$") || bytes_find(name, "$u7b$")))
        return strings_add(strings, name);
    char mangled[MOST_MANGLED_BYTES] = "_ZN";
    size_t size = strlen(mangled);
    for (Bytes rest = name; rest.size > 0;) {
        Bytes part = bytes_split(&rest, ':');
        bytes_skip(&rest, ":");
        if (size + strlen("2048") + part.size + sizeof ending > sizeof mangled) return strings_add(strings, name);
        size += (size_t)snprintf(mangled + size, sizeof mangled - size, "%zu%.*s", part.size, (int)part.size, part.at);
    }
    memcpy(mangled + size, ending, sizeof ending);
    NameBuffer plain;
    plain.size = 0, plain.when_full = NULL;
    bool is_known = rust_demangle_callback(mangled, DMGL_NO_OPTS, plain_add, &plain);
    return strings_add(strings, is_known ? (Bytes){plain.at, plain.size} : name);
}

/* Whether a C function's name ends in the version of its symbol, as in `memcpy@@GLIBC_2.14`. */
static bool has_version(Bytes name) {
    Bytes function = bytes_split(&name, '@');
    bytes_skip(&name, "@");
    for (size_t i = 0; i < function.size; i++)
        if (!isalnum(function.at[i]) && function.at[i] != '_') return false;
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum(name.at[i]) && name.at[i] != '_' && name.at[i] != '.') return false;
    return function.size > 0 && name.size > 0 && isalpha(name.at[0]) &&
           (bytes_find(name, "_") || bytes_are(name, "Base"));
}

/* Takes off what a compiler or a linker has put after a mangled name, such as `.cold`, `@GLIBC_2.2.5` and `@plt`. */
static Bytes mangled_part(Bytes name) {
    name = bytes_split(&name, '@');
    return bytes_start_with(name, bytes_of("_Z")) && !bytes_find(name, "17h") ? bytes_split(&name, '.') : name;
}

Str demangle(Strings *strings, Bytes name, bool with_parameters) {
    char mangled[MOST_MANGLED_BYTES];
    Bytes bare = mangled_part(name);
    bool is_stub = bytes_cut_suffix(&(Bytes){name.at, name.size}, "@plt");
    if (bare.size < 3 || bare.size >= sizeof mangled || bare.at[0] != '_' || (bare.at[1] != 'Z' && bare.at[1] != 'R'))
        return rust_finish(strings, !is_stub && has_version(name) ? bytes_split(&name, '@') : name);
    memcpy(mangled, bare.at, bare.size);
    mangled[bare.size] = '\0';
    NameBuffer plain;
    if (!plain_find(&plain, mangled, with_parameters ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : DMGL_NO_OPTS))
        return strings_add(strings, name);
    plain.when_full = NULL;
    if (is_stub) plain_add("@plt", strlen("@plt"), &plain);
    return strings_add(strings, (Bytes){plain.at, plain.size});
}

Str overload_name(Trace *trace, Bytes function, Bytes parameters) {
    Str name = demangle(&trace->strings, function, false), whole = name;
    if (parameters.size > 0) {
        NameBuffer plain;
        plain.size = 0, plain.when_full = NULL;
        plain_add((const char *)function.at, function.size, &plain);
        plain_add((const char *)parameters.at, parameters.size, &plain);
        whole = strings_add(&trace->strings, (Bytes){plain.at, plain.size});
    } else if (bytes_start_with(function, bytes_of("_Z"))) {
        whole = demangle(&trace->strings, function, true);
    }
    if (whole != name) *map_at(&trace->short_names, 0, whole) = name;
    return whole;
}

StackFrame demangle_frame(Strings *strings, Bytes name, Str module) {
    const uint8_t *colons = name.size ? os_memmem(name.at, name.size, "::", 2) : NULL,
                  *open = colons ? os_memmem(name.at, (size_t)(colons - name.at), " [", 2) : NULL,
                  *close = open ? os_memmem(open, (size_t)(colons - open), "] ", 2) : NULL,
                  *last = close ? os_memrchr(colons, ')', (size_t)(name.at + name.size - colons)) : NULL;
    if (!last || close == open + 2 || memchr(name.at, '(', (size_t)(colons - name.at)) ||
        !strchr(")]", name.at[name.size - 1]))
        return (StackFrame){demangle(strings, name, false), module};
    NameBuffer plain;
    plain.size = 0, plain.when_full = NULL;
    plain_add((const char *)close + 2, (size_t)(colons - close - 2), &plain);
    plain_add(".", 1, &plain);
    plain_add((const char *)colons + 2, (size_t)(last - colons - 1), &plain);
    return (StackFrame){strings_add(strings, (Bytes){plain.at, plain.size}),
                        strings_add(strings, (Bytes){open + 2, (size_t)(close - open - 2)})};
}
