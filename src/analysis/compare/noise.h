/* How much two sides of a diff may differ though the program has not changed. docs/why.md gives the rules. */
#pragma once

#include "analysis/compare/diff.h"

/* One amount on both sides. */
typedef struct {
    double means[SIDES];
    double spreads[SIDES]; /* the variance of a side's runs; NaN for one run */
    double runs[SIDES];
    double sample_weights[SIDES]; /* 0 if the amount is exact */
    double drift;                 /* of its size: what single runs may differ by, apart from chance */
    double common_drift;          /* of its size: what all amounts of its kind moved by, in its direction */
    size_t tests;                 /* how many amounts are tried alike, of which any may mislead */
} NoisyAmount;

/* The variance of some runs, from their mean and the sum of their squares. NaN for one run. */
double noise_spread(double mean, double squares, double runs);

/* What chance in sampling alone seldom exceeds. */
double noise_of_sampling(const NoisyAmount *amount);

/* Returns the change without its sign and less drift, or 0 if noise may explain it. */
double noise_excess(const NoisyAmount *amount);
