#include "decode/chrome/exported_samples.h"

#include "decode/encoding/json.h"
#include "model/clock.h"
#include "model/samples.h"

typedef struct {
    Str name;
    int64_t weight;
    bool is_time, lasts_to_next;
} Kind;

struct ExportedSamples {
    Pass *pass;
    uint32_t utid;
    Str no_stack;
    VEC(Kind) kinds;
    Json runs;
    SampleRun run;          /* the next; it has no rows after the last */
    int64_t edge_ts, edges; /* the last time at which frames began or ended, and how many did */
};

static bool run_is_valid(const ExportedSamples *samples, const SampleRun *run) {
    return run->ts >= 0 && run->dur >= 0 && run->dur <= TS_LIMIT && run->rows >= 1 && run->rows <= MOST_RUN_ROWS &&
           run->kind >= 0 && run->kind < (int64_t)samples->kinds.count && run->count >= 0 && run->count <= TS_LIMIT;
}

/* Each run is placed by the one before it, so none can be read after a damaged one. */
static void run_read(ExportedSamples *samples) {
    int64_t end_ts = clock_shift(samples->run.dur, samples->run.ts);
    samples->run.rows = 0;
    if (!json_next_element(&samples->runs)) return;
    SampleRun run = {NULL_INT, NULL_INT, 1, 0, NULL_INT, 1, 0};
    int64_t *members[] = {&run.ts, &run.dur, &run.rows, &run.kind, &run.weight, &run.count, &run.edges};
    size_t count = 0;
    JSON_EACH_ELEMENT(number, json_take(&samples->runs)) {
        if (count < COUNT_OF(members)) *members[count++] = json_to_scaled(number, 0);
    }
    if (!run_is_valid(samples, &run) ||
        (run.weight == NULL_INT && __builtin_mul_overflow(samples->kinds.at[run.kind].weight, run.rows, &run.weight))) {
        health_note(samples->pass->trace, samples->pass->source, HEALTH_BAD_DRAWING, 1, NULL);
        return;
    }
    run.ts = clock_shift(MIN(run.ts, TS_LIMIT), end_ts);
    run.dur = MIN(run.dur, TS_LIMIT - run.ts);
    samples->run = run;
}

ExportedSamples *exported_samples_new(Pass *pass, uint32_t utid, Bytes mark) {
    ExportedSamples *samples = ARENA_NEW(pass->arena, ExportedSamples);
    *samples = (ExportedSamples){pass, utid, trace_intern(pass->trace, EXPORTED_NO_STACK),
                                 .runs = json_of(json_member(mark, "runs")), .edge_ts = NULL_INT};
    if (!json_enter(&samples->runs, '[')) return NULL;
    Text scratch = {pass->arena};
    JSON_EACH_ELEMENT(kind, json_member(mark, "kinds")) {
        Str name = json_intern(&pass->trace->strings, &scratch, json_member(kind, "name"));
        if (!name) return NULL;
        *VEC_ADD(pass->arena, &samples->kinds) = (Kind){name, int_or(json_to_scaled(json_member(kind, "weight"), 0), 1),
                                                        bytes_are(json_member(kind, "is_time"), "true"),
                                                        bytes_are(json_member(kind, "lasts_to_next"), "true")};
    }
    return samples;
}

/* The sum of the first `nth` even shares. */
static int64_t shares_of(int64_t whole, int64_t shares, int64_t nth) {
    return whole / shares * nth + whole % shares * nth / shares;
}

static void run_add(const ExportedSamples *samples, uint32_t stack) {
    Trace *trace = samples->pass->trace;
    const SampleRun *run = &samples->run;
    const Kind *kind = &samples->kinds.at[run->kind];
    if (trace->stack.function[stack] == samples->no_stack && trace->stack.parent_id[stack] == NONE) stack = NONE;
    for (int64_t i = 0; i < run->rows; i++) {
        int64_t start_ns = shares_of(run->dur, run->rows, i), end_ns = shares_of(run->dur, run->rows, i + 1),
                weight = shares_of(run->weight, run->rows, i + 1) - shares_of(run->weight, run->rows, i);
        samples_add(trace, (Sample){run->ts + start_ns, MAX(weight, 0), samples->utid, stack, kind->name, NULL_U16,
                                    kind->lasts_to_next, kind->is_time ? end_ns - start_ns : 0, run->count});
    }
}

void exported_samples_advance(ExportedSamples *samples, uint32_t stack, int64_t ts) {
    Pass *pass = samples->pass;
    if (!(pass->parts & PART(SAMPLES))) return;
    if (samples->edge_ts == NULL_INT) {
        samples->run.ts = pass->trace->source.clock_offset[pass->source];
        run_read(samples);
    }
    int64_t edges = ts == samples->edge_ts ? samples->edges : 0;
    for (const SampleRun *run = &samples->run;
         run->rows > 0 && (run->ts < ts || (run->ts == ts && run->dur == 0 && run->edges <= edges));
         run_read(samples)) {
        if (stack != NONE)
            run_add(samples, stack);
        else
            health_note(pass->trace, pass->source, HEALTH_BAD_DRAWING, 1, NULL);
    }
    samples->edge_ts = ts;
    samples->edges = edges + 1;
}
