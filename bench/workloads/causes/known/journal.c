#include "work.h"
FN void format_row(char *b, int i) {
    snprintf(b, 4096, "row %d\n", i);
    WORK(15);
}
FN int append_row(int fd, char *b) {
    if (write(fd, b, 4096) < 0) return 1;
    return fsync(fd) != 0;
}
int main(void) {
    char path[] = "/tmp/journal-XXXXXX", b[4096] = {0};
    int fd = mkstemp(path), i = 0;
    struct timespec s, n;
    clock_gettime(CLOCK_MONOTONIC, &s);
    do {
        format_row(b, i++);
        if (append_row(fd, b)) return 1;
        clock_gettime(CLOCK_MONOTONIC, &n);
    } while ((n.tv_sec - s.tv_sec) * 1000 + (n.tv_nsec - s.tv_nsec) / 1000000 < 1500);
    unlink(path);
    printf("%d\n", i);
}
