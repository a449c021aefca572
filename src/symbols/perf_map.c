#include "symbols/perf_map.h"

#include "base/folder.h"
#include "base/lines.h"
#include "base/number.h"
#include "symbols/stored_names.h"

/* `start size name`. A later line for an address replaces an earlier one. */
PerfMap perf_map_read(const SymbolSearch *search, const char *file_name) {
    Arena *arena = search->arena;
    const SideFile *stored =
        trace_side_file(search->trace, search->source, text_format(arena, STORED_FOLDER "/%s", file_name));
    const char *path = NULL;
    Bytes text = {0};
    EACH_GIVEN_FOLDER(folder, search->places) {
        if (text.size == 0) text = file_read(arena, path = text_format(arena, "%s/%s", *folder, file_name));
    }
    if (text.size == 0 && stored) text = stored->bytes, path = "the recording";
    if (text.size == 0 && !stored && search->is_same_host)
        text = file_read(arena, path = text_format(arena, "/tmp/%s", file_name));
    PerfMap map = {text.size ? path : NULL, .lines = stored_lines_read(arena, stored ? text : (Bytes){0})};
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        uint64_t start, size;
        if (parse_hex(word_take(&line), &start) && parse_hex(word_take(&line), &size))
            range_list_add(arena, &map.ranges,
                           (CodeRange){start, start + size, (int64_t)lines.number, .payload = bytes_trim(line)});
    }
    range_list_finish(arena, &map.ranges);
    return map;
}

Bytes perf_map_name(const PerfMap *map, uint64_t address) {
    const CodeRange *range = range_list_find(&map->ranges, 0, TS_LIMIT, address, &(bool){false});
    return range ? range->payload : (Bytes){0};
}

/* Where the first function of a name ends. The arrow of C++'s `operator->`, of a return type (` -> `) or inside
 * brackets ends none. */
static size_t caller_size(Bytes name) {
    size_t depth = 0;
    for (size_t at = 0; at + 2 < name.size; at++) {
        uint8_t byte = name.at[at];
        if (byte == '-' && name.at[at + 1] == '>') {
            bool is_operator = bytes_cut_suffix(&(Bytes){name.at, at}, "operator");
            if (depth == 0 && at > 0 && !is_operator && name.at[at - 1] != ' ' && name.at[at + 2] != ' ') return at;
            at++;
        } else if (byte == '(' || byte == '<' || byte == '[') {
            depth++;
        } else if (depth > 0 && (byte == ')' || byte == '>' || byte == ']')) {
            depth--;
        }
    }
    return name.size;
}

Location perf_map_split_inlined(Trace *trace, Location location) {
    Bytes name = strings_bytes(&trace->strings, location.function);
    if (bytes_start_with(name, bytes_of("RegExp"))) return location; /* V8's, and any text */
    for (size_t size; (size = caller_size(name)) < name.size; name = bytes_after(name, size + strlen("->"))) {
        location.function = strings_add(&trace->strings, (Bytes){name.at, size});
        location.inlined_into_plus_1 = locations_add(trace, location) + 1;
    }
    if (location.inlined_into_plus_1) location.function = strings_add(&trace->strings, name);
    return location;
}
