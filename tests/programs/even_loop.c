/* A loop of exactly the given nanoseconds, of which each of two functions takes half, for the given milliseconds. */
#include <stdlib.h>
#include <time.h>

static long long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

__attribute__((noinline)) static void first_half(long long until_ns) {
    while (now_ns() < until_ns)
        for (volatile int i = 0; i < 1000; i++) continue;
}

__attribute__((noinline)) static void second_half(long long until_ns) {
    while (now_ns() < until_ns)
        for (volatile int i = 0; i < 1001; i++) continue;
}

int main(int count, char **words) {
    if (count < 3) return 2;
    long long loop_ns = strtoll(words[1], NULL, 10), end_ns = now_ns() + strtoll(words[2], NULL, 10) * 1000000;
    for (long long start_ns = now_ns(); start_ns < end_ns; start_ns += loop_ns) {
        first_half(start_ns + loop_ns / 2);
        second_half(start_ns + loop_ns);
    }
    return 0;
}
