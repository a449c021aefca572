/* http_load PORT CONNECTIONS SECONDS: asks a service on the loopback address for items as fast as it answers. Prints
 * how many answers came. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_CONNECTIONS = 256 };

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void ask(int connection, long id) {
    if (dprintf(connection, "GET /items/%ld HTTP/1.1\r\nHost: localhost\r\n\r\n", id % 1000) < 0) exit(1);
}

int main(int count, char **words) {
    static const char last_chunk[] = "0\r\n\r\n";
    if (count != 4) return 2;
    struct sockaddr_in address = {AF_INET, htons((uint16_t)strtol(words[1], NULL, 10)), {htonl(INADDR_LOOPBACK)}};
    struct pollfd connections[MOST_CONNECTIONS];
    long connection_count = strtol(words[2], NULL, 10), answers = 0;
    if (connection_count < 1 || connection_count > MOST_CONNECTIONS) return 2;
    for (long i = 0; i < connection_count; i++) {
        connections[i] = (struct pollfd){socket(AF_INET, SOCK_STREAM, 0), POLLIN};
        if (connections[i].fd < 0 || connect(connections[i].fd, (struct sockaddr *)&address, sizeof address) != 0)
            return 1;
        ask(connections[i].fd, i);
    }
    for (double end_s = now_s() + strtod(words[3], NULL); now_s() < end_s;) {
        poll(connections, (nfds_t)connection_count, 100);
        for (long i = 0; i < connection_count; i++) {
            char answer[4096];
            ssize_t size = connections[i].revents ? read(connections[i].fd, answer, sizeof answer) : 0;
            if (size >= (ssize_t)strlen(last_chunk) &&
                memcmp(answer + size - strlen(last_chunk), last_chunk, strlen(last_chunk)) == 0)
                ask(connections[i].fd, ++answers);
        }
    }
    printf("%ld\n", answers);
    return 0;
}
