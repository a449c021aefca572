#include "decode/clr/layouts.h"
#include "decode/payload/layout_spec.h"
#include "model/clock.h"
#include "model/health.h"
#include "model/slices.h"
#include "model/threads.h"
#include "support/check.h"

typedef struct {
    Trace *trace;
    SliceBuilder builder;
    uint32_t track;
} Lane;

static Lane *lane_new(Arena *arena) {
    Lane *lane = ARENA_NEW(arena, Lane);
    lane->trace = trace_new(arena);
    uint32_t upid = process_at(lane->trace, source_add(&lane->trace->source), 1, 0);
    slices_init(&lane->builder, arena, lane->trace);
    lane->track = slices_new_track(&lane->builder, upid, thread_at(lane->trace, upid, 1, 0), STR_NULL);
    return lane;
}

static SliceLabel named(Lane *lane, const char *name) {
    return (SliceLabel){STR_NULL, trace_intern(lane->trace, name), NONE};
}

/* "name ts+dur self depth", with `!` if repaired and `*` if on an extra track. */
static const char *lane_finish(Lane *lane) {
    slices_finish(&lane->builder);
    const SliceTable *slices = &lane->trace->slice;
    Text text = {.arena = lane->trace->arena};
    for (uint32_t row = 0; row < slices->table.count; row++)
        text_addf(&text, "%s%s %d+%d %d %u%s%s", row ? ", " : "", trace_text(lane->trace, slices->name[row]),
                  (int)slices->ts[row], (int)slices->dur[row], (int)slices->self_dur[row], slices->depth[row],
                  slices->repaired[row] ? "!" : "", slices->track_id[row] == lane->track ? "" : "*");
    return text_string(&text);
}

static void an_end_closes_the_slice_that_it_names_and_those_inside(void **state) {
    Lane *lane = lane_new(*state);
    slices_begin(&lane->builder, lane->track, 0, named(lane, "a"));
    slices_begin(&lane->builder, lane->track, 2, named(lane, "b"));
    slices_end(&lane->builder, lane->track, 3, named(lane, "stray").name);
    slices_end(&lane->builder, lane->track, 7, named(lane, "a").name);
    slices_begin(&lane->builder, lane->track, 8, named(lane, "c"));
    slices_begin(&lane->builder, lane->track, 9, named(lane, "d"));
    slices_end(&lane->builder, lane->track, 12, STR_NULL);
    assert_string_equal(lane_finish(lane), "a 0+7 2 0, b 2+5 5 1!, c 8+4 1 0!, d 9+3 3 1");
    assert_int_equal(health_count(lane->trace, 0, HEALTH_UNMATCHED_END), 1);
    assert_int_equal(health_count(lane->trace, 0, HEALTH_UNCLOSED_BEGIN), 2);
}

static void the_longer_of_two_is_the_parent_and_an_overlap_keeps_its_length(void **state) {
    Lane *lane = lane_new(*state);
    slices_complete(&lane->builder, lane->track, 0, 4, named(lane, "short"));
    slices_complete(&lane->builder, lane->track, 0, 10, named(lane, "long"));
    slices_complete(&lane->builder, lane->track, 0, 4, named(lane, "twin"));
    slices_complete(&lane->builder, lane->track, 8, 5, named(lane, "over"));
    assert_string_equal(lane_finish(lane), "long 0+10 6 0, short 0+4 0 1, twin 0+4 4 2, over 8+5 5 0*");
}

static void random_slices_nest_truly_on_every_track(void **state) {
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        Lane *lane = lane_new(*state);
        int64_t total = 0;
        for (int i = 0; i < 60; i++) {
            int64_t dur = random_below(&seed, 40);
            slices_complete(&lane->builder, lane->track, random_below(&seed, 100), dur, named(lane, "s"));
            total += dur;
        }
        slices_finish(&lane->builder);
        const SliceTable *s = &lane->trace->slice;
        for (uint32_t a = 0; a < s->table.count; a++) {
            int64_t end = s->ts[a] + s->dur[a], children = 0;
            uint32_t depth = 0;
            for (uint32_t b = 0; b < s->table.count; b++) {
                if (s->parent_id[b] == a) children += s->dur[b];
                if (b >= a || s->track_id[a] != s->track_id[b] || s->ts[b] + s->dur[b] <= s->ts[a]) continue;
                assert_true(end <= s->ts[b] + s->dur[b]);
                depth++;
            }
            assert_int_equal(s->depth[a], depth);
            assert_int_equal(s->self_dur[a], s->dur[a] - children);
            total -= s->dur[a];
        }
        assert_int_equal(total, 0);
    }
}

static void a_reused_id_is_a_new_lifetime_on_every_pass(void **state) {
    Trace *trace = trace_new(*state);
    uint32_t source = source_add(&trace->source);
    for (int pass = 0; pass < 2; pass++) {
        assert_int_equal(process_begin(trace, source, 7, 10), 0);
        trace->process.end_ts[0] = 20;
        assert_int_equal(process_begin(trace, source, 7, 30), 1);
        assert_int_equal(process_at(trace, source, 7, 15), 0);
        assert_int_equal(thread_at(trace, 1, 8, 31), 0);
        assert_int_equal(thread_reuse_tid(trace, 1, 8, 40), 1);
        assert_int_equal(thread_at(trace, 1, 8, 39), 0);
    }
    assert_int_equal(trace->thread.table.count, 2);
}

static void ticks_convert_exactly_and_a_second_source_follows_the_wall_clock(void **state) {
    Trace *trace = trace_new(*state);
    Clock first = clock_start(trace, source_add(&trace->source), "a", 3579545, 3579545, 1000000000000);
    assert_int_equal(clock_ts(&first, 3579545ull * 100000000 + 1), 100000000000000279);
    uint64_t seed = 4;
    for (int round = 0; round < 20000; round++) {
        uint64_t hz = 1 + (random_next(&seed) >> random_below(&seed, 63)) / 2;
        Trace *other = trace_new(arena_new(*state));
        Clock clock = clock_start(other, source_add(&other->source), "c", hz, 0, NULL_INT);
        uint64_t ticks = random_next(&seed) >> random_below(&seed, 63);
        ticks = MIN(ticks, clock.most_ticks);
        assert_int_equal(clock_ts(&clock, ticks), (uint64_t)((unsigned __int128)ticks * NS_PER_SECOND / hz));
        arena_free(other->arena);
    }
    Clock second = clock_start(trace, source_add(&trace->source), "b", 1000, 5000, 1002000000000);
    assert_int_equal(clock_ts(&second, 5001), 3001000000);
}

static void every_version_of_every_runtime_event_has_a_layout_that_parses(void **state) {
    Trace *trace = trace_new(*state);
    for (const ClrEventDecl *decl = clr_decls; decl < clr_decls + clr_decl_count; decl++) {
        for (size_t version = 0; version < MOST_VERSIONS && decl->layouts[version]; version++) {
            const char *spec = decl->layouts[version] + (decl->layouts[version][0] == '+');
            LayoutBuilder builder = {.arena = *state};
            layout_spec_add(&builder, &trace->strings, spec, 8);
            assert_int_equal(builder.fields.count > 0, *spec != '\0');
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_version_of_every_runtime_event_has_a_layout_that_parses),
        TEST(an_end_closes_the_slice_that_it_names_and_those_inside),
        TEST(the_longer_of_two_is_the_parent_and_an_overlap_keeps_its_length),
        TEST(random_slices_nest_truly_on_every_track),
        TEST(a_reused_id_is_a_new_lifetime_on_every_pass),
        TEST(ticks_convert_exactly_and_a_second_source_follows_the_wall_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
