#include "work.h"
FN void lookup_item(void) {
    usleep(11000);
    WORK(2000);
}
int main(void) {
    char b[256] = {0};
    for (int i = 0; i < 100; i++) {
        lookup_item();
        if (write(1, b, sizeof b) < 0) return 1;
    }
}
