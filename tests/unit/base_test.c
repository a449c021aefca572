#include <stdlib.h>

#include "base/cursor.h"
#include "base/pipeline.h"
#include "base/sort.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "base/windows_lz.h"
#include "support/check.h"

#define BYTES(literal) ((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void a_short_read_fails_and_so_does_every_later_one(void **state) {
    (void)state;
    Cursor c = cursor_of(BYTES("\1\2\3"));
    assert_int_equal(cursor_u16(&c), 0x0201);
    assert_int_equal(cursor_u16(&c), 0);
    assert_int_equal(cursor_u8(&c), 0);
    assert_true(c.failed);
}

static void both_varuint_readers_read_what_was_written(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint64_t value = (random_next(&seed) << 1 | 1) >> random_below(&seed, 64);
        uint8_t bytes[16];
        memset(bytes, round % 2 ? 0xff : 0, sizeof bytes);
        size_t size = 0, after = random_below(&seed, 5);
        for (uint64_t rest = value; size == 0 || rest > 0; rest >>= 7)
            bytes[size++] = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
        Cursor even = cursor_of((Bytes){bytes, size + after}), uneven = even, cut = cursor_of((Bytes){bytes, size - 1});
        assert_int_equal(cursor_varuint(&even), value);
        assert_int_equal(cursor_varuint_uneven(&uneven), value);
        assert_int_equal(even.left, after);
        assert_int_equal(uneven.left, after);
        cursor_varuint_uneven(&cut);
        assert_true(cut.failed);
    }
}

static void utf16_ends_at_a_zero_unit_and_not_at_two_zero_bytes(void **state) {
    (void)state;
    Cursor c = cursor_of(BYTES("a\0\0\1b\0c\0d\0e\0\0\0x"));
    assert_int_equal(cursor_utf16z(&c).size, 12);
    assert_int_equal(c.left, 1);
    assert_null(cursor_utf16z(&c).at);
    assert_true(c.failed);
}

static void sorting_is_stable_for_runs_and_for_noise(void **state) {
    uint64_t seed = 2;
    for (int round = 0; round < 60; round++) {
        uint32_t count = random_below(&seed, 3000), run = 1 + random_below(&seed, round % 2 ? 3 : 500);
        int64_t *keys = ARENA_ARRAY(*state, int64_t, count);
        uint32_t *order = ARENA_ARRAY(*state, uint32_t, count);
        bool *seen = ARENA_ARRAY(*state, bool, count);
        for (uint32_t i = 0; i < count; i++) {
            int64_t fresh = round % 3 ? (int64_t)random_below(&seed, 50) - 25 : (int64_t)(random_next(&seed) << 1) / 2;
            keys[i] = i % run ? keys[i - 1] + random_below(&seed, 2) : fresh;
        }
        sort_order(*state, sort_keys(keys, count), order);
        for (uint32_t i = 0; i < count; i++) {
            assert_false(seen[order[i]]);
            seen[order[i]] = true;
            if (i > 0)
                assert_true(keys[order[i - 1]] < keys[order[i]] ||
                            (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
        }
    }
}

static void sorting_on_threads_copes_with_keys_that_are_both_far_apart_and_crowded(void **state) {
    enum { COUNT = 200000 };
    uint64_t seed = 3;
    int64_t *keys = ARENA_ARRAY(*state, int64_t, COUNT);
    uint32_t *order = ARENA_ARRAY(*state, uint32_t, COUNT);
    for (size_t i = 0; i < COUNT; i++) keys[i] = (int64_t)(random_next(&seed) << 1) >> random_below(&seed, 64);
    sort_order_on(*state, 3, sort_keys(keys, COUNT), order);
    for (size_t i = 1; i < COUNT; i++)
        assert_true(keys[order[i - 1]] < keys[order[i]] ||
                    (keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
}

static void a_percentile_lies_between_its_neighbours(void **state) {
    (void)state;
    const int64_t values[] = {10, 20, 30, 100};
    assert_int_equal(sort_percentile(values, 4, 0), 10);
    assert_int_equal(sort_percentile(values, 4, 50), 25);
    assert_int_equal(sort_percentile(values, 4, 90), 79);
    assert_int_equal(sort_percentile(values, 4, 100), 100);
}

static void selecting_percentiles_agrees_with_sorting(void **state) {
    const double percents[] = {0, 50, 95, 99.9, 100};
    uint64_t seed = 5;
    for (unsigned round = 0; round < 40; round++) {
        size_t count = 1 + random_below(&seed, round % 2 ? 30000 : 50);
        int64_t *values = ARENA_ARRAY(*state, int64_t, count), *sorted = ARENA_ARRAY(*state, int64_t, count),
                found[COUNT_OF(percents)];
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = (int64_t)(random_next(&seed) >> (round % 3 ? 1 + random_below(&seed, 62) : 60));
        sort_ints(*state, sorted, count);
        select_percentiles(*state, values, count, percents, COUNT_OF(percents), found);
        for (size_t i = 0; i < COUNT_OF(percents); i++)
            assert_int_equal(found[i], sort_percentile(sorted, count, percents[i]));
    }
}

static void labels_have_three_digits_and_roll_over(void **state) {
    (void)state;
    assert_string_equal(label_dur(999).text, "999 ns");
    assert_string_equal(label_dur(999600).text, "1.00 ms");
    assert_string_equal(label_dur(21940000).text, "21.9 ms");
    assert_string_equal(label_bytes(181000000).text, "181 MB");
    assert_string_equal(label_count(-1234567).text, "-1,234,567");
    assert_string_equal(label_share(0.0001).text, "<0.1%");
    assert_string_equal(label_utc(1577934245, 120000000).text, "2020-01-02T03:04:05.120Z");
}

static void a_length_is_read_exactly_or_not_at_all(void **state) {
    (void)state;
    int64_t ns;
    assert_true(parse_dur(bytes_of("16.7ms"), &ns));
    assert_int_equal(ns, 16700000);
    assert_true(parse_dur(bytes_of("1000000.000000001s"), &ns));
    assert_int_equal(ns, 1000000000000001);
    const char *const bad[] = {"", "5", "ms", "-1s", "1.2.3s", "1e3s", "99999999999h"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) assert_false(parse_dur(bytes_of(bad[i]), &ns));
}

static void broken_and_dangerous_text_is_made_safe(void **state) {
    Text text = {.arena = *state};
    text_add_json(&text, BYTES("a\"\\\n\033[1m\xff"));
    assert_string_equal(text_string(&text), "\"a\\\"\\\\\\n\\u001b[1m\xef\xbf\xbd\"");
    text.size = 0;
    text_add_utf16(&text, BYTES("\x3c\xd8\x50\xdf\x3c\xd8"));
    assert_string_equal(text_string(&text), "🍐\xef\xbf\xbd");
    assert_int_equal(text_width(bytes_of("é世🍐")), 5);
}

static const char *meant(const char *typed) {
    const char *const words[] = {"report", "allocs", "gc", "exceptions"};
    Spelling spelling = spelling_new(typed);
    for (size_t i = 0; i < COUNT_OF(words); i++) spelling_offer(&spelling, words[i]);
    return spelling.best ? spelling.best : "";
}

static void a_slip_finds_its_word_and_a_stranger_none(void **state) {
    (void)state;
    assert_string_equal(meant("reprot"), "report");
    assert_string_equal(meant("allocations"), "allocs");
    assert_string_equal(meant("cg"), "gc");
    assert_string_equal(meant("banana"), "");
}

/* The worked examples of [MS-XCA]. */
static void xpress_expands_the_specification_s_examples(void **state) {
    uint8_t *out = ARENA_ARRAY(*state, uint8_t, 400);
    assert_int_equal(xpress_decompress(BYTES("\x3f\0\0\0"
                                             "abcdefghijklmnopqrstuvwxyz"),
                                       out, 400),
                     26);
    assert_string_equal((const char *)out, "abcdefghijklmnopqrstuvwxyz");
    assert_int_equal(xpress_decompress(BYTES("\xff\xff\xff\x1f"
                                             "abc\x17\0\x0f\xff\x26\x01"),
                                       out, 400),
                     300);
    for (size_t i = 0; i < 300; i++) assert_int_equal(out[i], "abc"[i % 3]);
}

typedef struct {
    Arena *arena;
    size_t next, failing;
} Order;

static void produce_square(const void *context, Worker *worker, size_t unit) {
    if (unit == ((const Order *)context)->failing) guard_raise(STATUS_MEMORY, "made to fail");
    *(size_t *)worker->state = unit * unit;
}

static void consume_in_order(void *context, Worker *worker, size_t unit) {
    Order *order = context;
    if (unit != order->next++ || *(size_t *)worker->state != unit * unit) guard_raise(STATUS_INPUT, "out of order");
}

static Status run_squares(void *order) {
    pipeline_run(((Order *)order)->arena, &(Pipeline){500, 7, sizeof(size_t), order, produce_square, consume_in_order});
    return STATUS_OK;
}

static void a_pipeline_consumes_in_order_and_passes_on_a_failure(void **state) {
    Error error;
    Order whole = {*state, 0, SIZE_MAX}, broken = {*state, 0, 123};
    assert_int_equal(guard_call(&error, run_squares, &whole), STATUS_OK);
    assert_int_equal(whole.next, 500);
    assert_int_equal(guard_call(&error, run_squares, &broken), STATUS_MEMORY);
    assert_string_equal(error.message, "made to fail");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_short_read_fails_and_so_does_every_later_one),
        TEST(both_varuint_readers_read_what_was_written),
        TEST(utf16_ends_at_a_zero_unit_and_not_at_two_zero_bytes),
        TEST(sorting_is_stable_for_runs_and_for_noise),
        TEST(sorting_on_threads_copes_with_keys_that_are_both_far_apart_and_crowded),
        TEST(a_percentile_lies_between_its_neighbours),
        TEST(selecting_percentiles_agrees_with_sorting),
        TEST(labels_have_three_digits_and_roll_over),
        TEST(a_length_is_read_exactly_or_not_at_all),
        TEST(broken_and_dangerous_text_is_made_safe),
        TEST(xpress_expands_the_specification_s_examples),
        TEST(a_slip_finds_its_word_and_a_stranger_none),
        TEST(a_pipeline_consumes_in_order_and_passes_on_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
