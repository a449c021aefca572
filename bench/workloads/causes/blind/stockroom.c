/* Applies a day of warehouse movements to the stock list and values the result. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ITEMS = 9000, MOVEMENTS = 250000, AISLES = 24 };

struct item {
    uint32_t code;
    int aisle;
    long on_hand;
    long unit_cents;
};

struct movement {
    uint32_t code;
    int quantity;
};

static struct item items[ITEMS];
static uint64_t seed = 41;

static uint32_t next_random(void) {
    seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (uint32_t)(seed >> 33);
}

static void load_items(void) {
    for (int i = 0; i < ITEMS; i++) {
        items[i].code = 100000 + 7 * i;
        items[i].aisle = next_random() % AISLES;
        items[i].on_hand = 500;
        items[i].unit_cents = 50 + next_random() % 9000;
    }
}

static void scan_label(char *label, size_t size) {
    uint32_t code = 100000 + 7 * (next_random() % ITEMS);
    int quantity = (int)(next_random() % 41) - 20;
    snprintf(label, size, "%u;%d", code, quantity);
}

static struct movement parse_label(const char *label) {
    struct movement move;
    char *rest;
    move.code = strtoul(label, &rest, 10);
    move.quantity = strtol(rest + 1, NULL, 10);
    return move;
}

static struct item *item_for_code(uint32_t code) {
    for (int i = 0; i < ITEMS; i++) {
        if (items[i].code == code) return &items[i];
    }
    return NULL;
}

static int apply_movement(struct movement move) {
    struct item *item = item_for_code(move.code);
    if (item == NULL || item->on_hand + move.quantity < 0) return 0;
    item->on_hand += move.quantity;
    return 1;
}

static long richest_aisle(void) {
    long value[AISLES] = {0};
    long best = 0;
    for (int i = 0; i < ITEMS; i++) value[items[i].aisle] += items[i].on_hand * items[i].unit_cents;
    for (int a = 0; a < AISLES; a++) best = value[a] > best ? value[a] : best;
    return best;
}

int main(void) {
    long applied = 0, peak = 0;
    load_items();
    for (int i = 0; i < MOVEMENTS; i++) {
        char label[32];
        scan_label(label, sizeof label);
        applied += apply_movement(parse_label(label));
        if (i % 25 == 0) {
            long value = richest_aisle();
            peak = value > peak ? value : peak;
        }
    }
    printf("%ld movements applied, peak aisle value %ld\n", applied, peak);
    return 0;
}
