#include "work.h"
#ifndef PRICE
#define PRICE 1000
#endif
FN void parse_cart(void) { WORK(1500); }
FN void price_cart(void) {
    WORK(PRICE);
    __asm__ volatile("nop");
}
FN void stock_cart(void) { WORK(800); }
FN void print_cart(void) { WORK(700); }
int main(void) {
    for (int i = 0; i < 400; i++) {
        parse_cart();
        price_cart();
        stock_cart();
        print_cart();
    }
}
