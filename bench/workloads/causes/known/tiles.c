#include "work.h"
enum { SIZE = 32 << 20 };
FN char *prepare_canvas(void) {
    char *p = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(p, SIZE, MADV_NOHUGEPAGE);
    for (long i = 0; i < SIZE; i += 4096) p[i] = 1;
    return p;
}
FN void draw_tile(char *p) {
    WORK(2500);
    p[5] = 2;
}
int main(void) {
    for (int i = 0; i < 60; i++) {
        char *p = prepare_canvas();
        draw_tile(p);
        munmap(p, SIZE);
    }
}
