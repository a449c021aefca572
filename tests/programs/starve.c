/* Fails each allocation in turn while the library loads, queries and exports a trace: starve TRACE SQL FORMAT STEP.
 * Every run must end in WEFT_ERROR_MEMORY or give the right answer, and leak nothing. This replaces malloc() for the
 * whole process, so the libraries that Weft uses are starved too. Only every STEP-th allocation is tried. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <weft/arrow.h>
#include <weft/weft.h>

static long allocations, failing, live_blocks;

static bool is_refused(void) {
    if (++allocations != failing) return false;
    errno = ENOMEM;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
#ifndef WEFT_SANITIZE
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size), *__libc_realloc(void *block, size_t size);
void __libc_free(void *block);

#pragma GCC visibility push(default)
void *malloc(size_t size) { return is_refused() ? NULL : (live_blocks++, __libc_malloc(size)); }
void *calloc(size_t count, size_t size) { return is_refused() ? NULL : (live_blocks++, __libc_calloc(count, size)); }
void *realloc(void *block, size_t size) {
    return is_refused() ? NULL : (live_blocks += !block - (block && !size), __libc_realloc(block, size));
}
void free(void *block) { live_blocks -= block != NULL, __libc_free(block); }
#pragma GCC visibility pop
#endif

void *__real_mmap(void *at, size_t size, int rights, int flags, int file, off_t offset);
void *__real_mremap(void *old, size_t old_size, size_t size, int flags, void *at);

void *__wrap_mmap(void *at, size_t size, int rights, int flags, int file, off_t offset) {
    return is_refused() ? MAP_FAILED : __real_mmap(at, size, rights, flags, file, offset);
}

void *__wrap_mremap(void *old, size_t old_size, size_t size, int flags, void *at) {
    return is_refused() ? MAP_FAILED : __real_mremap(old, old_size, size, flags, at);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

static bool row_hash(void *context, size_t count, const char *const *names, const weft_value *values) {
    uint64_t *hash = context;
    for (size_t i = 0; i < count; i++) {
        *hash = *hash * 31 + (uint64_t)values[i].integer + values[i].type + strlen(names[i]);
        for (size_t k = 0; k < values[i].text_size; k++) *hash = *hash * 31 + (uint8_t)values[i].text[k];
    }
    return true;
}

typedef struct {
    weft_status status;
    uint64_t hash;
    char message[300];
} Outcome;

static weft_status results_try(weft_trace *trace) {
    weft_result *tables = NULL, *rows = NULL;
    struct ArrowSchema schema;
    struct ArrowArray array;
    weft_status status = weft_run(trace, "gc", NULL, 0, &tables);
    if (!status) status = weft_select(trace, "select name, parent_id from slice", &rows);
    if (!status) status = weft_rows_to_arrow(weft_result_table(rows, 0), WEFT_TEXT_DICTIONARY, &schema, &array);
    if (!status) schema.release(&schema), array.release(&array);
    weft_result_free(tables), weft_result_free(rows);
    return status;
}

static Outcome run(char **words, long failing_allocation) {
    Outcome outcome = {0};
    const weft_column *column;
    allocations = 0, failing = failing_allocation;
    weft_trace *trace = weft_trace_new();
    weft_set_option(trace, "jobs", "1");
    weft_add_path(trace, words[1]);
    if (!(outcome.status = weft_load(trace)) && !(outcome.status = weft_column_open(trace, "slice", "ts", &column)) &&
        !(outcome.status = weft_query(trace, words[2], row_hash, &outcome.hash)) &&
        !(outcome.status = results_try(trace)))
        outcome.status = weft_export(trace, words[3], "/dev/null");
    failing = 0;
    snprintf(outcome.message, sizeof outcome.message, "%s", weft_message(trace));
    weft_trace_free(trace);
    return outcome;
}

int main(int count, char **words) {
    if (count < 5) return 2;
    run(words, 0); /* so that what other libraries keep for good is there */
    Outcome right = run(words, 0);
    long total = allocations, step = strtol(words[4], NULL, 10), refusals = 0, faults = 0;
    for (long number = 1; number <= total && right.status == WEFT_OK; number += step) {
        long before = live_blocks;
        Outcome starved = run(words, number);
        long leaked = live_blocks - before;
        refusals += starved.status == WEFT_ERROR_MEMORY;
        if (leaked > 0 || (starved.status != WEFT_ERROR_MEMORY && (starved.status || starved.hash != right.hash)))
            faults++, fprintf(stderr, "allocation %ld: status %d, %ld leaked: %s\n", number, starved.status, leaked,
                              starved.message);
    }
    printf("%ld %ld %s\n", total, refusals, right.message);
    return faults > 0 || right.status != WEFT_OK;
}
