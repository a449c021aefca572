#include "work.h"
static char *slot[4096];
FN void make_label(unsigned i) {
    unsigned k = (i * 2654435761u) >> 20;
    free(slot[k]);
    slot[k] = malloc(200 + (i * 40503u >> 4) % 3000);
    slot[k][0] = i;
}
FN unsigned score_label(unsigned i) { return i * 31 + (i >> 3); }
int main(void) {
    unsigned s = 0;
    for (unsigned i = 0; i < 16000000; i++) {
        make_label(i);
        s += score_label(i);
    }
    printf("%u\n", s);
}
