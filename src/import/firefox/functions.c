/* The functions of a profile. A processed one has a table of them, and a raw one spells each in a string. */
#include "base/number.h"
#include "import/firefox/reader.h"
#include "model/modules.h"

/* Returns the offset of the last such text, or else the size. */
static size_t last_place(Bytes text, const char *wanted) {
    Bytes sought = bytes_of(wanted);
    for (size_t at = text.size; at-- > 0;)
        if (text.at[at] == sought.at[0] && bytes_start_with(bytes_after(text, at), sought)) return at;
    return text.size;
}

/* Takes a mark and the digits after it off the end of the text. */
static bool number_cut(Bytes *text, const char *mark, uint32_t *number) {
    Bytes rest = *text;
    while (rest.size > 0 && is_digit(rest.at[rest.size - 1])) rest.size--;
    Bytes digits = bytes_after(*text, rest.size);
    if (digits.size == 0 || !bytes_cut_suffix(&rest, mark)) return false;
    *number = (uint32_t)MIN(parse_scaled(digits, 0), INT32_MAX);
    *text = rest;
    return true;
}

/* Leaves out what is no part of a file's name: the script that loaded it, `file://`, the query of a URL, and the
 * revision that follows a path in a repository. */
static Str plain_path(Reader *reader, Str spelled) {
    if (!spelled) return STR_NULL;
    uint32_t *known = map_at(&reader->plain_paths, 0, spelled);
    if (*known != NONE) return *known;
    Bytes path = strings_bytes(&reader->trace->strings, spelled);
    size_t arrow = last_place(path, " -> ");
    if (arrow < path.size) path = bytes_after(path, arrow + strlen(" -> "));
    if (bytes_find(path, "://")) {
        Bytes url = path;
        url = bytes_split(&url, '?');
        path = bytes_split(&url, '#');
    } else if (bytes_start_with(path, bytes_of("hg:")) || bytes_start_with(path, bytes_of("git:"))) {
        path.size = last_place(path, ":");
    }
    bytes_skip(&path, "file://");
    return *known = path.size ? strings_add(&reader->trace->strings, path) : STR_NULL;
}

/* A page whose URL ends in a slash goes by all of that. */
static Str file_name_of(Reader *reader, Str path) {
    uint32_t *known = map_at(&reader->file_names, 0, path);
    if (*known == NONE)
        *known = *text_file_name(trace_text(reader->trace, path)) ? path_file_name(reader->trace, path) : path;
    return *known;
}

/* As in V8's profiles, a script's module is its file's name, and a function with no name goes by its line. */
static void script_settle(Reader *reader, Function *function) {
    const char *name = trace_text(reader->trace, function->name);
    function->is_script = true;
    if (function->file) function->module = file_name_of(reader, function->file);
    if (*name && !text_starts_with(name, "(root scope)") && strcmp(name, "<anonymous>") != 0) return;
    reader->scratch.size = 0;
    text_add(&reader->scratch, "(anonymous)");
    if (function->line) text_addf(&reader->scratch, ":%u", function->line);
    function->name = strings_add(&reader->trace->strings, text_bytes(&reader->scratch));
}

static bool address_parse(Bytes text, uint64_t *address) {
    enum { MOST_BYTES = 18 };
    return text.size <= MOST_BYTES && bytes_start_with(text, bytes_of("0x")) && parse_hex(text, address);
}

/* `name (in library)`, which ` + 12` or ` (file:line)` may follow. */
static bool native_parse(Reader *reader, Bytes text, Function *function) {
    Strings *strings = &reader->trace->strings;
    size_t at = last_place(text, " (in ");
    if (at == text.size) return false;
    Bytes rest = bytes_after(text, at + strlen(" (in "));
    Bytes library = bytes_split(&rest, ')');
    function->name = strings_add(strings, (Bytes){text.at, at});
    if (library.size) function->module = file_name_of(reader, function->module_path = strings_add(strings, library));
    if (bytes_skip(&rest, " (") && bytes_cut_suffix(&rest, ")") && number_cut(&rest, ":", &function->line))
        function->file = plain_path(reader, strings_add(strings, rest));
    return true;
}

/* `name (url:line:column)[source]`, or only what follows the name, without the round brackets. Older profiles have no
 * source and no column. */
static bool script_parse(Reader *reader, Bytes text, Function *function) {
    Strings *strings = &reader->trace->strings;
    uint32_t source, line;
    if (bytes_cut_suffix(&text, "]") && !number_cut(&text, "[", &source)) return false;
    bool has_name = bytes_cut_suffix(&text, ")");
    if (!number_cut(&text, ":", &line)) return false;
    number_cut(&text, ":", &line);
    size_t name_size = has_name ? last_place(text, " (") : 0;
    if (name_size == text.size) return false;
    Bytes url = has_name ? bytes_after(text, name_size + strlen(" (")) : text;
    /* A label may end in a URL and a line too, as in `Evaluate http://a/b.js:1`. */
    Bytes start = url;
    if (!has_name && bytes_find(bytes_split(&start, ':'), " ")) return false;
    function->name = strings_add(strings, (Bytes){text.at, name_size});
    function->file = plain_path(reader, strings_add(strings, url));
    function->line = line;
    script_settle(reader, function);
    return true;
}

uint32_t function_of_string(Reader *reader, Code *code, uint32_t index) {
    Str spelled = string_at(reader, code->strings, index);
    if (!spelled) return NONE;
    uint32_t *known_plus_1 = &code->strings->at[index].function_plus_1;
    if (*known_plus_1) return *known_plus_1 - 1;
    Bytes text = strings_bytes(&reader->trace->strings, spelled);
    Function function = {.library = NONE, NULL_ADDRESS};
    uint64_t address;
    if (address_parse(text, &address)) {
        function.library = libraries_locate(code->libraries, &address);
        function.address = address;
    } else if (!native_parse(reader, text, &function) && !script_parse(reader, text, &function)) {
        function.name = spelled;
    }
    *VEC_ADD(code->arena, &code->functions) = function;
    return (*known_plus_1 = (uint32_t)code->functions.count) - 1;
}

typedef struct {
    Str name;
    uint32_t library;
} Resource;

void functions_read(Reader *reader, Code *code, const Bytes *members) {
    enum { NAME, LIBRARY };
    enum { RESOURCE = 1, IS_SCRIPT, FILE_NAME, SOURCE, LINE };
    static const char *const resource_names[] = {"name", "lib"}, *const source_names[] = {"filename"},
                             *const names[] = {"name", "resource", "isJS", "fileName", "source", "lineNumber"};
    VEC(Resource) resources = {0};
    IndexVec *sources = &code->profile->sources;
    Rows rows;
    const Bytes *cells = rows.cells;
    for (rows_open(&rows, members[CODE_RESOURCES], resource_names, COUNT_OF(resource_names)); rows_next(&rows);)
        *VEC_ADD(code->arena, &resources) =
            (Resource){string_at(reader, code->strings, cell_index(cells[NAME])), cell_index(cells[LIBRARY])};
    for (rows_open(&rows, members[CODE_SOURCES], source_names, 1); rows_next(&rows);)
        *VEC_ADD(reader->pass->arena, sources) = cell_index(cells[NAME]);
    for (rows_open(&rows, members[CODE_FUNCTIONS], names, COUNT_OF(names)); rows_next(&rows);) {
        uint32_t resource = cell_index(cells[RESOURCE]), source = cell_index(cells[SOURCE]),
                 line = cell_index(cells[LINE]),
                 file = source < sources->count ? sources->at[source] : cell_index(cells[FILE_NAME]);
        Function function = {string_at(reader, code->strings, cell_index(cells[NAME])),
                             .file = plain_path(reader, string_at(reader, code->strings, file)),
                             line == NONE ? 0 : line, NONE, NULL_ADDRESS};
        if (resource < resources.count) {
            function.library = resources.at[resource].library;
            function.module = file_name_of(reader, function.module_path = resources.at[resource].name);
        }
        uint64_t address;
        if (address_parse(strings_bytes(&reader->trace->strings, function.name), &address))
            function.name = STR_NULL, function.address = address;
        else if (function.name && bytes_are(cells[IS_SCRIPT], "true"))
            script_settle(reader, &function);
        *VEC_ADD(code->arena, &code->functions) = function;
    }
}
