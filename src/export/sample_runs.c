#include "export/sample_runs.h"

#include <inttypes.h>

#include "decode/chrome/exported_samples.h"

typedef struct {
    Arena *arena;
    const SampleTable *samples;
    const StackTable *stacks;
    Text *text;
    IndexVec kind_rows; /* the first sample of each kind */
    Map kinds;          /* indexes into those */
    SampleRun run;      /* that is not written yet, if it has rows */
    uint32_t stack;     /* of that run */
    int64_t end_ts;     /* of the run before it */
    bool has_runs;
    int64_t edge_ts, edges; /* the last time at which frames began or ended, and how many did */
} Writer;

static void edge_count(Writer *writer, int64_t ts) {
    writer->edges = ts == writer->edge_ts ? writer->edges + 1 : 1;
    writer->edge_ts = ts;
}

static void frame_open(void *self, const Piece *piece) { edge_count(self, piece->ts); }
static void frame_close(void *self, const Piece *piece) { edge_count(self, piece->end_ts); }

static void run_write(Writer *writer) {
    const SampleRun *run = &writer->run;
    if (run->rows == 0) return;
    int64_t numbers[] = {run->ts - writer->end_ts, run->dur, run->rows, run->kind, run->weight, run->count, run->edges};
    bool has_usual_weight = run->weight % run->rows == 0 &&
                            run->weight / run->rows == writer->samples->weight[writer->kind_rows.at[run->kind]];
    size_t count = run->dur == 0       ? 7
                   : run->count != 1   ? 6
                   : !has_usual_weight ? 5
                   : run->kind         ? 4
                   : run->rows > 1     ? 3
                                       : 2;
    if (writer->has_runs) text_add_char(writer->text, ',');
    for (size_t i = 0; i < count; i++) {
        text_add_char(writer->text, i ? ',' : '[');
        text_add_int(writer->text, numbers[i]);
    }
    text_add_char(writer->text, ']');
    writer->has_runs = true;
    writer->end_ts = run->ts + run->dur;
}

static uint32_t kind_of(Writer *writer, uint32_t row) {
    const SampleTable *samples = writer->samples;
    uint32_t *kind = map_at(&writer->kinds, samples->kind[row],
                            pair_key(samples->lasts_to_next[row], samples->sampled_dur[row] != NULL_INT));
    if (*kind == NONE) {
        *kind = (uint32_t)writer->kind_rows.count;
        *VEC_ADD(writer->arena, &writer->kind_rows) = row;
    }
    return *kind;
}

static void sample_take(void *self, uint32_t row, Span drawn) {
    Writer *writer = self;
    const SampleTable *samples = writer->samples;
    SampleRun *run = &writer->run, next = {drawn.start_ts,
                                           span_dur(drawn),
                                           1,
                                           kind_of(writer, row),
                                           samples->weight[row],
                                           int_or(samples->sample_count[row], 0),
                                           drawn.start_ts == writer->edge_ts ? writer->edges : 0};
    int64_t weight;
    uint32_t stack = stack_merged(writer->stacks, samples->stack_id[row]);
    if (run->rows > 0 && run->rows < MOST_RUN_ROWS && stack == writer->stack && next.kind == run->kind &&
        next.count == run->count && next.ts == run->ts + run->dur &&
        !__builtin_add_overflow(run->weight, next.weight, &weight)) {
        run->dur += next.dur;
        run->weight = weight;
        run->rows++;
        return;
    }
    run_write(writer);
    *run = next;
    writer->stack = stack;
}

void sample_runs_add(Text *text, Walker *walker, const Lane *lane, int64_t origin_ts) {
    const Trace *trace = walker->export->trace;
    const SampleTable *samples = &trace->sample;
    Arena *scratch = arena_new(walker->export->context.arena);
    Writer writer = {
        scratch, samples, &trace->stack, text, .kinds.arena = scratch, .end_ts = origin_ts, .edge_ts = NULL_INT};
    text_add(text, ",\"runs\":[");
    lane_walk(walker, lane, (LaneVisitor){&writer, frame_open, frame_close, sample_take});
    run_write(&writer);
    text_add(text, "],\"kinds\":[");
    for (size_t i = 0; i < writer.kind_rows.count; i++) {
        uint32_t row = writer.kind_rows.at[i];
        text_add(text, i ? ",{\"name\":" : "{\"name\":");
        text_add_json(text, strings_bytes(&trace->strings, samples->kind[row]));
        text_addf(text, ",\"weight\":%" PRId64 "%s%s}", samples->weight[row],
                  samples->sampled_dur[row] != NULL_INT ? ",\"is_time\":true" : "",
                  samples->lasts_to_next[row] ? ",\"lasts_to_next\":true" : "");
    }
    text_add_char(text, ']');
    arena_free(scratch);
}
