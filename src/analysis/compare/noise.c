#include "analysis/compare/noise.h"

#include "analysis/compare/tolerance.h"

/* In either direction, for all the amounts of a topic together. */
static const double FALSE_ALARMS = 0.03;

static double deviations_of(const NoisyAmount *amount, size_t freedom) {
    return student_quantile(FALSE_ALARMS / 2 / (double)MAX(amount->tests, 1), freedom);
}

double noise_spread(double mean, double squares, double runs) {
    return runs > 1 ? fmax(squares - runs * mean * mean, 0) / (runs - 1) : NAN;
}

/* Half a sample is added, since they come whole. */
double noise_of_sampling(const NoisyAmount *amount) {
    enum { AS_NORMAL = 100 };
    double variance = 0, step = 0;
    for (int side = BEFORE; side < SIDES; side++) {
        variance += fabs(amount->means[side]) * amount->sample_weights[side] / amount->runs[side];
        step = fmax(step, amount->sample_weights[side] / amount->runs[side]);
    }
    return variance > 0 ? deviations_of(amount, AS_NORMAL) * sqrt(variance) + step / 2 : 0;
}

/* Two or three runs in all tell too little of their spread to go by it, but a change must still lie outside it. */
double noise_excess(const NoisyAmount *amount) {
    enum { LEAST_FREEDOM = 4 };
    const double drift_beside_spread = 0.02, deviations_of_few = 3;
    double change = fabs(amount->means[AFTER] - amount->means[BEFORE]),
           freedom = amount->runs[BEFORE] + amount->runs[AFTER] - 2, pooled = 0;
    for (int side = BEFORE; side < SIDES; side++)
        if (amount->runs[side] > 1) pooled += amount->spreads[side] * (amount->runs[side] - 1) / freedom;
    double drift = (freedom >= LEAST_FREEDOM ? drift_beside_spread : amount->drift) *
                   fmin(amount->means[BEFORE], amount->means[AFTER]);
    if (freedom < LEAST_FREEDOM) change -= amount->common_drift * fmin(amount->means[BEFORE], amount->means[AFTER]);
    if (change <= drift) return 0;
    double spread = sqrt(pooled * (1 / amount->runs[BEFORE] + 1 / amount->runs[AFTER])) *
                    (freedom >= LEAST_FREEDOM ? deviations_of(amount, (size_t)freedom) : deviations_of_few);
    return change > hypot(fmax(noise_of_sampling(amount), spread), drift) ? change - drift : 0;
}
