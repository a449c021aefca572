#include "symbols/windows/images.h"

#include <ctype.h>

#include "base/pattern.h"
#include "os/path.h"
#include "symbols/stored_lines.h"
#include "symbols/stored_names.h"
#include "symbols/windows/call_lines.h"
#include "symbols/windows/ms_demangle.h"
#include "symbols/windows/pdb.h"
#include "symbols/windows/pe_file.h"
#include "symbols/windows/portable_pdb.h"

typedef struct {
    const SymbolSearch *search;
    SymbolFile file;
    const char *path, *key, *pdb_name; /* the last is NULL if the trace gives none that can be sought */
    const char *names_from, *problem;  /* each may be NULL */
    uint32_t outcome;                  /* its row of `symbol_search`, or NONE */
    Pdb *pdb;
    PortablePdb *portable;
    Assembly *assembly;
    StoredLines stored;
    PeFile pe; /* zeroed unless the image itself was needed and found */
    FunctionList exports;
} Image;

struct Images {
    const SymbolSearch *search;
    Map indexes; /* by path and key */
    VEC(Image *) all;
};

Images *images_new(const SymbolSearch *search) {
    Images *images = ARENA_NEW(search->arena, Images);
    *images = (Images){search, {search->arena}};
    return images;
}

/* Returns nothing, and may set the problem, unless the path leads to a file that can be read. */
static Bytes file_map(Image *image, const char *path) {
    Arena *arena = image->search->arena;
    FileInfo info = os_path_info(path);
    BlobVec blobs = {0};
    Error error;
    if (info.kind != FILE_REGULAR) return (Bytes){0};
    if ((uint64_t)info.size_bytes > SYMBOL_FILE_MOST_BYTES)
        image->problem = text_format(arena, "%s is larger than a symbol file may be", path);
    else if (blob_open(arena, path, &(Progress){0}, &blobs, &error) != STATUS_OK)
        image->problem = arena_copy(arena, bytes_of(error.message));
    else if (blobs.count == 0 || blobs.at[0].bytes.size == 0)
        image->problem = text_format(arena, "%s is empty", path);
    else
        return blobs.at[0].bytes;
    return (Bytes){0};
}

static void pdb_try(Image *image, const char *name, Bytes bytes) {
    Arena *arena = image->search->arena;
    if (bytes.size == 0) return;
    bool is_managed = image->file.address_kind == ADDRESS_IN_IL;
    Pdb *pdb = pdb_open(arena, bytes);
    PortablePdb *portable = pdb ? NULL : portable_pdb_open(arena, bytes);
    const char *key = pdb ? pdb_own_key(pdb) : portable ? portable_pdb_key(portable) : NULL;
    if (!key)
        image->problem = text_format(arena, "%s is damaged, or is no PDB file", name);
    else if (is_managed != (portable != NULL))
        image->problem = text_format(arena, "%s is %sa portable PDB file", name, is_managed ? "not " : "");
    else if (!caseless_equal(key, image->key))
        image->problem = text_format(arena, "%s is not of the build that was traced", name);
    else
        image->pdb = pdb, image->portable = portable, image->names_from = name;
}

static const char *lowered(Arena *arena, const char *text) {
    char *copy = arena_copy(arena, bytes_of(text));
    for (char *at = copy; *at; at++) *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* A store has NAME/KEY/NAME, and a large one a folder for the first two letters above that. One that was made for a
 * server on Linux has it all in lower case. */
static void store_paths_add(const Image *image, PathVec *paths, const char *folder) {
    Arena *arena = image->search->arena;
    const char *plain = text_format(arena, "%s/%s/%s", image->pdb_name, image->key, image->pdb_name),
               *const spellings[] = {plain, lowered(arena, plain),
                                     text_format(arena, "%s/%s/%s", lowered(arena, image->pdb_name), image->key,
                                                 lowered(arena, image->pdb_name))};
    if (!os_is_folder(folder)) return;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        *VEC_ADD(arena, paths) = text_format(arena, "%s/%s", folder, spellings[i]);
        if (*plain != '.')
            *VEC_ADD(arena, paths) = text_format(arena, "%s/%.2s/%s", folder, spellings[i], spellings[i]);
    }
}

static const char *path_beside(Arena *arena, const char *path, const char *name) {
    return text_format(arena, "%.*s%s", (int)(text_file_name(path) - path), path, name);
}

/* The places of a file that is known by its name alone. */
static void plain_paths_add(const Image *image, PathVec *paths, const char *name) {
    const SymbolSearch *search = image->search;
    Arena *arena = search->arena;
    VEC_EACH(const char *const, folder, search->places->folders) {
        *VEC_ADD(arena, paths) = text_format(arena, "%s/%s", *folder, name);
        *VEC_ADD(arena, paths) = text_format(arena, "%s/%s", *folder, lowered(arena, name));
    }
    *VEC_ADD(arena, paths) = path_beside(arena, search->trace->blobs.at[search->source].name, name);
    if (os_path_is_local(image->path)) *VEC_ADD(arena, paths) = path_beside(arena, image->path, name);
}

static void pdb_find(Image *image) {
    const SymbolSearch *search = image->search;
    Arena *arena = search->arena;
    VEC_EACH(const SideFile, member, search->trace->pdb_files) {
        const char *name = text_file_name(member->name), *archive_end = strrchr(name, '!');
        if (!image->names_from && caseless_equal(archive_end ? archive_end + 1 : name, image->pdb_name))
            pdb_try(image, member->name, member->bytes);
    }
    PathVec paths = {0};
    VEC_EACH(const char *const, folder, search->places->folders) store_paths_add(image, &paths, *folder);
    store_paths_add(image, &paths, text_format(arena, "%s.NGENPDB", search->trace->blobs.at[search->source].name));
    plain_paths_add(image, &paths, image->pdb_name);
    const char *built = trace_text(search->trace, image->file.debug_name);
    if (os_path_is_absolute(built) && os_path_is_local(built)) *VEC_ADD(arena, &paths) = built;
    for (size_t i = 0; i < paths.count && !image->names_from; i++)
        pdb_try(image, paths.at[i], file_map(image, paths.at[i]));
}

/* An image is known to be the traced one by the PDB file that it names. Returns its path, or NULL. */
static const char *pe_find(Image *image) {
    Arena *arena = image->search->arena;
    PathVec paths = {0};
    if (symbol_name_is_safe(text_file_name(image->path))) plain_paths_add(image, &paths, text_file_name(image->path));
    VEC_EACH(const char *const, path, paths) {
        PeFile pe;
        if (!pe_file_open(file_map(image, *path), &pe)) continue;
        const char *key = pe_file_pdb(arena, &pe, image->file.address_kind == ADDRESS_IN_IL).key;
        bool is_the_input = os_same_file(*path, image->search->trace->blobs.at[image->search->source].name);
        if (is_the_input || (key && caseless_equal(key, image->key))) return image->pe = pe, *path;
        if (!image->problem) image->problem = text_format(arena, "%s is not the build that was traced", *path);
    }
    return NULL;
}

static void image_seek(Image *image) {
    const SymbolSearch *search = image->search;
    Arena *arena = search->arena;
    bool is_managed = image->file.address_kind == ADDRESS_IN_IL;
    const SideFile *stored =
        trace_side_file(search->trace, search->source, stored_names_of_file(arena, image->path, image->key));
    if (stored && is_managed)
        image->stored = stored_lines_read(arena, stored->bytes), image->names_from = "the recording";
    if (image->pdb_name && !image->names_from) pdb_find(image);
    const char *pe_path = image->names_from && !image->portable ? NULL : pe_find(image);
    if (pe_path && is_managed) image->assembly = assembly_open(arena, &image->pe);
    if (pe_path && is_managed && !image->portable)
        pdb_try(image, text_format(arena, "the PDB in %s", pe_path), pe_file_embedded_pdb(arena, &image->pe));
    bool has_lines = image->names_from && (!image->pdb || pdb_has_lines(image->pdb));
    if (image->names_from)
        image->problem = has_lines ? NULL : "it has only public symbols, and no lines";
    else if (!image->problem)
        image->problem = image->pdb_name ? text_format(arena, "%s was not found", image->pdb_name)
                                         : "the trace does not say which PDB file it has";
    if (pe_path && !is_managed) {
        pe_file_list_exports(arena, &image->pe, &image->exports);
        function_list_finish(arena, &image->exports);
        image->names_from = text_format(arena, "the exports of %s", pe_path);
    }
    image->outcome = search_note(search, image->file, image->names_from, has_lines, image->problem);
    if (image->outcome != NONE) search->trace->symbol_search.has_pdb[image->outcome] = image->pdb != NULL;
}

static Image *image_of(Images *images, SymbolFile file) {
    const SymbolSearch *search = images->search;
    uint32_t *index = map_at(&images->indexes, file.path, pair_key(file.address_kind, file.build_id));
    if (*index != NONE) return images->all.at[*index];
    *index = (uint32_t)images->all.count;
    Image *image = *VEC_ADD(search->arena, &images->all) = ARENA_NEW(search->arena, Image);
    *image = (Image){search, file, trace_text(search->trace, file.path), trace_text(search->trace, file.build_id),
                     text_file_name(trace_text(search->trace, file.debug_name))};
    if (!symbol_id_is_safe(image->key) || !symbol_name_is_safe(image->pdb_name)) image->pdb_name = NULL;
    image_seek(image);
    return image;
}

/* Most functions are not exported, so an export names only the function that starts there. Where the image does not
 * list its functions, that is taken to be short. */
static UnnamedCode export_find(const Image *image, uint64_t address, SourceFrameVec *frames) {
    enum { MOST_UNLISTED_BYTES = 256 };
    bool is_inside = false;
    int64_t before = pe_file_function_before(&image->pe, address, &is_inside);
    const ListedFunction *found = function_list_find(&image->exports, is_inside ? (uint64_t)before : address);
    int64_t start = found ? function_key((uint64_t)found->key) : -1;
    if (found && (is_inside ? start == before : start > before && address - (uint64_t)start < MOST_UNLISTED_BYTES))
        *VEC_ADD(image->search->arena, frames) = ms_demangle(image->search->arena, found->name, false);
    return (UnnamedCode){is_inside && frames->count == 0, (uint64_t)before};
}

UnnamedCode images_native_frames(Images *images, SymbolFile file, uint64_t address, SourceFrameVec *frames) {
    Image *image = image_of(images, file);
    if (!image->pdb) return image->pe.image.size ? export_find(image, address, frames) : (UnnamedCode){0};
    pdb_frames(image->pdb, address, frames);
    if (pdb_is_damaged(image->pdb)) search_note_fault(images->search, image->outcome, "parts of it are damaged");
    return (UnnamedCode){0};
}

void images_managed_lines(Images *images, SymbolFile file, SourceFrameVec *lines) {
    Image *image = image_of(images, file);
    if (image->portable)
        call_lines_list(images->search->arena, image->portable, image->assembly, (uint32_t)file.base,
                        (uint32_t)file.anchor, lines);
    else
        stored_lines_find(&image->stored, managed_address(file), lines);
}
