/* deep FRAMES: works for 0.2 s of CPU time under that many frames, each with ROOM bytes. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef ROOM
#define ROOM 1000
#endif

static __attribute__((noinline)) void work(void) {
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++) continue;
}

static __attribute__((noinline)) void descend(long frames) {
    char room[ROOM];
    memset(room, 1, sizeof room);
    frames > 1 ? descend(frames - 1) : work();
    __asm__ volatile("" : : "r"(room) : "memory");
}

static __attribute__((noinline)) void start(const char *frames) {
    descend(strtol(frames, NULL, 10));
    __asm__ volatile("" : : : "memory");
}

int main(int count, char **words) {
    if (count == 2) start(words[1]);
    return count != 2;
}
