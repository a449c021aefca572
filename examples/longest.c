/* Prints the findings of a trace and its longest slice: longest TRACE...
 *
 *     cc longest.c $(pkg-config --cflags --libs weft) -o longest */
#include <stdio.h>

#include <weft/weft.h>

static bool print_finding(void *context, size_t count, const char *const *names, const weft_value *values) {
    (void)context, (void)count, (void)names;
    printf("%lld. %s\n", (long long)values[0].integer, values[1].text);
    return true;
}

/* Goes through the trace's own array, however many million slices there are. */
static void print_longest(const weft_column *durations, const weft_column *names) {
    weft_cells kind;
    const int64_t *ns = weft_column_cells(durations, &kind);
    size_t longest = 0, count = weft_column_rows(durations);
    if (kind != WEFT_CELLS_INT64 || count == 0) return;
    for (size_t row = 1; row < count; row++)
        if (ns[row] > ns[longest]) longest = row;
    weft_value name = weft_column_value(names, longest);
    printf("The longest of %zu slices is %s, with %lld ns.\n", count, name.text ? name.text : "unnamed",
           (long long)ns[longest]);
}

int main(int count, char **paths) {
    const weft_column *durations, *names;
    weft_trace *trace = weft_trace_new();
    for (int i = 1; i < count; i++) weft_add_path(trace, paths[i]);
    bool worked = weft_load(trace) == WEFT_OK &&
                  weft_query(trace, "select rank, message from finding", print_finding, NULL) == WEFT_OK &&
                  weft_column_open(trace, "slice", "dur", &durations) == WEFT_OK &&
                  weft_column_open(trace, "slice", "name", &names) == WEFT_OK;
    if (worked)
        print_longest(durations, names);
    else
        fprintf(stderr, "%s\n", weft_message(trace));
    weft_trace_free(trace);
    return !worked;
}
