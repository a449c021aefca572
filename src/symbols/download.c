#include "symbols/download.h"

#include <errno.h>

#include "base/limits.h"
#include "base/text.h"
#include "os/http.h"

typedef struct {
    FILE *to;
    const Progress *progress;
    const char *doing;
    uint64_t size_bytes;
    int failure; /* an errno, or 0 */
} Transfer;

static bool transfer_write(void *self, const void *bytes, size_t size) {
    Transfer *transfer = self;
    if ((transfer->size_bytes += size) > SYMBOL_FILE_MOST_BYTES)
        transfer->failure = EFBIG;
    else if (fwrite(bytes, 1, size, transfer->to) != size)
        transfer->failure = errno;
    return !transfer->failure;
}

static bool transfer_report(void *self, uint64_t done, uint64_t total) {
    Transfer *transfer = self;
    const Progress *progress = transfer->progress;
    if (total > SYMBOL_FILE_MOST_BYTES) transfer->failure = EFBIG;
    if (progress->report && !progress->report(progress->context, transfer->doing, done, total))
        transfer->failure = ECANCELED;
    return !transfer->failure;
}

Download url_download(Arena *arena, const char *url, FILE *to, const Progress *progress, const char *doing) {
    enum { NOT_FOUND = 404, GONE = 410 };
    Transfer transfer = {to, progress, doing};
    HttpOutcome outcome = os_http_get(url, (HttpReceiver){transfer_write, transfer_report, &transfer});
    if (transfer.failure == ECANCELED) return (Download){DOWNLOAD_CANCELLED};
    if (outcome.status == NOT_FOUND || outcome.status == GONE) return (Download){DOWNLOAD_ABSENT};
    if (transfer.failure) return (Download){DOWNLOAD_FAILED, strerror(transfer.failure)};
    if (outcome.kind == HTTP_DONE) return (Download){DOWNLOAD_DONE};
    if (outcome.kind == HTTP_REFUSED)
        return (Download){DOWNLOAD_FAILED, text_format(arena, "it answered %d", outcome.status)};
    return (Download){outcome.kind == HTTP_UNREACHABLE ? DOWNLOAD_UNREACHABLE : DOWNLOAD_FAILED,
                      arena_copy(arena, bytes_of(outcome.cause))};
}
