#include "analysis/compare/tolerance.h"

#include <math.h>

/* The distribution function is a finite sum in the angle atan(t / sqrt(freedom)). */
static double student_tail(double angle, size_t freedom) {
    double cosine = cos(angle), term = freedom % 2 ? cosine : 1, sum = 0;
    for (size_t power = freedom % 2; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    double within = freedom % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}

double student_quantile(double tail, size_t freedom) {
    double low = 0, high = M_PI_2;
    for (int i = 0; i < 60; i++) {
        double middle = (low + high) / 2;
        *(student_tail(middle, freedom) > tail ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

double runs_mean(const double *values, size_t count) {
    double sum = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i])) sum += values[i], known++;
    return known > 0 ? sum / known : NAN;
}

double runs_tolerance(const double *values, size_t count, size_t metric_count, double floor) {
    const double least_share = 0.02, guessed_share = 0.1;
    double mean = runs_mean(values, count), squares = 0, least = INFINITY, most = -INFINITY;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(values[i])) continue;
        squares += (values[i] - mean) * (values[i] - mean);
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
        known++;
    }
    if (known == 0) return NAN;
    double runs = (double)known,
           interval = known < LEAST_RUNS
                          ? fmax(guessed_share * fabs(mean), 3 * (most - least))
                          : student_quantile(1.0 / CHECKS_PER_FALSE_ALARM / (double)metric_count, known - 1) *
                                sqrt(squares / (runs - 1) * (1 + 1 / runs));
    return fmax(interval, fmax(least_share * fabs(mean), floor));
}
