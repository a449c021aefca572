#include "decode/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* The library recurses, and a few bytes of a name can stand for many. */
enum { MOST_MANGLED_BYTES = 2048, MOST_PLAIN_BYTES = 16384 };

typedef struct {
    uint8_t at[MOST_PLAIN_BYTES];
    size_t size;
    jmp_buf *when_full; /* may be NULL */
} Plain;

static void plain_add(const char *text, size_t size, void *self) {
    Plain *plain = self;
    if (size > sizeof plain->at - plain->size && plain->when_full) longjmp(*plain->when_full, 1);
    size = MIN(size, sizeof plain->at - plain->size);
    memcpy(plain->at + plain->size, text, size);
    plain->size += size;
}

/* False too if it would not fit: the library, which holds nothing but its stack, is then left at once. */
static bool plain_find(Plain *plain, const char *mangled, int options) {
    jmp_buf when_full;
    if (setjmp(when_full)) return false;
    plain->when_full = &when_full;
    plain->size = 0;
    if (rust_demangle_callback(mangled, options, plain_add, plain)) return true; /* its older names are C++'s too */
    plain->size = 0;
    return cplus_demangle_v3_callback(mangled, options, plain_add, plain);
}

Str demangle(Strings *strings, Bytes name, bool with_parameters) {
    char mangled[MOST_MANGLED_BYTES];
    if (name.size < 3 || name.size >= sizeof mangled || name.at[0] != '_' || (name.at[1] != 'Z' && name.at[1] != 'R'))
        return strings_add(strings, name);
    memcpy(mangled, name.at, name.size);
    mangled[name.size] = '\0';
    int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : DMGL_NO_OPTS;
    Plain plain;
    bool is_known = plain_find(&plain, mangled, options);
    return strings_add(strings, is_known ? (Bytes){plain.at, plain.size} : name);
}

StackFrame demangle_frame(Strings *strings, Bytes name, Str module) {
    const uint8_t *colons = name.size ? memmem(name.at, name.size, "::", 2) : NULL,
                  *open = colons ? memmem(name.at, (size_t)(colons - name.at), " [", 2) : NULL,
                  *close = open ? memmem(open, (size_t)(colons - open), "] ", 2) : NULL,
                  *last = close ? memrchr(colons, ')', (size_t)(name.at + name.size - colons)) : NULL;
    if (!last || close == open + 2 || memchr(name.at, '(', (size_t)(colons - name.at)) ||
        !strchr(")]", name.at[name.size - 1]))
        return (StackFrame){demangle(strings, name, false), module};
    Plain plain;
    plain.size = 0, plain.when_full = NULL;
    plain_add((const char *)close + 2, (size_t)(colons - close - 2), &plain);
    plain_add(".", 1, &plain);
    plain_add((const char *)colons + 2, (size_t)(last - colons - 1), &plain);
    return (StackFrame){strings_add(strings, (Bytes){plain.at, plain.size}),
                        strings_add(strings, (Bytes){open + 2, (size_t)(close - open - 2)})};
}
