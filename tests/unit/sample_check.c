/* What every sample file goes through: `sample_check FILE [unmarked]`, where the last says that the
 * format has nothing to mark its end, so that a cut may go unnoticed. The file's name never reaches the readers. */
#include <stdio.h>

#include "base/unpack.h"
#include "support/check.h"
#include "support/exercise.h"
#include "support/lies.h"

/* Large samples get fewer cuts, so that each takes about as long. */
enum { BUDGET_BYTES = 12 << 20, MOST_CUTS = 60, LEAST_CUTS = 2 };

static Bytes sample;
static Outcome whole;
static bool is_unmarked;

static size_t cut_count(void) { return MIN(MAX(BUDGET_BYTES / sample.size, LEAST_CUTS), MOST_CUTS); }

/* The DWARF of this machine's libraries can take longer to open than a sample takes to read. */
static bool skips_debug_info(size_t round) { return round % 4 != 0; }

static void it_is_known_by_its_content(void **state) {
    (void)state;
    whole = exercise_run(&(Exercise){.read.jobs = 1, .exports = true}, sample);
    assert_int_equal(whole.status, STATUS_OK);
}

static void tiny_chunks_on_many_threads_give_the_same(void **state) {
    (void)state;
    assert_int_equal(exercise_run(&(Exercise){.read = {.jobs = 5, .unit_bytes = 1}}, sample).digest, whole.digest);
}

static void a_pass_for_each_table_gives_the_same(void **state) {
    (void)state;
    assert_int_equal(exercise_run(&(Exercise){.part_by_part = true}, sample).digest, whole.digest);
}

static void a_saved_model_gives_the_same_and_its_lies_are_survived(void **state) {
    Text saved = {*state};
    exercise_run(&(Exercise){.brief = true, .saved = &saved}, sample);
    assert_int_equal(exercise_run(&(Exercise){.part_by_part = true}, text_bytes(&saved)).data_digest,
                     whole.data_digest);
    uint64_t seed = sample.size;
    uint8_t *copy = ARENA_ARRAY(*state, uint8_t, saved.size);
    for (size_t i = 0; i < cut_count() / 4; i++) {
        saved_drop_checksums(memcpy(copy, saved.at, saved.size), saved.size);
        saved_tell_lie(copy, saved.size, &seed);
        Status status = exercise_run(&(Exercise){.brief = true, .twice = i % 4 == 0}, (Bytes){copy, saved.size}).status;
        assert_true(status == STATUS_OK || status == STATUS_INPUT);
    }
}

static void a_cut_keeps_what_came_before_it_and_is_told(void **state) {
    (void)state;
    uint64_t seed = sample.size;
    int64_t events = 0;
    for (size_t i = 0, step = sample.size / cut_count(); i < cut_count() && step > 0; i++) {
        Outcome cut = exercise_run(&(Exercise){.read.skips_debug_info = skips_debug_info(i), .brief = true},
                                   (Bytes){sample.at, i * step + random_below(&seed, step)});
        if (cut.status != STATUS_OK) {
            assert_int_equal(cut.status, STATUS_INPUT);
            assert_int_equal(events, 0);
            continue;
        }
        assert_in_range(cut.events, events, whole.events);
        assert_true(is_unmarked || cut.losses > 0 || cut.events == whole.events);
        events = cut.events;
    }
}

static void damage_is_survived(void **state) {
    uint64_t seed = sample.size;
    uint8_t *copy = ARENA_ARRAY(*state, uint8_t, sample.size);
    for (size_t i = 0; i < cut_count() / 2; i++) {
        memcpy(copy, sample.at, sample.size);
        for (size_t k = 0; k < 3 + sample.size / 4000; k++)
            copy[random_below(&seed, sample.size)] = (uint8_t)random_below(&seed, 256);
        Status status = exercise_run(&(Exercise){.read.skips_debug_info = skips_debug_info(i), .brief = true},
                                     (Bytes){copy, sample.size})
                            .status;
        assert_true(status == STATUS_OK || status == STATUS_INPUT);
    }
}

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {TEST(it_is_known_by_its_content),
                                       TEST(tiny_chunks_on_many_threads_give_the_same),

#ifndef WEFT_SANITIZE_THREADS /* these are slow, and no more parallel than the one before */
                                       TEST(a_pass_for_each_table_gives_the_same),
                                       TEST(a_saved_model_gives_the_same_and_its_lies_are_survived),
                                       TEST(a_cut_keeps_what_came_before_it_and_is_told),
                                       TEST(damage_is_survived)
#endif
    };
    Arena *arena = arena_new(NULL);
    BlobVec opened = {0}, files = {0};
    Error error = {.message = "usage: sample_check FILE"};
    if (count < 2 || blob_open(arena, words[1], &(Progress){0}, &opened, &error) != STATUS_OK ||
        unpack(arena, opened.at[0], (UnpackOptions){&(Progress){0}}, &files, &error) != STATUS_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    int failed = 0;
    is_unmarked = count > 2;
    if (text_ends_with(words[1], ".tar")) files = opened; /* a trace that is a folder */
    for (size_t i = 0; i < files.count; i++) {
        sample = files.at[i].bytes;
        if (files.count == 1 || format_probe(sample)) failed += cmocka_run_group_tests(tests, NULL, NULL);
    }
    arena_free(arena);
    return failed > 0;
}
