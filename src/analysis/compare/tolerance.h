/* How far one more run of an unchanged program may lie from the mean of earlier ones. */
#pragma once

#include <stddef.h>

/* An unchanged program fails one check in this many, if its noise is normal. */
enum { CHECKS_PER_FALSE_ALARM = 100, LEAST_RUNS = 3 };

/* These two leave out values that are NaN, and give NaN if that is all. */
double runs_mean(const double *values, size_t count);

/* A one-sided prediction interval, at a level that is shared among `metric_count` metrics. It is no less than 2% of the
 * mean, nor than `floor`. Too few runs to tell their spread get 10%, or three times their range. */
double runs_tolerance(const double *values, size_t count, size_t metric_count, double floor);

/* What Student's t with that many degrees of freedom exceeds with the probability `tail`. */
double student_quantile(double tail, size_t freedom);
