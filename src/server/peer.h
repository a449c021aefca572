/* Who is at the other end of a connection on the loopback address. */
#pragma once

#include <netinet/in.h>

#include "base/arena.h"

/* Whether the client's socket belongs to this process's user. False if the kernel does not say. */
bool peer_is_own_user(Arena *arena, const struct sockaddr_in *client, uint16_t server_port);
