#include "server/peer.h"

#include <unistd.h>

#include "base/folder.h"
#include "base/lines.h"
#include "base/text.h"

/* A line is `number local remote state queues timer retries uid`. A socket that has been closed is listed as root's, so
 * only an established one counts. */
static bool table_has_own(Arena *arena, const char *path, const char *local, const char *remote) {
    const char *uid = text_format(arena, "%u", geteuid());
    Lines lines = lines_of(file_read(arena, path));
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes words[8];
        for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = word_take(&line);
        if (bytes_are(words[1], local) && bytes_are(words[2], remote) && bytes_are(words[3], "01"))
            return bytes_are(words[7], uid);
    }
    return false;
}

/* A client with an IPv6 socket is listed under ::ffff:127.0.0.1. */
bool peer_is_own_user(Arena *arena, const struct sockaddr_in *client, uint16_t server_port) {
    const char *local = text_format(arena, "%08X:%04X", client->sin_addr.s_addr, ntohs(client->sin_port)),
               *remote = text_format(arena, "%08X:%04X", htonl(INADDR_LOOPBACK), server_port),
               *mapped = text_format(arena, "%024X", htonl(0xffff));
    return table_has_own(arena, "/proc/self/net/tcp", local, remote) ||
           table_has_own(arena, "/proc/self/net/tcp6", text_format(arena, "%s%s", mapped, local),
                         text_format(arena, "%s%s", mapped, remote));
}
