/* The library as its users see it: library_check FOLDER [LOCALE], where FOLDER is for scratch files. */
#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/weft.h>

#include <cmocka.h>

static const char json[] = "[{\"ph\":\"X\",\"name\":\"outer\",\"pid\":1,\"tid\":2,\"ts\":10,\"dur\":7.5},"
                           "{\"ph\":\"X\",\"name\":\"inner\",\"pid\":1,\"tid\":2,\"ts\":11,\"dur\":2},"
                           "{\"ph\":\"X\",\"name\":\"inner\",\"pid\":1,\"tid\":3,\"ts\":20,\"dur\":1},"
                           "{\"ph\":\"C\",\"name\":\"load\",\"pid\":1,\"ts\":12,\"args\":{\"v\":0.25}}]";

static weft_trace *loaded(const char *option, const char *value) {
    weft_trace *trace = weft_trace_new();
    weft_add_memory(trace, "made up", json, strlen(json));
    if (option) assert_int_equal(weft_set_option(trace, option, value), WEFT_OK);
    assert_int_equal(weft_load(trace), WEFT_OK);
    return trace;
}

static bool keep_first(void *kept, size_t count, const char *const *names, const weft_value *values) {
    (void)count, (void)names;
    *(weft_value *)kept = values[0];
    return false;
}

static weft_value asked(weft_trace *trace, const char *sql) {
    weft_value value = {WEFT_NULL};
    weft_query(trace, sql, keep_first, &value);
    return value;
}

static void columns_are_read_in_place_and_do_not_move(void **state) {
    (void)state;
    weft_trace *trace = loaded(NULL, NULL);
    const weft_column *durs, *names, *parents, *ids, *again;
    weft_cells kind;
    assert_int_equal(weft_column_open(trace, "slice", "dur", &durs), WEFT_OK);
    const int64_t *cells = weft_column_cells(durs, &kind);
    assert_int_equal(kind, WEFT_CELLS_INT64);
    assert_int_equal(weft_column_rows(durs), 3);
    weft_column_open(trace, "slice", "name", &names);
    weft_column_open(trace, "slice", "parent_id", &parents);
    weft_column_open(trace, "slice", "id", &ids);
    const char *table, *name;
    for (size_t i = 0; (table = weft_table_name(i)); i++)
        for (size_t k = 0; (name = weft_column_name(table, k)); k++) {
            char sql[200];
            snprintf(sql, sizeof sql, "select count(*), max(\"%s\") from \"%s\"", name, table);
            assert_int_equal(weft_column_open(trace, table, name, &again), WEFT_OK);
            assert_int_equal(asked(trace, sql).type, WEFT_INTEGER);
            assert_int_equal(asked(trace, sql).integer, weft_column_rows(again));
        }
    assert_int_equal(weft_export(trace, "perfetto", "/dev/null"), WEFT_OK);
    weft_column_open(trace, "slice", "dur", &again);
    assert_ptr_equal(weft_column_cells(again, &kind), cells);
    assert_memory_equal(cells, ((int64_t[]){7500, 2000, 1000}), 3 * sizeof *cells);
    assert_string_equal(weft_column_value(names, 2).text, "inner");
    const uint32_t *texts = weft_column_cells(names, &kind);
    assert_true(kind == WEFT_CELLS_TEXT_ID && texts[1] == texts[2] && texts[0] != texts[1]);
    assert_true(weft_column_value(parents, 0).type == WEFT_NULL && weft_column_value(parents, 1).type == WEFT_INTEGER);
    assert_true(!weft_column_cells(ids, &kind) && kind == WEFT_CELLS_NONE && weft_column_value(ids, 2).integer == 2);
    assert_int_equal(weft_column_value(durs, 3).type, WEFT_NULL);
    weft_trace_free(trace);
}

static void options_narrow_queries_and_exports(void **state) {
    (void)state;
    weft_trace *trace = loaded("thread", "2"), *back = weft_trace_new();
    assert_int_equal(asked(trace, "create view v as select * from slice; select sum(dur) from v").integer, 9500);
    assert_int_equal(asked(trace, "select count(*) from v").integer, 2);
    assert_int_equal(weft_export(trace, NULL, "cut.weft"), WEFT_ERROR_USAGE);
    assert_int_equal(weft_export(trace, NULL, "no/such/folder.json"), WEFT_ERROR_OUTPUT);
    assert_int_equal(weft_export(trace, NULL, "cut.json.gz"), WEFT_OK);
    weft_add_path(back, "cut.json.gz");
    assert_int_equal(weft_load(back), WEFT_OK);
    assert_int_equal(asked(back, "select sum(dur) from slice").integer, 9500);
    assert_int_equal(weft_export(back, NULL, "./cut.json.gz"), WEFT_ERROR_USAGE);
    weft_trace_free(trace);
    weft_trace_free(back);
}

static void a_saved_model_opens_from_memory_at_any_address(void **state) {
    (void)state;
    static char bytes[1 << 20];
    weft_trace *trace = loaded(NULL, NULL), *back = weft_trace_new();
    assert_int_equal(weft_export(trace, "weft", "whole"), WEFT_OK);
    FILE *file = fopen("whole", "rb");
    weft_add_memory(back, "saved", bytes + 1, fread(bytes + 1, 1, sizeof bytes - 1, file));
    fclose(file);
    assert_int_equal(weft_load(back), WEFT_OK);
    assert_true(asked(back, "select value from counter").real == 0.25);
    weft_trace_free(trace);
    weft_trace_free(back);
}

static bool call_back_in(void *trace, size_t count, const char *const *names, const weft_value *values) {
    assert_true(count == 2 && strcmp(names[1], "b") == 0 && values[1].text_size == 2 && values[0].type == WEFT_NULL);
    assert_int_equal(weft_query(trace, "select 1", NULL, NULL), WEFT_ERROR_USAGE);
    return true;
}

static void a_mistake_is_a_status_and_a_message(void **state) {
    (void)state;
    const weft_column *column;
    weft_trace *trace = weft_trace_new();
    assert_int_equal(weft_query(trace, "select 1", NULL, NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_load(trace), WEFT_ERROR_USAGE);
    assert_int_equal(weft_set_option(trace, "time", "soon"), WEFT_ERROR_USAGE);
    assert_non_null(strstr(weft_message(trace), "two times with units"));
    assert_int_equal(weft_set_option(trace, "colour", "red"), WEFT_ERROR_USAGE);
    weft_add_memory(trace, "note", "hello", 5);
    assert_int_equal(weft_load(trace), WEFT_ERROR_INPUT);
    assert_int_equal(weft_query(trace, "select 1", NULL, NULL), WEFT_ERROR_INPUT);
    assert_non_null(strstr(weft_message(trace), "note: is in no format"));
    weft_trace_free(trace);
    trace = loaded(NULL, NULL);
    assert_int_equal(weft_add_path(trace, "late"), WEFT_ERROR_USAGE);
    assert_true(weft_column_open(trace, "slice", "nope", &column) == WEFT_ERROR_USAGE && !column);
    assert_int_equal(weft_query(trace, "select * from slise", NULL, NULL), WEFT_ERROR_USAGE);
    assert_non_null(strstr(weft_message(trace), "did you mean 'slice'"));
    assert_int_equal(weft_query(trace, "select null a, 'é' b", call_back_in, trace), WEFT_OK);
    assert_string_equal(weft_message(trace), "");
    weft_trace_free(trace);
    assert_int_equal(weft_load(NULL), WEFT_ERROR_MEMORY);
}

static void any_argument_may_be_null(void **state) {
    (void)state;
    const weft_column *column;
    weft_cells kind = WEFT_CELLS_DOUBLE;
    weft_trace *trace = weft_trace_new();
    assert_int_equal(weft_add_path(trace, NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_add_memory(trace, NULL, "x", 1), WEFT_ERROR_USAGE);
    assert_int_equal(weft_add_memory(trace, "name", NULL, 1), WEFT_ERROR_USAGE);
    assert_int_equal(weft_set_option(trace, NULL, "1"), WEFT_ERROR_USAGE);
    assert_int_equal(weft_set_option(trace, "jobs", NULL), WEFT_ERROR_USAGE);
    weft_trace_free(trace);

    trace = loaded(NULL, NULL);
    weft_set_progress(trace, NULL, NULL);
    assert_int_equal(weft_column_open(trace, "slice", "dur", NULL), WEFT_ERROR_USAGE);
    assert_non_null(strstr(weft_message(trace), "NULL"));
    assert_int_equal(weft_column_open(trace, NULL, "dur", &column), WEFT_ERROR_USAGE);
    assert_int_equal(weft_column_open(trace, "slice", NULL, &column), WEFT_ERROR_USAGE);
    assert_int_equal(weft_query(trace, NULL, NULL, NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_export(trace, "chrome", NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_export(trace, NULL, NULL), WEFT_ERROR_USAGE);
    assert_int_equal(weft_column_open(trace, "slice", "dur", &column), WEFT_OK);
    assert_non_null(weft_column_cells(column, NULL));
    weft_trace_free(trace);

    assert_true(weft_column_rows(NULL) == 0 && weft_column_value(NULL, 0).type == WEFT_NULL);
    assert_true(!weft_column_cells(NULL, NULL) && !weft_column_cells(NULL, &kind) && kind == WEFT_CELLS_NONE);
    assert_null(weft_column_name(NULL, 0));
    weft_set_in_place(NULL, true);
    weft_set_progress(NULL, NULL, NULL);
    weft_trace_free(NULL);
    assert_non_null(weft_message(NULL));
    const weft_status statuses[] = {weft_add_path(NULL, NULL),          weft_add_memory(NULL, NULL, NULL, 0),
                                    weft_set_option(NULL, NULL, NULL),  weft_column_open(NULL, NULL, NULL, NULL),
                                    weft_query(NULL, NULL, NULL, NULL), weft_export(NULL, NULL, NULL)};
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++) assert_int_equal(statuses[i], WEFT_ERROR_MEMORY);
}

static bool refuse(void *doings, const char *doing, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    *(const char **)doings = doing;
    return false;
}

static void progress_can_cancel(void **state) {
    (void)state;
    const char *doing = "";
    weft_trace *trace = weft_trace_new();
    weft_set_progress(trace, refuse, (void *)&doing);
    weft_add_memory(trace, "made up", json, strlen(json));
    assert_int_equal(weft_load(trace), WEFT_CANCELLED);
    assert_string_equal(doing, "reading");
    weft_trace_free(trace);
    trace = loaded(NULL, NULL);
    assert_int_equal(weft_export(trace, "chrome", "/dev/null"), WEFT_OK); /* builds the tables */
    weft_set_progress(trace, refuse, (void *)&doing);
    const char *endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n";
    assert_int_equal(weft_query(trace, endless, NULL, NULL), WEFT_CANCELLED);
    assert_int_equal(weft_export(trace, NULL, "never.json"), WEFT_CANCELLED);
    assert_int_not_equal(access("never.json", F_OK), 0);
    assert_int_equal(asked(trace, "select count(*) from slice").integer, 3);
    weft_trace_free(trace);
}

static bool cut_file(void *path, const char *doing, uint64_t done, uint64_t total) {
    (void)doing, (void)done, (void)total;
    return truncate(path, 0) == 0;
}

static void a_file_that_shrinks_does_no_harm(void **state) {
    (void)state;
    weft_trace *trace = loaded(NULL, NULL), *during = weft_trace_new(), *after = weft_trace_new();
    weft_export(trace, "chrome", "during");
    weft_add_path(during, "during");
    weft_set_progress(during, cut_file, "during");
    assert_int_equal(weft_load(during), WEFT_ERROR_INPUT);
    assert_non_null(strstr(weft_message(during), "during: was cut"));
    weft_export(trace, "weft", "after");
    weft_add_path(after, "after");
    assert_int_equal(weft_load(after), WEFT_OK);
    assert_int_equal(truncate("after", 0), 0);
    assert_int_equal(asked(after, "select sum(dur) from slice").integer, 10500);
    weft_trace_free(trace);
    weft_trace_free(during);
    weft_trace_free(after);
}

static bool refuse_copy(void *context, const char *doing, uint64_t done, uint64_t total) {
    (void)context, (void)done, (void)total;
    return strcmp(doing, "copying") != 0;
}

static void a_file_can_be_read_in_place(void **state) {
    (void)state;
    weft_trace *trace = loaded(NULL, NULL);
    weft_export(trace, "chrome", "placed");
    weft_trace_free(trace);
    for (int in_place = 0; in_place < 2; in_place++) {
        trace = weft_trace_new();
        weft_add_path(trace, "placed");
        weft_set_progress(trace, refuse_copy, NULL);
        weft_set_in_place(trace, in_place);
        assert_int_equal(weft_load(trace), in_place ? WEFT_OK : WEFT_CANCELLED);
        weft_trace_free(trace);
    }
}

static void *count_often(void *total) {
    for (int i = 0; i < 20; i++) {
        weft_trace *trace = weft_trace_new();
        weft_add_memory(trace, "made up", json, strlen(json));
        weft_load(trace);
        if (weft_export(trace, NULL, "shared.pprof") == WEFT_OK)
            *(int64_t *)total += asked(trace, "select sum(dur), (select count(*) from finding) from slice").integer;
        weft_trace_free(trace);
    }
    return NULL;
}

static void separate_traces_work_on_separate_threads(void **state) {
    (void)state;
    pthread_t threads[4];
    int64_t totals[4] = {0};
    for (size_t i = 0; i < 4; i++) assert_int_equal(pthread_create(&threads[i], NULL, count_often, &totals[i]), 0);
    for (size_t i = 0; i < 4; i++) pthread_join(threads[i], NULL), assert_int_equal(totals[i], 20 * 10500);
}

static void numbers_have_points_in_any_locale(void **state) {
    (void)state;
    char before[16], after[16], written[4096] = "";
    snprintf(before, sizeof before, "%.1f", 0.5);
    weft_trace *trace = loaded(NULL, NULL);
    assert_int_equal(weft_export(trace, "chrome", "out"), WEFT_OK);
    weft_trace_free(trace);
    FILE *file = fopen("out", "r");
    assert_true(fread(written, 1, sizeof written - 1, file) > 0 && strstr(written, "0.25"));
    fclose(file);
    snprintf(after, sizeof after, "%.1f", 0.5);
    assert_string_equal(before, after);
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(columns_are_read_in_place_and_do_not_move),
                                       cmocka_unit_test(options_narrow_queries_and_exports),
                                       cmocka_unit_test(a_saved_model_opens_from_memory_at_any_address),
                                       cmocka_unit_test(a_mistake_is_a_status_and_a_message),
                                       cmocka_unit_test(progress_can_cancel),
                                       cmocka_unit_test(a_file_that_shrinks_does_no_harm),
                                       cmocka_unit_test(a_file_can_be_read_in_place),
                                       cmocka_unit_test(separate_traces_work_on_separate_threads),
                                       cmocka_unit_test(any_argument_may_be_null),
                                       cmocka_unit_test(numbers_have_points_in_any_locale)};
    if (count < 2 || chdir(words[1]) != 0 || (count > 2 && !setlocale(LC_ALL, words[2]))) return 2;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
