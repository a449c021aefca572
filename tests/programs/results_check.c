/* The library's results and their way to Arrow, through the public headers alone: results_check FOLDER */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>
#include <weft/arrow.h>
#include <weft/weft.h>

#define SLICE(name, ts, dur) "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"" name "\",\"ts\":" #ts ",\"dur\":" #dur "}"

static const char fast[] = "[" SLICE("a", 0, 2000) "," SLICE("b", 500, 1000) "," SLICE("a", 3000, 4000) "]";
static const char slow[] = "[" SLICE("a", 0, 2000) "," SLICE("b", 500, 1000) "," SLICE("a", 3000, 90000) "]";
static char baseline_path[4096];

static weft_trace *trace_of(const char *text) {
    weft_trace *trace = weft_trace_new();
    assert_int_equal(weft_add_memory(trace, "run", text, strlen(text)), WEFT_OK);
    return trace;
}

static weft_trace *loaded(void) {
    weft_trace *trace = trace_of(fast);
    assert_int_equal(weft_load(trace), WEFT_OK);
    return trace;
}

static weft_value cell(const weft_rows *rows, size_t row, const char *name) {
    size_t column = 0;
    while (strcmp(weft_rows_column(rows, column), name) != 0) column++;
    return weft_rows_value(rows, row, column);
}

static void a_result_outlives_its_trace_and_options_hold_for_one_call(void **state) {
    (void)state;
    weft_trace *trace = loaded();
    weft_result *part, *whole;
    assert_int_equal(weft_run(trace, "slices", (weft_option[]){{"time", "2ms.."}, {"limit", "1"}}, 2, &part), WEFT_OK);
    assert_int_equal(weft_run(trace, "slices", (weft_option[]){{"limit", "1"}}, 1, &whole), WEFT_OK);
    weft_trace_free(trace);
    assert_int_equal(cell(weft_result_find(part, "names"), 0, "total_dur").integer, 4000000);
    assert_int_equal(cell(weft_result_find(whole, "names"), 0, "total_dur").integer, 6000000);
    assert_int_equal(weft_rows_omitted(weft_result_find(whole, "names")), 1);
    assert_non_null(strstr(weft_result_headline(whole), "a "));
    assert_null(weft_result_text(whole));
    weft_result_free(part), weft_result_free(whole);
}

static void wrong_calls_leave_the_trace_usable(void **state) {
    (void)state;
    weft_trace *trace = trace_of(fast);
    weft_result *result;
    assert_int_equal(weft_run(trace, "slices", NULL, 0, &result), WEFT_ERROR_USAGE);
    assert_int_equal(weft_load(trace), WEFT_OK);
    const weft_option wrong[] = {{"limt", "1"},   {"limit"},          {"strict", "yes"}, {NULL},
                                 {"output", "x"}, {"format", "html"}, {"memory", "1G"}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        assert_int_equal(weft_run(trace, "slices", &wrong[i], 1, &result), WEFT_ERROR_USAGE);
        assert_null(result);
    }
    assert_int_equal(weft_run(trace, NULL, NULL, 0, &result), WEFT_ERROR_USAGE);
    assert_int_equal(weft_run(trace, "slices", NULL, 1, &result), WEFT_ERROR_USAGE);
    assert_int_equal(weft_select(trace, "select 1", NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_run(trace, "report", (weft_option[]){{"process", "none"}}, 1, &result), WEFT_ERROR_INPUT);
    assert_int_equal(weft_rows_to_arrow(NULL, WEFT_TEXT_PLAIN, NULL, NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_rows_value(weft_result_table(NULL, 0), 0, 0).type, WEFT_NULL);
    for (size_t i = 0; weft_command_name(i); i++) {
        weft_status status = weft_run(trace, weft_command_name(i), NULL, 0, &result);
        assert_int_equal(status, strstr("diff baseline check", weft_command_name(i)) ? WEFT_ERROR_USAGE : WEFT_OK);
        weft_result_free(result);
    }
    weft_trace_free(trace);
}

static weft_verdict verdict_on(const char *text) {
    weft_trace *trace = trace_of(text);
    weft_result *result;
    assert_int_equal(weft_run(trace, "check", &(weft_option){"baseline", baseline_path}, 1, &result), WEFT_OK);
    weft_verdict verdict = weft_result_verdict(result);
    weft_result_free(result), weft_trace_free(trace);
    return verdict;
}

static void runs_in_memory_are_compared_and_gated(void **state) {
    (void)state;
    weft_trace *trace = trace_of(fast);
    weft_result *result;
    const weft_option options[] = {
        {"name", "test"}, {"metric", "work_dur=select sum(dur) from slice"}, {"output", baseline_path}};
    assert_int_equal(weft_run(trace, "baseline", options, 3, &result), WEFT_OK);
    assert_int_equal(cell(weft_result_find(result, "metrics"), 0, "mean").integer, 7000000);
    weft_result_free(result);
    assert_int_equal(verdict_on(fast), WEFT_PASSED);
    assert_int_equal(verdict_on(slow), WEFT_FAILED);
    weft_add_path(trace, "vs");
    weft_add_memory(trace, "later", slow, strlen(slow));
    assert_int_equal(weft_run(trace, "diff", NULL, 0, &result), WEFT_OK);
    assert_string_equal(cell(weft_result_find(result, "slices"), 0, "name").text, "a");
    weft_result_free(result), weft_trace_free(trace);
}

static void a_child_may_be_moved_out_and_released_last(void **state) {
    (void)state;
    weft_trace *trace = loaded();
    weft_result *result;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray array, end;
    assert_int_equal(weft_select(trace, "select name, parent_id from slice", &result), WEFT_OK);
    assert_int_equal(weft_rows_to_arrow_stream(weft_result_table(result, 0), WEFT_TEXT_PLAIN, &stream), WEFT_OK);
    weft_result_free(result), weft_trace_free(trace);
    assert_int_equal(stream.get_schema(&stream, &schema), 0);
    assert_int_equal(stream.get_next(&stream, &array), 0);
    assert_int_equal(stream.get_next(&stream, &end), 0);
    stream.release(&stream);
    assert_null(end.release);
    assert_string_equal(schema.children[0]->format, "U");
    assert_int_equal(array.children[1]->null_count, 2);
    assert_int_equal(*(const uint8_t *)array.children[1]->buffers[0], 2);
    struct ArrowArray names = *array.children[0];
    array.children[0]->release = NULL;
    array.release(&array), schema.release(&schema);
    assert_memory_equal(names.buffers[1], ((int64_t[]){0, 1, 2, 3}), 4 * sizeof(int64_t));
    assert_memory_equal(names.buffers[2], "aba", 3);
    names.release(&names);
}

static void a_column_is_not_copied_and_keeps_its_trace(void **state) {
    (void)state;
    weft_trace *trace = loaded();
    const weft_column *column;
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_int_equal(weft_column_open(trace, "slice", "dur", &column), WEFT_OK);
    assert_int_equal(weft_column_to_arrow(column, &schema, &array), WEFT_OK);
    assert_ptr_equal(array.buffers[1], weft_column_cells(column, NULL));
    weft_trace_free(trace);
    assert_memory_equal(array.buffers[1], ((int64_t[]){2000000, 1000000, 4000000}), 3 * sizeof(int64_t));
    schema.release(&schema), array.release(&array);
}

int main(int count, char **words) {
    snprintf(baseline_path, sizeof baseline_path, "%s/baseline.json", count > 1 ? words[1] : ".");
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_result_outlives_its_trace_and_options_hold_for_one_call),
                                       cmocka_unit_test(wrong_calls_leave_the_trace_usable),
                                       cmocka_unit_test(runs_in_memory_are_compared_and_gated),
                                       cmocka_unit_test(a_child_may_be_moved_out_and_released_last),
                                       cmocka_unit_test(a_column_is_not_copied_and_keeps_its_trace)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
