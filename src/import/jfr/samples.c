/* Samples. The JDK samples up to five threads that run Java code each period, and one that is in native code. */
#include "model/samples.h"

#include "import/jfr/reader.h"

/* async-profiler's, where it is given none. */
enum { USUAL_CPU_PERIOD_NS = 10 * NS_PER_MS, USUAL_WALL_PERIOD_NS = 50 * NS_PER_MS };

static void sample_take(JfrReader *reader, const JfrEvent *event, Str kind, int64_t weight, int64_t dur) {
    samples_add(reader->trace, (Sample){event->ts, weight, event->utid, event->stack, kind, NULL_U16, .dur = dur});
}

/* async-profiler 4 writes one sample for several that found a thread asleep in the same place. */
static void wall_sample_take(JfrReader *reader, const JfrEvent *event) {
    const JfrSettings *settings = &reader->settings;
    int64_t count = MIN(MAX(slot_int(event, SLOT_AMOUNT), 1), INT32_MAX / 1024),
            period_ns = settings->wall_period_ns                                   ? settings->wall_period_ns
                        : settings->sample_period_ns && !settings->has_cpu_samples ? settings->sample_period_ns
                                                                                   : USUAL_WALL_PERIOD_NS;
    bool runs = strcmp(trace_text(reader->trace, jfr_slot_text(reader, event, SLOT_TEXT)), "STATE_SLEEPING") != 0;
    sample_take(reader, event, runs ? reader->managed : reader->external, count, count * period_ns);
}

/* Before version 4, async-profiler wrote its samples of wall time as this event too. Only the state tells them apart.
 */
static void execution_sample_take(JfrReader *reader, const JfrEvent *event) {
    const JfrSettings *settings = &reader->settings;
    if (UNLIKELY(settings->has_wall_samples) &&
        strcmp(trace_text(reader->trace, jfr_slot_text(reader, event, SLOT_TEXT)), "STATE_DEFAULT") != 0)
        wall_sample_take(reader, event);
    else if (UNLIKELY(settings->sample_kind))
        sample_take(reader, event, settings->sample_kind, MAX(settings->sample_period_ns, 1), 0);
    else
        sample_take(reader, event, reader->cpu, 1,
                    settings->has_usual_interval ? USUAL_CPU_PERIOD_NS : settings->sample_period_ns);
}

static void native_sample_take(JfrReader *reader, const JfrEvent *event) {
    reader->has_native_samples = true;
    sample_take(reader, event, reader->external, 1, reader->settings.native_period_ns);
}

static void cpu_time_sample_take(JfrReader *reader, const JfrEvent *event) {
    int64_t period_ns = jfr_duration_ns(slot_int(event, SLOT_AMOUNT), reader->chunk->hz);
    sample_take(reader, event, reader->cpu_clock, MIN(MAX(period_ns, 1), 3600LL * NS_PER_SECOND), 0);
}

/* Threads in native code take turns, so a sample stands for as many periods as the last round had threads. */
void jfr_samples_finish(JfrReader *reader) {
    SampleTable *samples = &reader->trace->sample;
    Arena *arena = reader->pass->arena;
    IndexVec rows = {0};
    for (uint32_t row = reader->first_rows[TABLE_SAMPLE]; reader->has_native_samples && row < samples->table.count;
         row++)
        if (samples->kind[row] == reader->external && samples->utid[row] != NONE &&
            samples->sampled_dur[row] != NULL_INT)
            *VEC_ADD(arena, &rows) = row;
    sort_indexes(arena, samples->ts, rows.at, rows.count);
    uint32_t *rounds = ARENA_ARRAY(arena, uint32_t, rows.count ? reader->trace->thread.table.count : 0), round = 1;
    for (size_t first = 0, end = 0; first < rows.count; first = end, round++) {
        for (; end < rows.count && rounds[samples->utid[rows.at[end]]] != round; end++) {
            if (end > first &&
                samples->ts[rows.at[end]] - samples->ts[rows.at[end - 1]] > 2 * samples->sampled_dur[rows.at[end]])
                break;
            rounds[samples->utid[rows.at[end]]] = round;
        }
        for (size_t i = first; i < end; i++)
            samples->sampled_dur[rows.at[i]] *= (int64_t)MIN(end - first, (size_t)UINT16_MAX);
    }
}

const JfrHandler jfr_sample_handlers[] = {
    {"jdk.ExecutionSample", PART(SAMPLES), execution_sample_take, {[SLOT_TEXT] = "state"}},
    {"jdk.NativeMethodSample", PART(SAMPLES), native_sample_take},
    {"jdk.CPUTimeSample", PART(SAMPLES), cpu_time_sample_take, {[SLOT_AMOUNT] = "samplingPeriod"}},
    {"profiler.WallClockSample", PART(SAMPLES), wall_sample_take, {[SLOT_AMOUNT] = "samples", [SLOT_TEXT] = "state"}},
    {0}};
