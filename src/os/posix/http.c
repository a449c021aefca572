/* libcurl is loaded when it is first needed. */
#include "os/http.h"

#include <curl/curl.h>
#include <string.h>

#include "os/library.h"

#ifdef __APPLE__
#define CURL_LIBRARY "libcurl.4.dylib"
#else
#define CURL_LIBRARY "libcurl.so.4"
#endif
#define CURL_FUNCTION(function) LIBRARY_FUNCTION(CURL_LIBRARY, function)

static size_t on_bytes(char *bytes, size_t size, size_t count, void *untyped) {
    const HttpReceiver *receiver = untyped;
    return receiver->take(receiver->context, bytes, size * count) ? size * count : 0;
}

static int on_progress(void *untyped, curl_off_t total, curl_off_t done, curl_off_t to_send, curl_off_t sent) {
    const HttpReceiver *receiver = untyped;
    (void)to_send, (void)sent;
    return !receiver->goes_on(receiver->context, (uint64_t)done, (uint64_t)total);
}

HttpOutcome os_http_get(const char *url, HttpReceiver receiver) {
    enum { MOST_REDIRECTS = 10, LEAST_BYTES_PER_SECOND = 1000 };
    CURL *(*start)(void) = CURL_FUNCTION(curl_easy_init), *curl = start ? start() : NULL;
    if (!curl) return (HttpOutcome){HTTP_FAILED, 0, CURL_LIBRARY " is not installed"};
    CURLcode (*set)(CURL *, CURLoption, ...) = CURL_FUNCTION(curl_easy_setopt);
    set(curl, CURLOPT_URL, url);
    set(curl, CURLOPT_USERAGENT, "weft/" WEFT_VERSION);
    set(curl, CURLOPT_FOLLOWLOCATION, 1L);
    set(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    set(curl, CURLOPT_REDIR_PROTOCOLS_STR, strncmp(url, "https", strlen("https")) == 0 ? "https" : "http,https");
    set(curl, CURLOPT_FAILONERROR, 1L);
    set(curl, CURLOPT_NOSIGNAL, 1L);
    set(curl, CURLOPT_ACCEPT_ENCODING, "");
    set(curl, CURLOPT_CONNECTTIMEOUT, (long)HTTP_CONNECT_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_TIME, (long)HTTP_STALL_SECONDS);
    set(curl, CURLOPT_LOW_SPEED_LIMIT, (long)LEAST_BYTES_PER_SECOND);
    set(curl, CURLOPT_WRITEFUNCTION, on_bytes);
    set(curl, CURLOPT_WRITEDATA, &receiver);
    set(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    set(curl, CURLOPT_XFERINFODATA, &receiver);
    set(curl, CURLOPT_NOPROGRESS, 0L);
    CURLcode code = CURL_FUNCTION(curl_easy_perform)(curl);
    long status = 0;
    CURL_FUNCTION(curl_easy_getinfo)(curl, CURLINFO_RESPONSE_CODE, &status);
    CURL_FUNCTION(curl_easy_cleanup)(curl);
    HttpOutcome outcome = {code == CURLE_OK                                  ? HTTP_DONE
                           : code == CURLE_HTTP_RETURNED_ERROR               ? HTTP_REFUSED
                           : status == 0 || code == CURLE_OPERATION_TIMEDOUT ? HTTP_UNREACHABLE
                                                                             : HTTP_FAILED,
                           (int)status};
    snprintf(outcome.cause, sizeof outcome.cause, "%s", CURL_FUNCTION(curl_easy_strerror)(code));
    return outcome;
}
