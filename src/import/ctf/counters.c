/* perf counters as contexts. Each is a running total, of a thread or of a core; between two events of a core only one
 * thread has run there, so either way a difference is that thread's own. */
#include "import/ctf/reader.h"

#include "model/readings.h"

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
    if (total->last_value > total->start_value && total->last_ts >= total->start_ts)
        readings_add(reader->trace, reader->pass->source,
                     (CounterStep){total->start_ts, total->last_ts - total->start_ts, total->name,
                                   (double)(total->last_value - total->start_value), COUNTED_THREAD, total->cpu,
                                   total->utid});
    total->start_ts = total->last_ts;
    total->start_value = total->last_value;
}

void counters_take(Reader *reader, const Stream *stream, const Event *event) {
    for (size_t i = 0; i < stream->class->counters.count; i++) {
        CounterContext counter = stream->class->counters.at[i];
        if (counter.of_thread && event->utid == NONE) continue;
        uint64_t value = stream->slots[counter.slot];
        uint32_t *index = map_at(&reader->total_indexes, counter.name,
                                 pair_key(counter.of_thread, counter.of_thread ? event->utid : event->cpu));
        if (*index == NONE) {
            *index = (uint32_t)reader->totals.count;
            *VEC_ADD(reader->arena, &reader->totals) =
                (Total){event->ts, event->ts, value, value, event->utid, event->cpu, counter.name};
        }
        Total *total = &reader->totals.at[*index];
        if (total->utid != event->utid || total->cpu != event->cpu || value < total->last_value ||
            total->last_ts - total->start_ts >= LEAST_ROW_NS)
            total_flush(reader, total);
        *total = (Total){total->start_ts, event->ts,   MIN(total->start_value, value), value, event->utid,
                         event->cpu,      counter.name};
    }
}

void counters_finish(Reader *reader) {
    for (size_t i = 0; i < reader->totals.count; i++) total_flush(reader, &reader->totals.at[i]);
}
