/* A profile's libraries, and the files in which their addresses are looked up. */
#include <ctype.h>

#include "base/sort.h"
#include "import/firefox/reader.h"
#include "model/modules.h"

enum { NAME, PATH, DEBUG_NAME, DEBUG_PATH, BREAKPAD_ID, CODE_ID, START, END, OFFSET, FIELD_COUNT };
enum { GUID_DIGITS = 32 };

/* Breakpad takes the first 16 bytes of a build id for a GUID, whose first three numbers are little-endian. */
static Str build_id_start(Trace *trace, Bytes breakpad_id) {
    static const uint8_t order[GUID_DIGITS / 2] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    char id[GUID_DIGITS + 1] = {0};
    if (breakpad_id.size < GUID_DIGITS) return STR_NULL;
    for (size_t i = 0; i < GUID_DIGITS; i++) id[i] = (char)tolower(breakpad_id.at[(size_t)order[i / 2] * 2 + i % 2]);
    return strspn(id, "0123456789abcdef") == GUID_DIGITS ? trace_intern(trace, id) : STR_NULL;
}

static Str text_of(Reader *reader, Bytes value) {
    return json_bare(value).size ? reader_intern(reader, value) : STR_NULL;
}

static Library library_of(Reader *reader, const Profile *profile, const Bytes *fields) {
    Trace *trace = reader->trace;
    Str name = text_of(reader, fields[NAME]), path = text_of(reader, fields[PATH]);
    Library library = {path_file_name(trace, name ? name : path),
                       {ADDRESS_UNKNOWN, reader->pass->source, path ? path : name}};
    SymbolFile *file = &library.file;
    Bytes debug_name = json_bare(fields[DEBUG_NAME]), breakpad_id = json_bare(fields[BREAKPAD_ID]);
    if (bytes_cut_suffix(&debug_name, ".pdb") || bytes_cut_suffix(&debug_name, ".PDB")) {
        Str debug_path = text_of(reader, fields[DEBUG_PATH]);
        file->address_kind = ADDRESS_IN_PE;
        file->build_id = text_of(reader, fields[BREAKPAD_ID]);
        file->debug_name = debug_path ? debug_path : text_of(reader, fields[DEBUG_NAME]);
    } else if (profile->is_macos) {
        library.is_mach_o = true;
    } else if (path_is_binary(strings_bytes(&trace->strings, file->path))) {
        file->address_kind = ADDRESS_IN_IMAGE;
        file->build_id = text_of(reader, fields[CODE_ID]);
        if (!file->build_id) library.breakpad_id = build_id_start(trace, breakpad_id);
    }
    return library;
}

void libraries_read(Reader *reader, const Profile *profile, Libraries *libraries, Bytes list) {
    static const char *const names[] = {"name",   "path",  "debugName", "debugPath", "breakpadId",
                                        "codeId", "start", "end",       "offset"};
    Arena *arena = reader->pass->arena;
    JSON_EACH_ELEMENT(text, reader_unquote(reader, list)) {
        Bytes fields[FIELD_COUNT];
        json_pick(text, names, fields, FIELD_COUNT);
        LibraryRange range = {json_to_scaled(fields[START], 0), json_to_scaled(fields[END], 0),
                              MAX(json_to_scaled(fields[OFFSET], 0), 0), (uint32_t)libraries->all.count};
        if (range.start >= 0 && range.end > range.start) *VEC_ADD(arena, &libraries->ranges) = range;
        *VEC_ADD(arena, &libraries->all) = library_of(reader, profile, fields);
    }
    sort_records(arena, libraries->ranges.at, libraries->ranges.count, sizeof(LibraryRange));
}

uint32_t libraries_locate(const Libraries *libraries, uint64_t *address) {
    size_t low = 0;
    for (size_t high = libraries->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if ((uint64_t)libraries->ranges.at[middle].start <= *address)
            low = middle + 1;
        else
            high = middle;
    }
    const LibraryRange *range = low ? &libraries->ranges.at[low - 1] : NULL;
    if (!range || *address >= (uint64_t)range->end) return NONE;
    *address = *address - (uint64_t)range->start + (uint64_t)range->offset;
    return range->library;
}

void libraries_add_modules(Reader *reader, const Libraries *libraries, uint32_t upid) {
    VEC_EACH(const LibraryRange, range, libraries->ranges) {
        SymbolFile file = libraries->all.at[range->library].file;
        if (file.path)
            modules_add(reader->trace,
                        (Module){upid, file.path, range->start, range->end - range->start, NULL_INT, file.build_id});
    }
}

/* The file at the library's path serves if its build id starts as Breakpad's id says. Where a file has no build id,
 * that id is a hash of its code, and is not checked. */
static void build_id_settle(Reader *reader, Library *library) {
    Binary *binary = symbolizer_binary(&reader->pass->symbolizer, library->file);
    const char *id = binary ? binary_build_id(binary) : NULL;
    if (!id || *id)
        library->file.build_id = id && text_starts_with(id, trace_text(reader->trace, library->breakpad_id))
                                     ? trace_intern(reader->trace, id)
                                     : library->breakpad_id;
}

StackFrame library_frame(Reader *reader, Library *library, uint64_t address, bool is_return) {
    Pass *pass = reader->pass;
    if (!library->is_checked && library->breakpad_id) build_id_settle(reader, library);
    if (!library->is_checked && library->is_mach_o)
        health_note_once(
            reader->trace, pass->source, HEALTH_MISSING_BINARY, library->file.path,
            "Weft reads no Mach-O files, so open the profile in the Firefox Profiler and save it with its names");
    library->is_checked = true;
    return symbolizer_frame(&pass->symbolizer,
                            (Location){library->name, address, true, .symbols = library->file, .is_return = is_return});
}
