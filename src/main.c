/* The program. It is the one place that knows both the command line and the servers. */
#include "cli/cli.h"
#include "mcp/transport.h"
#include "os/system.h"

#ifdef WEFT_VIEWER
#include "server/server.h"
#define START_VIEWER server_start
#else
#define START_VIEWER NULL
#endif

int main(int count, char **words) {
    return cli_main(os_program_start(words) + (count > 0), (Servers){START_VIEWER, mcp_serve});
}
