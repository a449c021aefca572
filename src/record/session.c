#include "record/session.h"

#include <stdarg.h>

#include "base/outfile.h"

void session_lack(Session *session, const char *format, ...) {
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *kept = arena_copy(session->arena, bytes_of(line));
    *VEC_ADD(session->arena, &session->not_recorded) = kept;
    session->request->warn(session->request->context, line);
}

const char *session_path(const Session *session, const char *member) {
    return text_format(session->arena, "%s/%s", session->folder, member);
}

void session_write(const Session *session, const char *member, Bytes bytes) {
    char path[2 * OS_PATH_BYTES];
    snprintf(path, sizeof path, "%s/%s", session->folder, member);
    os_remove_file(path);
    FILE *file = os_stream_create(path, path);
    if (!file) return;
    bool is_whole = bytes.size == 0 || fwrite(bytes.at, 1, bytes.size, file) == bytes.size;
    if (fclose(file) != 0 || !is_whole) os_remove_file(path);
}

Status session_check_output(const Session *session, Error *error) {
    const char *path = session->request->path;
    FileKind kind = os_path_info(path).kind;
    if ((kind == FILE_DEVICE || kind == FILE_OTHER) && os_is_writable(path)) return STATUS_OK;
    Arena *scratch = arena_new(session->arena);
    Status status = outfile_open(scratch, path, &(Outfile *){NULL}, error);
    arena_free(scratch);
    return status;
}
