#include "server/level.h"
#include "support/check.h"

/* Bursts and gaps of all sizes, some of them before time 0. */
static Level level_random(Arena *arena, uint64_t *seed) {
    Level level = {0};
    int64_t ts = -50000;
    for (uint32_t i = 0, count = random_below(seed, 3000); i < count; i++) {
        int64_t start_ts = ts + random_below(seed, 1u << random_below(seed, 10));
        ts = start_ts + random_below(seed, 1u << random_below(seed, 10));
        *VEC_ADD(arena, &level.bars) = (Bar){start_ts, ts, {{i, i + 1}}};
    }
    level_finish(arena, &level);
    return level;
}

static void a_reduction_is_small_and_hides_nothing(void **state) {
    uint64_t seed = 8;
    for (int round = 0; round < 300; round++) {
        Level level = level_random(*state, &seed);
        int64_t grain_ns = 1 + random_below(&seed, 1u << random_below(&seed, 12)),
                start_ts = random_below(&seed, 200000) - 60000LL;
        Span window = {start_ts, start_ts + 100 * grain_ns};
        BundleVec found = {0};
        level_reduce(&level, window, grain_ns, *state, &found);
        assert_in_range(found.count, 0, 2 * 103);
        for (const Bar *bar = level.bars.at; bar && bar < level.bars.at + level.bars.count; bar++) {
            bool is_covered = bar->end_ts < window.start_ts || bar->ts > window.end_ts,
                 is_long = bar->end_ts - bar->ts > grain_ns;
            for (size_t i = 0; i < found.count; i++) {
                const Bundle *bundle = &found.at[i];
                is_covered |= bundle->ts <= bar->ts && bundle->end_ts >= bar->end_ts &&
                              bundle->weight >= (float)(bar->end_ts - bar->ts) &&
                              (!is_long || (!bundle_is_several(bundle) && bundle->heaviest == bar->row &&
                                            bundle->name == bar->name));
            }
            assert_true(is_covered);
        }
        for (size_t i = 0; i < found.count; i++)
            assert_true(!bundle_is_several(&found.at[i]) || found.at[i].end_ts - found.at[i].ts <= 3 * grain_ns);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(a_reduction_is_small_and_hides_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
