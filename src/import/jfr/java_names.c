#include "import/jfr/java_names.h"

static void replaced_add(Text *text, Bytes name, char from, char to) {
    size_t start = text->size;
    text_add_bytes(text, name);
    for (size_t i = start; i < text->size; i++)
        if (text->at[i] == from) text->at[i] = to;
}

/* Takes one type off a descriptor. */
static void type_add(Text *text, Bytes *rest, bool has_package) {
    static const char letters[] = "ZBCSIJFD";
    static const char *const primitives[] = {"boolean", "byte", "char", "short", "int", "long", "float", "double"};
    size_t dimensions = 0;
    while (bytes_skip(rest, "[")) dimensions++;
    const char *letter = rest->size ? memchr(letters, rest->at[0], COUNT_OF(primitives)) : NULL;
    if (letter) {
        text_add(text, primitives[letter - letters]);
        *rest = bytes_after(*rest, 1);
    } else {
        bytes_skip(rest, "L");
        Bytes name = bytes_split(rest, ';');
        const uint8_t *slash = has_package || name.size == 0 ? NULL : os_memrchr(name.at, '/', name.size);
        replaced_add(text, slash ? bytes_between(slash + 1, name.at + name.size) : name, '/', '.');
    }
    text_add_repeated(text, "[]", dimensions);
}

void java_class_add(Text *text, Bytes name) {
    if (bytes_start_with(name, bytes_of("[")) && name.size > 1 && strchr("[LZBCSIJFD", name.at[1]))
        type_add(text, &name, true);
    else
        replaced_add(text, name, '/', '.');
}

void java_parameters_add(Text *text, Bytes descriptor) {
    bytes_skip(&descriptor, "(");
    text_add_char(text, '(');
    for (Bytes rest = bytes_split(&descriptor, ')'); rest.size > 0; text_add(text, rest.size ? ", " : ""))
        type_add(text, &rest, false);
    text_add_char(text, ')');
}

/* Kotlin puts the functions of Cart.kt that are in no class into the class CartKt. */
void java_file_add(Text *text, Bytes class_name) {
    Bytes outermost = bytes_split(&class_name, '$');
    bool is_kotlin = bytes_cut_suffix(&outermost, "Kt");
    replaced_add(text, outermost, '.', '/');
    text_add(text, is_kotlin ? ".kt" : ".java");
}
