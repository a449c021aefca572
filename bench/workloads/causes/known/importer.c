#include "work.h"
FN int next_record(FILE *f, char *b) { return fread(b, 256, 1, f) == 1; }
FN void store_record(void) { WORK(1000); }
int main(int argc, char **argv) {
    FILE *f = popen(argv[1], "r");
    char b[256];
    int n = 0;
    while (next_record(f, b)) {
        store_record();
        n++;
    }
    pclose(f);
    printf("%d\n", n);
}
