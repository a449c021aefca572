/* Prints the nanoseconds that a zone adds to a loop: while recording is off, and beyond two clock reads for a ring and
 * for a stream into the file that the argument names. Each is the median of several turns of millions of zones, so that
 * making and filling buffers counts. */
#include <weft/record.h>

enum { ZONES = 4000000, TURNS = 11 };

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

#define TIMED_LOOP(name, statement) \
    __attribute__((noinline)) static double name(void) { \
        double start_ns = now_ns(); \
        for (int i = 0; i < ZONES; i++) { \
            statement; \
            __asm__ volatile("" ::: "memory"); \
        } \
        return (now_ns() - start_ns) / ZONES; \
    }

TIMED_LOOP(empty, )
TIMED_LOOP(clocks, struct timespec now; clock_gettime(CLOCK_MONOTONIC, &now); clock_gettime(CLOCK_MONOTONIC, &now))
TIMED_LOOP(zones, WEFT_ZONE("zone"))

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words) {
    double costs[3][TURNS];
    for (int turn = 0; turn < TURNS && count == 2; turn++) {
        costs[0][turn] = zones() - empty();
        if (weft_record_ring(4 << 20) != 0) return 1;
        costs[1][turn] = zones() - clocks();
        weft_record_stop();
        if (weft_record_stream(words[1]) != 0) return 1;
        costs[2][turn] = zones() - clocks();
        weft_record_stop();
    }
    for (int i = 0; i < 3 && count == 2; i++) {
        qsort(costs[i], TURNS, sizeof(double), compare);
        printf("%f\n", costs[i][TURNS / 2]);
    }
    return count != 2;
}
