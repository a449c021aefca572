#include "os/network.h"

#include <stdlib.h>
#include <string.h>
#include <winsock2.h>
#include <ws2tcpip.h>

#include "os/windows/win32.h"

/* after windows.h */
#include <iphlpapi.h>

void os_address_text(const void *address, size_t size_bytes, char text[OS_ADDRESS_TEXT_BYTES]) {
    struct in6_addr aligned;
    memcpy(&aligned, address, size_bytes);
    if (!inet_ntop(size_bytes == 4 ? AF_INET : AF_INET6, &aligned, text, OS_ADDRESS_TEXT_BYTES)) *text = '\0';
}

SocketAddress os_loopback_address(uint16_t port) {
    SocketAddress address;
    memcpy(&address, &(struct sockaddr_in){AF_INET, htons(port), {{.S_addr = htonl(INADDR_LOOPBACK)}}}, sizeof address);
    return address;
}

/* Closing the socket after a failure may have cleared its code. */
const char *os_listen_failure(void) { return "another program has it, or Windows keeps it for itself"; }

typedef union {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} ProcessUser;

static bool user_find(DWORD pid, ProcessUser *user) {
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid), token = NULL;
    bool is_found = process && OpenProcessToken(process, TOKEN_QUERY, &token) &&
                    GetTokenInformation(token, TokenUser, user, sizeof *user, &(DWORD){0});
    if (token) CloseHandle(token);
    if (process) CloseHandle(process);
    return is_found;
}

/* Returns 0 if no process has that end of the connection. */
static DWORD client_pid(const struct sockaddr_in *client, uint16_t server_port) {
    enum { SPARE_BYTES = 64 << 10 }; /* for connections that are made meanwhile */
    DWORD size = 0, pid = 0;
    GetExtendedTcpTable(NULL, &size, FALSE, AF_INET, TCP_TABLE_OWNER_PID_CONNECTIONS, 0);
    MIB_TCPTABLE_OWNER_PID *table = malloc(size += SPARE_BYTES);
    if (table && GetExtendedTcpTable(table, &size, FALSE, AF_INET, TCP_TABLE_OWNER_PID_CONNECTIONS, 0) == NO_ERROR)
        for (const MIB_TCPROW_OWNER_PID *row = table->table; row < table->table + table->dwNumEntries; row++)
            if (row->dwState == MIB_TCP_STATE_ESTAB && row->dwLocalAddr == client->sin_addr.s_addr &&
                (uint16_t)row->dwLocalPort == client->sin_port && row->dwRemoteAddr == htonl(INADDR_LOOPBACK) &&
                (uint16_t)row->dwRemotePort == htons(server_port))
                pid = row->dwOwningPid;
    free(table);
    return pid;
}

bool os_peer_is_own_user(const void *client, uint16_t server_port) {
    ProcessUser own, its;
    DWORD pid = client_pid(client, server_port);
    return pid && user_find(pid, &its) && user_find(GetCurrentProcessId(), &own) &&
           EqualSid(own.token.User.Sid, its.token.User.Sid);
}
