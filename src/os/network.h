/* Addresses, and who is at the other end of a connection. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { OS_ADDRESS_TEXT_BYTES = 46 };

/* Spells an IP address of 4 or 16 bytes. */
void os_address_text(const void *address, size_t size_bytes, char text[OS_ADDRESS_TEXT_BYTES]);

/* Room for the system's `struct sockaddr`. */
typedef struct {
    uint64_t room[2];
} SocketAddress;

/* Returns the port on 127.0.0.1. */
SocketAddress os_loopback_address(uint16_t port);

/* Returns why this thread has just failed to listen on a port. */
const char *os_listen_failure(void);

/* Whether the socket of a client, given by its `struct sockaddr`, belongs to this process's user. It is connected to
 * that port of 127.0.0.1. Returns false if the system does not say. */
bool os_peer_is_own_user(const void *client, uint16_t server_port);
