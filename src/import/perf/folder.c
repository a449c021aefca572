/* The folder of `perf record --threads`: `data` has the header, and each of `data.0`, `data.1` and so on has the
 * records that one of perf's threads took. They are joined into one file. */
#include "base/lines.h"
#include "base/number.h"
#include "import/perf/perf.h"
#include "import/perf/records.h"

typedef struct {
    uint32_t head_plus_1; /* the file with the header */
    BlobVec parts;
    int64_t last_number;
} Folder;

enum { OTHER_FILE = -2, HEAD_FILE = -1 };

/* The number in the name of a part. The name may also have the extension of a compressor. */
static int64_t file_role(const Blob *file, Bytes *folder) {
    Bytes name = *folder = bytes_of(file->name);
    while (folder->size > 0 && !strchr("/!", folder->at[folder->size - 1])) folder->size--;
    name = bytes_after(name, folder->size);
    if (!file->member || file->member_count > 0 || !bytes_are(bytes_split(&name, '.'), "data")) return OTHER_FILE;
    Bytes digits = bytes_split(&name, '.');
    int64_t number = digits.size > 0 && is_digit(digits.at[0]) ? parse_scaled(digits, 0) : NULL_INT;
    if (perf_probe(file->bytes)) return number == NULL_INT ? HEAD_FILE : OTHER_FILE;
    return number >= 0 && (name.size == 0 || file->wrappings > 0) ? number : OTHER_FILE;
}

void perf_gather(Arena *arena, BlobVec *files, bool (*is_known)(Bytes bytes)) {
    (void)is_known;
    Interner names = {.arena = arena};
    VEC(Folder) folders = {0};
    Bytes name;
    Sections sections;
    for (size_t i = 0; i < files->count; i++)
        if (file_role(&files->at[i], &name) == HEAD_FILE && sections_find(files->at[i].bytes, &sections) &&
            !sections.is_pipe) {
            uint32_t id = intern_add(&names, name);
            (void)VEC_AT(arena, &folders, id);
        }
    if (folders.count == 0) return;
    BlobVec kept = {0};
    for (const Blob *file = files->at; file < files->at + files->count; file++) {
        int64_t role = file_role(file, &name);
        uint32_t id = role == OTHER_FILE ? NONE : intern_find(&names, name);
        Folder *folder = id == NONE ? NULL : &folders.at[id];
        *VEC_ADD(arena, folder && role != HEAD_FILE ? &folder->parts : &kept) = *file;
        if (folder && role == HEAD_FILE && !folder->head_plus_1) folder->head_plus_1 = (uint32_t)kept.count;
        if (folder) folder->last_number = MAX(folder->last_number, role);
    }
    for (Folder *folder = folders.at; folder < folders.at + folders.count; folder++) {
        if (folder->parts.count == 0) continue;
        Blob *head = &kept.at[folder->head_plus_1 - 1];
        if (folder->last_number >= (int64_t)folder->parts.count && !head->damage)
            head->damage = "some of the numbered files beside it are missing";
        records_rewrite(arena, head, folder->parts.at, folder->parts.count, &(Progress){0});
    }
    *files = kept;
}
