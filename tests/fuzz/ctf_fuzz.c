/* The input is metadata in either language, a zero byte, and a stream. They reach the reader as a tar file. */
#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "support/exercise.h"

static void member_add(struct archive *archive, const char *name, Bytes bytes) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)bytes.size);
    archive_write_header(archive, entry);
    archive_write_data(archive, bytes.at, bytes.size);
    archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    enum { TAR_EXTRA_BYTES = 32 << 10 };
    const uint8_t *zero = memchr(bytes, 0, size);
    if (!zero) return 0;
    size_t text_size = (size_t)(zero - bytes), used = 0;
    uint8_t *tar = malloc(size + TAR_EXTRA_BYTES);
    struct archive *archive = archive_write_new();
    archive_write_set_format_ustar(archive);
    archive_write_open_memory(archive, tar, size + TAR_EXTRA_BYTES, &used);
    member_add(archive, "metadata", (Bytes){bytes, text_size});
    member_add(archive, "stream", (Bytes){zero + 1, size - text_size - 1});
    archive_write_free(archive);
    Exercise exercise = exercise_for_fuzzing(NULL, (Bytes){bytes, size});
    Status status = exercise_run(&exercise, (Bytes){tar, used}).status;
    free(tar);
    if (status != STATUS_OK && status != STATUS_INPUT) abort();
    return 0;
}
