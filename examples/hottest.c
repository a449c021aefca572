/* Prints what a trace's report leads with, and its three hottest functions: hottest TRACE
 *
 *     cc hottest.c $(pkg-config --cflags --libs weft) -o hottest */
#include <stdio.h>

#include <weft/weft.h>

static void print_table(const weft_rows *rows) {
    for (size_t row = 0; row < weft_rows_count(rows); row++) {
        for (size_t column = 0; weft_rows_column(rows, column); column++) {
            weft_value value = weft_rows_value(rows, row, column);
            if (value.type == WEFT_TEXT) printf("%s=%s ", weft_rows_column(rows, column), value.text);
            if (value.type == WEFT_INTEGER)
                printf("%s=%lld ", weft_rows_column(rows, column), (long long)value.integer);
        }
        putchar('\n');
    }
}

int main(int count, char **words) {
    const weft_option options[] = {{"limit", "3"}};
    weft_result *report = NULL, *top = NULL;
    weft_trace *trace = weft_trace_new();
    if (count == 2) weft_add_path(trace, words[1]);
    bool worked = weft_load(trace) == WEFT_OK && weft_run(trace, "report", NULL, 0, &report) == WEFT_OK &&
                  weft_run(trace, "top", options, 1, &top) == WEFT_OK;
    if (!worked) fprintf(stderr, "%s\n", weft_message(trace));
    weft_trace_free(trace);
    if (worked) puts(weft_result_headline(report));
    for (size_t i = 0; weft_result_warning(report, i, NULL); i++) puts(weft_result_warning(report, i, NULL));
    print_table(weft_result_find(top, "functions"));
    weft_result_free(report);
    weft_result_free(top);
    return !worked;
}
