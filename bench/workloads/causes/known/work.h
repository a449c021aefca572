#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define FN __attribute__((noinline, noclone))
/* About `us` microseconds of arithmetic, in the body of the function that uses it. */
#define WORK(us) \
    do { \
        uint64_t x_ = 88172645463325252ull; \
        for (long i_ = 0; i_ < (us)*450L; i_++) { \
            x_ ^= x_ << 13; \
            x_ ^= x_ >> 7; \
            x_ ^= x_ << 17; \
        } \
        __asm__ volatile("" ::"r"(x_)); \
    } while (0)
