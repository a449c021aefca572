/* perf counters as contexts. Each is a running total, of a thread or of a core; between two events of a core only one
 * thread has run there, so either way a difference is that thread's own. Each channel has totals of its own for the
 * same work, so only the one that saw most counts. */
#include "import/ctf/reader.h"

enum { LEAST_ROW_NS = NS_PER_MS };

void counters_describe(Reader *reader, Class *class) {
    for (BitScope scope = SCOPE_STREAM_CONTEXT; scope <= SCOPE_EVENT_CONTEXT; scope++) {
        EACH_CHILD(field, flat_scope(&class->flat, scope)) {
            const char *name = trace_text(reader->trace, field->name);
            if (!text_starts_with(name, "perf_") || field->kind > BITS_INT || !flat_slot(&class->flat, field)) continue;
            bool of_thread = text_starts_with(name, "perf_thread_"), of_core = text_starts_with(name, "perf_cpu_");
            char *own = arena_copy(reader->arena, bytes_of(name + strlen(of_thread ? "perf_thread_"
                                                                         : of_core ? "perf_cpu_"
                                                                                   : "perf_")));
            for (char *at = own; (at = strchr(at, '_'));) *at = '-';
            *VEC_ADD(reader->arena, &class->counters) =
                (CounterContext){field->slot, of_thread, trace_intern(reader->trace, own)};
        }
    }
}

static void total_flush(Reader *reader, Total *total) {
    if (total->last_value > total->start_value && total->last_ts >= total->start_ts) {
        double value = (double)(total->last_value - total->start_value);
        *VEC_ADD(reader->arena, &reader->steps) =
            (TotalStep){{total->start_ts, total->last_ts - total->start_ts, total->name, value, COUNTED_THREAD,
                         total->cpu, total->utid},
                        (uint32_t)(total - reader->totals.at)};
        total->sum += value;
    }
    total->start_ts = total->last_ts;
    total->start_value = total->last_value;
}

void counters_take(Reader *reader, const Stream *stream, const Event *event) {
    for (size_t i = 0; i < stream->class->counters.count; i++) {
        CounterContext counter = stream->class->counters.at[i];
        if (counter.of_thread && event->utid == NONE) continue;
        uint64_t value = stream->slots[counter.slot];
        uint64_t owner = pair_key(counter.of_thread, counter.of_thread ? event->utid : event->cpu);
        uint32_t *index = map_at(&reader->total_indexes, counter.name, owner | (uint64_t)stream->kind->number << 33);
        if (*index == NONE) {
            *index = (uint32_t)reader->totals.count;
            *VEC_ADD(reader->arena, &reader->totals) =
                (Total){event->ts, event->ts, value, value, event->utid, event->cpu, counter.name, owner};
        }
        Total *total = &reader->totals.at[*index];
        if (total->utid != event->utid || total->cpu != event->cpu || value < total->last_value ||
            total->last_ts - total->start_ts >= LEAST_ROW_NS)
            total_flush(reader, total);
        *total = (Total){total->start_ts, event->ts,   MIN(total->start_value, value),
                         value,           event->utid, event->cpu,
                         counter.name,    owner,       total->sum};
    }
}

void counters_finish(Reader *reader) {
    Total *totals = reader->totals.at;
    Map greatest = {reader->arena};
    for (uint32_t i = 0; i < reader->totals.count; i++) {
        total_flush(reader, &totals[i]);
        uint32_t *best = map_at(&greatest, totals[i].name, totals[i].owner);
        if (*best == NONE || totals[i].sum > totals[*best].sum) *best = i;
    }
    for (size_t i = 0; i < reader->steps.count; i++) {
        const TotalStep *step = &reader->steps.at[i];
        if (map_get(&greatest, totals[step->total].name, totals[step->total].owner) == step->total)
            readings_add(reader->trace, reader->pass->source, step->step);
    }
}
