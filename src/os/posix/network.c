#include "os/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

void os_address_text(const void *address, size_t size_bytes, char text[OS_ADDRESS_TEXT_BYTES]) {
    struct in6_addr aligned;
    memcpy(&aligned, address, size_bytes);
    inet_ntop(size_bytes == 4 ? AF_INET : AF_INET6, &aligned, text, OS_ADDRESS_TEXT_BYTES);
}

SocketAddress os_loopback_address(uint16_t port) {
    SocketAddress address;
    memcpy(&address,
           &(struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}},
           sizeof address);
    return address;
}

const char *os_listen_failure(void) { return strerror(errno); }
