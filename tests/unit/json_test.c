#include "base/number.h"
#include "decode/encoding/json_scan.h"
#include "support/check.h"

static void the_vector_scanner_agrees_with_the_portable_one(void **state) {
    static const char alphabet[] = "\"\"\\{}[]aaaa ,:;\x5b\x7f\xfb\xdd";
    const JsonScanner *best = json_best_scanner();
    uint64_t seed = 6;
    if (best == &json_portable_scanner) skip();
    for (int round = 0; round < 40000; round++) {
        size_t size = random_below(&seed, 200), sparseness = 1 + random_below(&seed, 12);
        uint8_t *text = arena_resize(*state, NULL, size, 1), *end = text + size;
        for (size_t i = 0; i < size; i++)
            text[i] =
                random_below(&seed, sparseness) ? 'x' : (uint8_t)alphabet[random_below(&seed, sizeof alphabet - 1)];
        assert_ptr_equal(best->string_end(text, end), json_portable_scanner.string_end(text, end));
        assert_ptr_equal(best->container_end(text, end), json_portable_scanner.container_end(text, end));
        arena_release(*state, text);
    }
}

static void a_bracket_in_a_string_ends_nothing(void **state) {
    (void)state;
    Bytes text = bytes_of("\"a\\\"}\":[{},\"\\\\\"]} rest");
    assert_ptr_equal(json_portable_scanner.string_end(text.at + 1, text.at + text.size), text.at + 6);
    assert_ptr_equal(json_portable_scanner.container_end(text.at, text.at + text.size), text.at + text.size - 5);
    assert_null(json_portable_scanner.container_end(text.at, text.at + text.size - 6));
}

static void a_time_keeps_every_digit(void **state) {
    (void)state;
    assert_int_equal(parse_scaled(bytes_of("1700000000123456.789"), 3), 1700000000123456789);
    assert_int_equal(parse_scaled(bytes_of("-1.5e-3"), 6), -1500);
    assert_int_equal(parse_scaled(bytes_of("0.0005"), 3), 1);
    assert_int_equal(parse_scaled(bytes_of("1e30"), 0), INT64_MAX);
    assert_int_equal(parse_scaled(bytes_of("12a"), 0), INT64_MIN);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_vector_scanner_agrees_with_the_portable_one),
                                       TEST(a_bracket_in_a_string_ends_nothing), TEST(a_time_keeps_every_digit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
