#include "os/network.h"

bool os_peer_is_own_user(const void *client, uint16_t server_port) { return (void)client, (void)server_port, false; }
