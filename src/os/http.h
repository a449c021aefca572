/* One GET request. It follows redirects, but none from HTTPS to HTTP. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HTTP_CONNECT_SECONDS = 10, HTTP_STALL_SECONDS = 30 };

/* Either function ends the request by returning false. */
typedef struct {
    bool (*take)(void *context, const void *bytes, size_t size_bytes);
    bool (*goes_on)(void *context, uint64_t done_bytes, uint64_t total_bytes); /* the total is 0 if it is not known */
    void *context;
} HttpReceiver;

typedef struct {
    enum { HTTP_DONE, HTTP_REFUSED, HTTP_UNREACHABLE, HTTP_FAILED } kind;
    int status; /* of the answer, or 0 */
    char cause[160];
} HttpOutcome;

/* An answer with a status of 400 or more is HTTP_REFUSED, and none of it is taken. */
HttpOutcome os_http_get(const char *url, HttpReceiver receiver);
