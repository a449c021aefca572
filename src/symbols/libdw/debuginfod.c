#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/file.h"
#include "os/http.h"
#include "os/library.h"
#include "symbols/download.h"

#define CLIENT_FUNCTION(function) LIBRARY_FUNCTION("libdebuginfod.so.1", function)

typedef struct {
    const Progress *progress;
    const char *doing;
    long done;
    int64_t moved_ns; /* when that last changed */
    Download stop;    /* why it was stopped, if it was */
} Transfer;

/* The library's own time-out is 90 seconds, and holds if DEBUGINFOD_TIMEOUT is set. */
static int transfer_report(debuginfod_client *client, long done, long total) {
    Transfer *transfer = CLIENT_FUNCTION(debuginfod_get_user_data)(client);
    const Progress *progress = transfer->progress;
    if (done != transfer->done) transfer->done = done, transfer->moved_ns = os_now_ns();
    if (progress->report &&
        !progress->report(progress->context, transfer->doing, (uint64_t)MAX(done, 0), (uint64_t)MAX(total, 0)))
        transfer->stop = (Download){DOWNLOAD_CANCELLED};
    else if (done > (long)SYMBOL_FILE_MOST_BYTES)
        transfer->stop = (Download){DOWNLOAD_FAILED, strerror(EFBIG)};
    else if (!getenv("DEBUGINFOD_TIMEOUT") &&
             os_now_ns() - transfer->moved_ns > (int64_t)HTTP_STALL_SECONDS * NS_PER_SECOND)
        transfer->stop = (Download){DOWNLOAD_UNREACHABLE, strerror(ETIMEDOUT)};
    return transfer->stop.kind != DOWNLOAD_DONE;
}

Download debuginfod_download(Arena *arena, const char *build_id, bool wants_executable, const Progress *progress,
                             const char *doing) {
    debuginfod_client *(*begin)(void) = CLIENT_FUNCTION(debuginfod_begin), *client = begin ? begin() : NULL;
    if (!client) return (Download){DOWNLOAD_FAILED, "libdebuginfod.so.1 is not installed"};
    void **path = arena_defer(arena, free);
    char *found = NULL;
    Transfer transfer = {progress, doing, .moved_ns = os_now_ns()};
    CLIENT_FUNCTION(debuginfod_set_user_data)(client, &transfer);
    CLIENT_FUNCTION(debuginfod_set_progressfn)(client, transfer_report);
    int file = (wants_executable
                    ? CLIENT_FUNCTION(debuginfod_find_executable)
                    : CLIENT_FUNCTION(debuginfod_find_debuginfo))(client, (const unsigned char *)build_id, 0, &found);
    *path = found;
    CLIENT_FUNCTION(debuginfod_end)(client);
    if (file >= 0) return os_file_close(file), (Download){DOWNLOAD_DONE, .path = found};
    if (transfer.stop.kind != DOWNLOAD_DONE) return transfer.stop;
    bool is_unreachable = file == -ECONNREFUSED || file == -EHOSTUNREACH || file == -ETIME;
    return (Download){file == -ENOENT  ? DOWNLOAD_ABSENT
                      : is_unreachable ? DOWNLOAD_UNREACHABLE
                                       : DOWNLOAD_FAILED,
                      strerror(-file)};
}
