/* Weights that may have fractions. */
#include "base/number.h"
#include "import/profiles/profiles.h"

enum { MOST_DECIMALS = 12 };

/* So that sums do not overflow. */
#define MOST_WEIGHT (INT64_MAX >> 12)

void weight_scale_learn(WeightScale *scale, Bytes weight) {
    int64_t fine = parse_scaled(weight, MOST_DECIMALS);
    int decimals = MOST_DECIMALS;
    while (fine == INT64_MAX && decimals > 0) fine = parse_scaled(weight, --decimals);
    if (fine <= 0) return;
    scale->sum += (double)fine / pow(10, decimals);
    for (; decimals > scale->decimals && fine % 10 == 0; fine /= 10) decimals--;
    scale->decimals = MAX(scale->decimals, decimals);
}

int weight_scale_settle(Pass *pass, WeightScale scale) {
    while (scale.decimals > 0 && scale.sum * pow(10, scale.decimals) > (double)MOST_WEIGHT) scale.decimals--;
    if (scale.decimals > 0)
        pass->trace->source.weight_scale[pass->source] = parse_scaled(bytes_of("1"), scale.decimals);
    return scale.decimals;
}

int64_t weight_parse(Pass *pass, Bytes weight, int decimals) {
    int64_t whole = parse_scaled(weight, decimals);
    pass_note(pass, HEALTH_NEGATIVE_WEIGHT, whole < 0 && whole != NULL_INT, NULL);
    if (whole == 0) pass_note(pass, HEALTH_ROUNDED_WEIGHT, parse_real(weight) > 0, NULL);
    pass_note(pass, HEALTH_ROUNDED_WEIGHT, whole > MOST_WEIGHT, "some were too large, and are now 2^51 - 1");
    return whole == NULL_INT ? whole : MIN(MAX(whole, 0), MOST_WEIGHT);
}
