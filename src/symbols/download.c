#include "symbols/download.h"

#include <curl/curl.h>
#include <errno.h>

#include "base/limits.h"
#include "base/text.h"
#include "os/library.h"

#define CURL_FUNCTION(function) LIBRARY_FUNCTION("libcurl.so.4", function)

typedef struct {
    FILE *to;
    const Progress *progress;
    const char *doing;
    uint64_t size_bytes;
    int write_failure;
} Transfer;

static size_t transfer_write(char *bytes, size_t size, size_t count, void *self) {
    Transfer *transfer = self;
    if ((transfer->size_bytes += size * count) > SYMBOL_FILE_MOST_BYTES)
        transfer->write_failure = EFBIG;
    else if (fwrite(bytes, size, count, transfer->to) != count)
        transfer->write_failure = errno;
    return transfer->write_failure ? 0 : size * count;
}

static int transfer_report(void *self, curl_off_t total, curl_off_t done, UNUSED curl_off_t to_send,
                           UNUSED curl_off_t sent) {
    const Transfer *transfer = self;
    const Progress *progress = transfer->progress;
    return progress->report && !progress->report(progress->context, transfer->doing, (uint64_t)done, (uint64_t)total);
}

Download url_download(Arena *arena, const char *url, FILE *to, const Progress *progress, const char *doing) {
    enum { MOST_REDIRECTS = 10, NOT_FOUND = 404, GONE = 410, LEAST_BYTES_PER_SECOND = 1000 };
    CURL *(*start)(void) = CURL_FUNCTION(curl_easy_init), *curl = start ? start() : NULL;
    if (!curl) return (Download){DOWNLOAD_FAILED, "libcurl.so.4 is not installed"};
    CURLcode (*set)(CURL *, CURLoption, ...) = CURL_FUNCTION(curl_easy_setopt);
    Transfer transfer = {to, progress, doing};
    set(curl, CURLOPT_URL, url);
    set(curl, CURLOPT_USERAGENT, "weft/" WEFT_VERSION);
    set(curl, CURLOPT_FOLLOWLOCATION, 1L);
    set(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    set(curl, CURLOPT_REDIR_PROTOCOLS_STR, text_starts_with(url, "https") ? "https" : "http,https");
    set(curl, CURLOPT_FAILONERROR, 1L);
    set(curl, CURLOPT_NOSIGNAL, 1L);
    set(curl, CURLOPT_ACCEPT_ENCODING, "");
    set(curl, CURLOPT_CONNECTTIMEOUT, (long)DOWNLOAD_CONNECT_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_TIME, (long)DOWNLOAD_STALL_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_LIMIT, (long)LEAST_BYTES_PER_SECOND);
    set(curl, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)SYMBOL_FILE_MOST_BYTES);
    set(curl, CURLOPT_WRITEFUNCTION, transfer_write);
    set(curl, CURLOPT_WRITEDATA, &transfer);
    set(curl, CURLOPT_XFERINFOFUNCTION, transfer_report);
    set(curl, CURLOPT_XFERINFODATA, &transfer);
    set(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = CURL_FUNCTION(curl_easy_perform)(curl);
    long status = 0;
    CURL_FUNCTION(curl_easy_getinfo)(curl, CURLINFO_RESPONSE_CODE, &status);
    CURL_FUNCTION(curl_easy_cleanup)(curl);
    if (code == CURLE_OK) return (Download){DOWNLOAD_DONE};
    if (code == CURLE_ABORTED_BY_CALLBACK) return (Download){DOWNLOAD_CANCELLED};
    if (status == NOT_FOUND || status == GONE) return (Download){DOWNLOAD_ABSENT};
    if (code == CURLE_HTTP_RETURNED_ERROR)
        return (Download){DOWNLOAD_FAILED, text_format(arena, "it answered %ld", status)};
    return (Download){status == 0 || code == CURLE_OPERATION_TIMEDOUT ? DOWNLOAD_UNREACHABLE : DOWNLOAD_FAILED,
                      transfer.write_failure ? strerror(transfer.write_failure)
                                             : CURL_FUNCTION(curl_easy_strerror)(code)};
}
