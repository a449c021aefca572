#include <math.h>

#include "analysis/compare/check.h"
#include "analysis/compare/tolerance.h"
#include "support/check.h"

enum { METRICS = 10, RUNS = 10, ROUNDS = 2000 };

static const char *const names[METRICS] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};

static double normal_next(uint64_t *seed) {
    double u = (random_below(seed, 1u << 30) + 1.0) / (1u << 30), v = random_below(seed, 1u << 30) / (double)(1u << 30);
    return sqrt(-2 * log(u)) * cos(2 * M_PI * v);
}

/* Each metric is 1000, with 1% of noise; the first is `factor` times that. */
static Measurement run_simulate(Arena *arena, uint64_t *seed, double factor) {
    Measurement run = {"run", "Linux", "x64"};
    for (int i = 0; i < METRICS; i++)
        *VEC_ADD(arena, &run.readings) = (MetricValue){names[i], (i ? 1 : factor) * (1000 + 10 * normal_next(seed))};
    return run;
}

static void the_gate_seldom_cries_wolf_and_catches_a_tenth(void **state) {
    uint64_t seed = 7;
    int false_alarms = 0, caught = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Arena *arena = arena_new(*state);
        Baseline baseline = {arena, "test"};
        Error error;
        for (int i = 0; i < METRICS; i++)
            assert_int_equal(baseline_define(&baseline, (Metric){names[i], "sql", UNIT_RATE}, "", &error), STATUS_OK);
        for (int i = 0; i < RUNS; i++) {
            Measurement run = run_simulate(arena, &seed, 1);
            assert_int_equal(baseline_add_run(&baseline, &run, &error), STATUS_OK);
        }
        baseline_settle(&baseline);
        Measurement same = run_simulate(arena, &seed, 1), worse = run_simulate(arena, &seed, 1.1);
        false_alarms += check_runs(arena, &baseline, &same, 1)->worst == VERDICT_REGRESSED;
        const CheckedMetric *first = check_runs(arena, &baseline, &worse, 1)->metrics.at;
        for (int i = 0; i < METRICS; i++) caught += first[i].name == names[0] && first[i].verdict == VERDICT_REGRESSED;
        arena_free(arena);
    }
    print_message("%d false alarms and %d caught, of %d\n", false_alarms, caught, ROUNDS);
    assert_in_range(false_alarms, 0, ROUNDS * 2 / 100);
    assert_in_range(caught, ROUNDS * 99 / 100, ROUNDS);
}

/* From the table in the NIST/SEMATECH e-Handbook of Statistical Methods, 1.3.6.7.2. */
static void quantiles_agree_with_the_printed_table(void **state) {
    (void)state;
    assert_float_equal(student_quantile(0.01, 1), 31.821, 1e-3);
    assert_float_equal(student_quantile(0.01, 2), 6.965, 1e-3);
    assert_float_equal(student_quantile(0.001, 9), 4.297, 1e-3);
    assert_float_equal(student_quantile(0.025, 30), 2.042, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_gate_seldom_cries_wolf_and_catches_a_tenth),
                                       TEST(quantiles_agree_with_the_printed_table)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
