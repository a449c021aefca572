#include "work.h"
FN void render_message(void) { WORK(1200); }
FN int confirm_delivery(void) { return usleep(13000) + 1; }
int main(void) {
    int n = 0;
    for (int i = 0; i < 100; i++) {
        render_message();
        n += confirm_delivery();
    }
    printf("%d\n", n);
}
