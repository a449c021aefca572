/* Finds the traces among the files of a folder or an archive: each is a file named `metadata` and the files beside it.
 */
#include "base/lines.h"
#include "import/ctf/ctf.h"
#include "import/ctf/metadata.h"

static bool starts_with_magic(Bytes bytes, uint32_t magic) {
    return bytes.size >= 4 && (load_u32(bytes.at) == magic || __builtin_bswap32(load_u32(bytes.at)) == magic);
}

bool ctf_is_stream(Bytes bytes) { return starts_with_magic(bytes, PACKET_MAGIC); }

bool ctf_probe(Bytes bytes) {
    return ctf_is_stream(bytes) || starts_with_magic(bytes, METADATA_MAGIC) ||
           bytes_start_with(bytes, bytes_of("/* CTF 1.")) || bytes_start_with(bytes, bytes_of("\x1e{"));
}

/* With its last separator, which inside an archive may be the `!`. */
static Bytes folder_of(const char *path) {
    const char *name = text_file_name(path), *mark = strrchr(name, '!');
    return (Bytes){(const uint8_t *)path, (size_t)((mark ? mark + 1 : name) - path)};
}

typedef struct {
    BlobVec files;
    uint32_t metadata_plus_1;
    bool is_trace, is_listed;
} Folder;

static void folder_add(Arena *arena, Folder *folder, const Blob *file) {
    if (strcmp(file->name + folder_of(file->name).size, "metadata") == 0) {
        folder->metadata_plus_1 = (uint32_t)folder->files.count + 1;
        folder->is_trace |= bytes_find(file->bytes, "byte_order") || bytes_find(file->bytes, "\"preamble\"");
    }
    folder->is_trace |= ctf_probe(file->bytes);
    *VEC_ADD(arena, &folder->files) = *file;
}

static bool folder_is_trace(const Folder *folder) { return folder->is_trace && folder->metadata_plus_1; }

static void folder_bundle(Arena *arena, const Folder *folder, bool (*is_known)(Bytes bytes), BlobVec *found) {
    const Blob *metadata = &folder->files.at[folder->metadata_plus_1 - 1];
    BlobVec members = {0}, others = {0};
    *VEC_ADD(arena, &members) = *metadata;
    for (const Blob *file = folder->files.at; file < folder->files.at + folder->files.count; file++) {
        bool foreign = file->bytes.size > 0 && is_known(file->bytes) && !ctf_probe(file->bytes);
        if (file != metadata && file->name[folder_of(file->name).size] != '.')
            *VEC_ADD(arena, foreign ? &others : &members) = *file;
    }
    Bytes name = folder_of(metadata->name);
    name.size -= name.size > 1;
    *VEC_ADD(arena, found) = blob_bundle(arena, arena_copy(arena, name), members.at, members.count);
    for (size_t i = 0; i < others.count; i++) *VEC_ADD(arena, found) = others.at[i];
}

/* A trace's `index` folder only repeats its packet headers, and is dropped. */
void ctf_gather(Arena *arena, BlobVec *files, bool (*is_known)(Bytes bytes)) {
    Interner names = {.arena = arena};
    VEC(Folder) folders = {0};
    for (size_t i = 0; i < files->count; i++) {
        uint32_t id = intern_add(&names, folder_of(files->at[i].name));
        if (files->at[i].member) folder_add(arena, VEC_AT(arena, &folders, id), &files->at[i]);
    }
    BlobVec found = {0};
    for (size_t i = 0; i < files->count; i++) {
        const Blob *file = &files->at[i];
        uint32_t id = intern_find(&names, folder_of(file->name));
        Folder *folder = VEC_AT(arena, &folders, id);
        if (!folder_is_trace(folder)) {
            bool index =
                text_ends_with(file->name, ".idx") && text_ends_with((const char *)names.items.at[id].at, "index/");
            if (!index || file->damage) *VEC_ADD(arena, &found) = *file;
        } else if (!folder->is_listed) {
            folder->is_listed = true;
            folder_bundle(arena, folder, is_known, &found);
        }
    }
    *files = found;
}

/* From the environment, which comes early in the metadata. Empty if there is none. */
static Bytes host_of(Bytes bytes) {
    enum { SOUGHT_BYTES = 4 << 10 };
    bytes.size = MIN(bytes.size, SOUGHT_BYTES);
    const uint8_t *key = bytes_find(bytes, "hostname"), *end = bytes.at + bytes.size;
    if (!key) return (Bytes){0};
    const uint8_t *name = key + strlen("hostname");
    while (name < end && strchr("\" \t=:", *name)) name++;
    const uint8_t *quote = memchr(name, '"', (size_t)(end - name));
    return (Bytes){name, quote ? (size_t)(quote - name) : 0};
}

/* The traces of one host share its processes and its clock. */
bool ctf_joins(Bytes a, Bytes b) {
    Bytes first = host_of(a), second = host_of(b);
    return first.size == 0 || second.size == 0 || bytes_equal(first, second);
}
