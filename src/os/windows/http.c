/* WinHTTP has the system's proxies and certificates. */
#include "os/http.h"

#include <stdlib.h>
#include <wchar.h>

#include "os/windows/win32.h"

/* after windows.h */
#include <winhttp.h>

typedef struct {
    HINTERNET session, connection, request;
} Exchange;

/* Returns 0 if the answer lacks it. */
static uint64_t header_number(HINTERNET request, DWORD header) {
    wchar_t digits[24];
    return WinHttpQueryHeaders(request, header, NULL, digits, &(DWORD){sizeof digits}, NULL)
               ? wcstoull(digits, NULL, 10)
               : 0;
}

/* The path is sent as it is, since its caller has escaped it. */
static bool request_send(Exchange *exchange, const wchar_t *url) {
    enum { PART_UNITS = 512, CONNECT_MS = 1000 * HTTP_CONNECT_SECONDS, STALL_MS = 1000 * HTTP_STALL_SECONDS };
    wchar_t host[PART_UNITS], user[PART_UNITS] = L"", password[PART_UNITS] = L"";
    URL_COMPONENTS parts = {
        sizeof parts, .lpszHostName = host,        PART_UNITS, .lpszUserName = user, PART_UNITS, password,
        PART_UNITS,   .dwUrlPathLength = (DWORD)-1};
    if (!WinHttpCrackUrl(url, 0, 0, &parts) ||
        !(exchange->session = WinHttpOpen(L"weft/" WEFT_VERSION, WINHTTP_ACCESS_TYPE_AUTOMATIC_PROXY, NULL, NULL, 0)) ||
        !WinHttpSetTimeouts(exchange->session, CONNECT_MS, CONNECT_MS, STALL_MS, STALL_MS) ||
        !(exchange->connection = WinHttpConnect(exchange->session, host, parts.nPort, 0)) ||
        !(exchange->request = WinHttpOpenRequest(
              exchange->connection, L"GET", parts.lpszUrlPath, NULL, NULL, NULL,
              WINHTTP_FLAG_ESCAPE_DISABLE | (parts.nScheme == INTERNET_SCHEME_HTTPS ? WINHTTP_FLAG_SECURE : 0))))
        return false;
    if (*user)
        WinHttpSetCredentials(exchange->request, WINHTTP_AUTH_TARGET_SERVER, WINHTTP_AUTH_SCHEME_BASIC, user, password,
                              NULL);
    return WinHttpSendRequest(exchange->request, NULL, 0, NULL, 0, 0, 0) &&
           WinHttpReceiveResponse(exchange->request, NULL);
}

static bool body_receive(HINTERNET request, HttpReceiver receiver) {
    char bytes[1 << 16];
    uint64_t done = 0, total = header_number(request, WINHTTP_QUERY_CONTENT_LENGTH);
    for (DWORD size = 1; size > 0; done += size)
        if (!receiver.goes_on(receiver.context, done, total) || !WinHttpReadData(request, bytes, sizeof bytes, &size) ||
            !receiver.take(receiver.context, bytes, size))
            return false;
    SetLastError(ERROR_WINHTTP_CONNECTION_ERROR);
    return done >= total;
}

static const char *cause_of(DWORD failure) {
    switch (failure) {
    case ERROR_WINHTTP_TIMEOUT: return "it did not answer in time";
    case ERROR_WINHTTP_NAME_NOT_RESOLVED: return "its name is not known";
    case ERROR_WINHTTP_CANNOT_CONNECT: return "it takes no connection";
    case ERROR_WINHTTP_SECURE_FAILURE: return "its certificate is not trusted";
    case ERROR_WINHTTP_REDIRECT_FAILED: return "it redirects in a way that is not followed";
    default: return "the connection failed";
    }
}

HttpOutcome os_http_get(const char *url, HttpReceiver receiver) {
    enum { LEAST_REFUSAL = 300 }; /* a redirect that is followed is not seen here */
    Exchange exchange = {0};
    HttpOutcome outcome = {HTTP_UNREACHABLE};
    wchar_t *wide = win32_wide(url);
    if (wide && request_send(&exchange, wide)) {
        outcome.status = (int)header_number(exchange.request, WINHTTP_QUERY_STATUS_CODE);
        outcome.kind = outcome.status >= LEAST_REFUSAL            ? HTTP_REFUSED
                       : body_receive(exchange.request, receiver) ? HTTP_DONE
                       : GetLastError() == ERROR_WINHTTP_TIMEOUT  ? HTTP_UNREACHABLE
                                                                  : HTTP_FAILED;
    }
    snprintf(outcome.cause, sizeof outcome.cause, "%s (error %lu)", cause_of(GetLastError()), GetLastError());
    const HINTERNET handles[] = {exchange.request, exchange.connection, exchange.session};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++)
        if (handles[i]) WinHttpCloseHandle(handles[i]);
    free(wide);
    return outcome;
}
