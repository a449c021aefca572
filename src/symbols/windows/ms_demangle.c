#include "symbols/windows/ms_demangle.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/limits.h"
#include "base/lines.h"
#include "base/number.h"

/* A digit stands for one of the first ten names, or of the first ten longer parameters. A template has its own. */
typedef struct {
    const char *names[10], *parameters[10];
    size_t name_count, parameter_count;
} BackReferences;

/* On failure `in` fails, and each function returns some text. */
typedef struct {
    Arena *arena;
    Cursor in;
    BackReferences back;
    unsigned depth;
} Demangler;

typedef struct {
    const char *result, *parameters; /* the second with its brackets and qualifiers */
} Signature;

static const char *type_take(Demangler *self);
static const char *name_take(Demangler *self, bool is_symbol);
static const char *symbol_take(Demangler *self, const char **parameters);

static const char *fail(Demangler *self) {
    cursor_fail(&self->in);
    return "";
}

static uint8_t peek(const Demangler *self) { return self->in.left ? *self->in.at : 0; }

static bool skip(Demangler *self, const char *prefix) {
    return bytes_start_with(cursor_rest(&self->in), bytes_of(prefix)) && cursor_skip(&self->in, strlen(prefix));
}

/* A few bytes of back references can stand for very many. */
static const char *join(Demangler *self, const char *a, const char *b, const char *c) {
    if (self->in.failed || strlen(a) + strlen(b) + strlen(c) > LIMIT_SYMBOL_NAME_BYTES) return fail(self);
    return text_format(self->arena, "%s%s%s", a, b, c);
}

/* A digit is 1 to 10; any other number is hexadecimal from A to P, up to an @. */
static const char *number_take(Demangler *self) {
    const char *sign = skip(self, "?") ? "-" : "";
    uint64_t value = 0;
    if (is_digit(peek(self)))
        value = cursor_u8(&self->in) - (unsigned)'0' + 1;
    else
        while (!self->in.failed && !skip(self, "@")) value = value << 4 | ((cursor_u8(&self->in) - (unsigned)'A') & 15);
    return text_format(self->arena, "%s%" PRIu64, sign, value);
}

static const char *name_remember(Demangler *self, const char *name) {
    for (size_t i = 0; i < self->back.name_count; i++)
        if (strcmp(self->back.names[i], name) == 0) return name;
    if (self->back.name_count < COUNT_OF(self->back.names)) self->back.names[self->back.name_count++] = name;
    return name;
}

static const char *word_take_to_at(Demangler *self) {
    Bytes rest = cursor_rest(&self->in), word = bytes_split(&rest, '@');
    return cursor_skip(&self->in, word.size + 1) ? name_remember(self, arena_copy(self->arena, word)) : "";
}

/* These stand for names that are made from the class or from the result. */
#define CONSTRUCTOR "\1"
#define DESTRUCTOR "\2"
#define CONVERSION "\3"

static const char *operator_take(Demangler *self) {
    static const char *const plain[36] = {CONSTRUCTOR, DESTRUCTOR, " new",     " delete", "=",  ">>", "<<", "!",  "==",
                                          "!=",        "[]",       CONVERSION, "->",      "*",  "++", "--", "-",  "+",
                                          "&",         "->*",      "/",        "%",       "<",  "<=", ">",  ">=", ",",
                                          "()",        "~",        "^",        "|",       "&&", "||", "*=", "+=", "-="};
    static const char *const underscored[36] = {"/=",
                                                "%=",
                                                ">>=",
                                                "<<=",
                                                "&=",
                                                "|=",
                                                "^=",
                                                [9] = "`vcall'",
                                                [13] = "`vbase destructor'",
                                                "`vector deleting destructor'",
                                                "`default constructor closure'",
                                                "`scalar deleting destructor'",
                                                "`vector constructor iterator'",
                                                "`vector destructor iterator'",
                                                "`vector vbase constructor iterator'",
                                                [21] = "`eh vector constructor iterator'",
                                                "`eh vector destructor iterator'",
                                                "`eh vector vbase constructor iterator'",
                                                "`copy constructor closure'",
                                                [30] = " new[]",
                                                " delete[]"};
    if (skip(self, "__L")) return "operator co_await";
    if (skip(self, "__M")) return "operator<=>";
    if (skip(self, "__K")) return join(self, "operator\"\"", word_take_to_at(self), "");
    const char *const *table = skip(self, "_") ? underscored : plain;
    uint8_t code = cursor_u8(&self->in);
    unsigned index = is_digit(code) ? code - (unsigned)'0' : code >= 'A' ? code - (unsigned)'A' + 10 : NONE;
    if (index >= COUNT_OF(plain) || !table[index]) return fail(self);
    return *table[index] == '`' || *table[index] < ' ' ? table[index] : join(self, "operator", table[index], "");
}

static const char *argument_take(Demangler *self) {
    if (skip(self, "$$V") || skip(self, "$$Z") || skip(self, "$S") || skip(self, "$$$V")) return "";
    if (skip(self, "$M")) {
        type_take(self);
        return skip(self, "0") ? number_take(self) : fail(self);
    }
    if (skip(self, "$0")) return number_take(self);
    if (skip(self, "$1")) return join(self, "&", symbol_take(self, &(const char *){0}), "");
    if (skip(self, "$E")) return symbol_take(self, &(const char *){0});
    return skip(self, "$$Y") ? name_take(self, false) : type_take(self);
}

static const char *template_take(Demangler *self) {
    BackReferences outer = self->back;
    self->back = (BackReferences){0};
    const char *name = skip(self, "?") ? operator_take(self) : word_take_to_at(self), *list = "";
    while (!self->in.failed && !skip(self, "@")) {
        const char *argument = argument_take(self);
        if (*argument) list = join(self, list, *list ? "," : "", argument);
    }
    self->back = outer;
    return join(self, name, "<", join(self, list, text_ends_with(list, ">") ? " >" : ">", ""));
}

static const char *piece_take(Demangler *self, bool is_own_name) {
    if (is_digit(peek(self))) {
        size_t index = cursor_u8(&self->in) - (size_t)'0';
        return index < self->back.name_count ? self->back.names[index] : fail(self);
    }
    if (skip(self, "?$")) return is_own_name ? template_take(self) : name_remember(self, template_take(self));
    if (!skip(self, "?")) return word_take_to_at(self);
    if (is_own_name) return operator_take(self);
    if (skip(self, "A")) { /* the hash that follows tells files apart */
        size_t count = self->back.name_count;
        word_take_to_at(self);
        if (self->back.name_count > count) self->back.names[count] = "`anonymous namespace'";
        return "`anonymous namespace'";
    }
    const char *block = number_take(self),
               *function = skip(self, "?") ? symbol_take(self, &(const char *){0}) : fail(self);
    return join(self, join(self, "`", function, "'::`"), block, "'");
}

/* A name comes before the scopes around it. */
static const char *name_take(Demangler *self, bool is_symbol) {
    const char *name = piece_take(self, is_symbol);
    for (bool is_first = true; !self->in.failed && !skip(self, "@"); is_first = false) {
        const char *scope = piece_take(self, false);
        if (is_first && (*name == *CONSTRUCTOR || *name == *DESTRUCTOR))
            name = join(self, *name == *DESTRUCTOR ? "~" : "", scope, name + 1);
        name = join(self, scope, "::", name);
    }
    return name;
}

/* Passes over what marks a pointer as 64-bit, restricted or unaligned. */
static const char *qualifiers_take(Demangler *self) {
    static const char *const names[] = {"", " const", " volatile", " const volatile"};
    while (skip(self, "E") || skip(self, "I") || skip(self, "F")) continue;
    const char *reference = skip(self, "G") ? " &" : skip(self, "H") ? " &&" : "";
    unsigned code = cursor_u8(&self->in) - (unsigned)'A';
    if (code - ('Q' - 'A') < 4) name_take(self, false); /* of the class that it is a member of */
    return code < 4 || code - ('Q' - 'A') < 4 ? join(self, names[code % 4], reference, "") : fail(self);
}

static const char *parameters_take(Demangler *self) {
    const char *list = "";
    if (skip(self, "X")) return list;
    while (!self->in.failed && !skip(self, "@")) {
        if (skip(self, "Z")) return join(self, list, *list ? "," : "", "...");
        size_t left = self->in.left, index = peek(self) - (size_t)'0';
        const char *type = index < self->back.parameter_count && cursor_skip(&self->in, 1)
                               ? self->back.parameters[index]
                               : type_take(self);
        if (left - self->in.left > 1 && self->back.parameter_count < COUNT_OF(self->back.parameters))
            self->back.parameters[self->back.parameter_count++] = type;
        list = join(self, list, *list ? "," : "", type);
    }
    return list;
}

static Signature signature_take(Demangler *self, bool has_this) {
    const char *qualifiers = has_this ? qualifiers_take(self) : "";
    cursor_skip(&self->in, 1); /* the calling convention */
    const char *result = skip(self, "@") ? "" : type_take(self), *list = parameters_take(self);
    if (!skip(self, "Z") && !skip(self, "_E")) fail(self);
    return (Signature){result, join(self, join(self, "(", list, ")"), qualifiers, "")};
}

static const char *pointer_take(Demangler *self, const char *mark) {
    bool is_member = skip(self, "8");
    if (!is_member && !skip(self, "6")) {
        const char *qualifiers = qualifiers_take(self);
        return join(self, join(self, type_take(self), qualifiers, " "), mark, "");
    }
    if (is_member) mark = join(self, name_take(self, false), "::", mark);
    Signature signature = signature_take(self, is_member);
    return join(self, join(self, signature.result, " (", mark), ")", signature.parameters);
}

static const char *array_take(Demangler *self) {
    const char *sizes = "";
    for (int64_t count = parse_scaled(bytes_of(number_take(self)), 0); count > 0 && !self->in.failed; count--)
        sizes = join(self, sizes, "[", join(self, number_take(self), "]", ""));
    return join(self, type_take(self), " ", sizes);
}

static const char *type_choose(Demangler *self) {
    static const char *const simple[][2] = {{"X", "void"},
                                            {"C", "signed char"},
                                            {"D", "char"},
                                            {"E", "unsigned char"},
                                            {"F", "short"},
                                            {"G", "unsigned short"},
                                            {"H", "int"},
                                            {"I", "unsigned int"},
                                            {"J", "long"},
                                            {"K", "unsigned long"},
                                            {"M", "float"},
                                            {"N", "double"},
                                            {"O", "long double"},
                                            {"_N", "bool"},
                                            {"_J", "__int64"},
                                            {"_K", "unsigned __int64"},
                                            {"_L", "__int128"},
                                            {"_M", "unsigned __int128"},
                                            {"_W", "wchar_t"},
                                            {"_Q", "char8_t"},
                                            {"_S", "char16_t"},
                                            {"_U", "char32_t"},
                                            {"_P", "auto"},
                                            {"_T", "decltype(auto)"},
                                            {"$$T", "std::nullptr_t"}};
    static const char *const pointers[][2] = {
        {"P", "*"}, {"Q", "* const"}, {"R", "* volatile"}, {"S", "* const volatile"}, {"A", "&"}, {"$$Q", "&&"}};
    for (size_t i = 0; i < COUNT_OF(simple); i++)
        if (skip(self, simple[i][0])) return simple[i][1];
    for (size_t i = 0; i < COUNT_OF(pointers); i++)
        if (skip(self, pointers[i][0])) return pointer_take(self, pointers[i][1]);
    if (skip(self, "T") || skip(self, "U") || skip(self, "V") || skip(self, "W4")) return name_take(self, false);
    if (skip(self, "$$BY") || skip(self, "Y")) return array_take(self);
    if (skip(self, "$$A6") || skip(self, "$$A8@@")) {
        Signature signature = signature_take(self, self->in.at[-1] == '@');
        return join(self, signature.result, " ", signature.parameters);
    }
    if (!skip(self, "$$C") && !skip(self, "?")) return fail(self);
    if (peek(self) == '<' || is_digit(peek(self))) return name_take(self, false); /* a result that was deduced */
    const char *qualifiers = qualifiers_take(self);
    return join(self, type_take(self), qualifiers, "");
}

static bool nesting_enter(Demangler *self) {
    if (++self->depth > LIMIT_TYPE_DEPTH) fail(self);
    return !self->in.failed;
}

static const char *type_take(Demangler *self) {
    const char *type = nesting_enter(self) ? type_choose(self) : "";
    self->depth--;
    return type;
}

/* After the name, a digit says that it is data. A letter gives a function's access, and whether it is static, virtual
 * or a thunk that adjusts `this`. */
static const char *symbol_take(Demangler *self, const char **parameters) {
    if (!nesting_enter(self) || !skip(self, "?")) return fail(self);
    const char *name = name_take(self, true);
    uint8_t kind = cursor_u8(&self->in);
    *parameters = "";
    if (kind >= '0' && kind <= '4') {
        type_take(self), qualifiers_take(self);
    } else if (kind == '$' || (kind >= 'A' && kind <= 'Z')) {
        unsigned form = (kind - (unsigned)'A') % 8 / 2;
        int offsets = kind == '$' ? (skip(self, "R") ? 4 : 2) : kind < 'Y' && form == 3;
        if (kind == '$') cursor_skip(&self->in, 1);
        while (offsets-- > 0) number_take(self);
        Signature signature = signature_take(self, kind == '$' || (kind < 'Y' && form != 1));
        *parameters = signature.parameters;
        const char *mark = strstr(name, CONVERSION);
        if (mark)
            name = join(self, text_format(self->arena, "%.*soperator ", (int)(mark - name), name), signature.result,
                        mark + 1);
    } else if (kind != '9') {
        fail(self);
    }
    self->depth--;
    return strpbrk(name, CONSTRUCTOR DESTRUCTOR CONVERSION) ? fail(self) : name;
}

/* `_name`, `_name@8` or `@name@8`. */
static Bytes c_name_undecorate(Bytes name) {
    Bytes plain = name;
    if (!bytes_skip(&plain, "_") && !bytes_skip(&plain, "@")) return name;
    plain = bytes_split(&plain, '@');
    return plain.size ? plain : name;
}

SourceFrame ms_demangle(Arena *arena, Bytes name, bool is_x86) {
    enum { MOST_MANGLED_BYTES = 4096 };
    if (!bytes_start_with(name, bytes_of("?")) || name.size > MOST_MANGLED_BYTES)
        return (SourceFrame){is_x86 ? c_name_undecorate(name) : name};
    Demangler self = {arena_new(arena), cursor_of(name)};
    const char *parameters = "", *function = symbol_take(&self, &parameters);
    SourceFrame frame = {name};
    if (!self.in.failed && *function)
        frame = (SourceFrame){bytes_of(arena_copy(arena, bytes_of(function))),
                              bytes_of(arena_copy(arena, bytes_of(parameters)))};
    arena_free(self.arena);
    return frame;
}
