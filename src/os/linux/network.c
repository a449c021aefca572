#include "os/network.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A line is `number local remote state queues timer retries uid`. A socket that has been closed is listed as root's, so
 * only an established one counts, whose state is 01. `prefix` comes before each address. */
static bool table_has_own(const char *path, const char *prefix, const struct sockaddr_in *client, uint16_t port) {
    char wanted[128], line[512], own_uid[16], uid[16] = "";
    snprintf(wanted, sizeof wanted, " %s%08X:%04X %s%08X:%04X 01 ", prefix, client->sin_addr.s_addr,
             ntohs(client->sin_port), prefix, htonl(INADDR_LOOPBACK), port);
    snprintf(own_uid, sizeof own_uid, "%u", geteuid());
    FILE *table = fopen(path, "re");
    if (!table) return false;
    const char *found = NULL;
    while (!found && fgets(line, sizeof line, table)) found = strstr(line, wanted);
    fclose(table);
    return found && sscanf(found + strlen(wanted), "%*s %*s %*s %15s", uid) == 1 && strcmp(uid, own_uid) == 0;
}

/* A client with an IPv6 socket is listed under ::ffff:127.0.0.1. */
bool os_peer_is_own_user(const void *client, uint16_t server_port) {
    char mapped[32];
    snprintf(mapped, sizeof mapped, "%024X", htonl(0xffff));
    return table_has_own("/proc/self/net/tcp", "", client, server_port) ||
           table_has_own("/proc/self/net/tcp6", mapped, client, server_port);
}
