/* Gives each event that is a tracepoint its format, which perf copies from tracefs. */
#include "decode/linux/tracing_data.h"
#include "import/perf/reader.h"

static void format_take(Reader *reader, const FormatText *format, unsigned long_size) {
    Arena *arena = reader->pass->arena;
    int64_t id = tracepoint_format_id(format->text);
    const Tracepoint *tracepoint = NULL;
    VEC_EACH(Attributes, event, reader->events) {
        if (event->type != TYPE_TRACEPOINT || (int64_t)event->config != id) continue;
        if (!tracepoint) tracepoint = tracepoint_new(arena, format->text, long_size);
        if (tracepoint->format.name.size == 0) return;
        event->tracepoint = tracepoint;
        reader->has_switch_events |= tracepoint->meaning == MEANS_SWITCH;
        if (!event->name)
            event->name = trace_intern(reader->trace, text_format(arena, "%s:%s", arena_copy(arena, format->system),
                                                                  arena_copy(arena, tracepoint->format.name)));
    }
}

void tracepoints_describe(Reader *reader) {
    Arena *arena = reader->pass->arena;
    Cursor in = cursor_of(reader->tracing_data);
    TracingData data = {0};
    tracing_take_start(&data, &in);
    tracing_take_page_format(&data, &in);
    tracing_take_ftrace_formats(arena, &data, &in);
    tracing_take_event_formats(arena, &data, &in);
    VEC_EACH(const FormatText, format, data.formats) format_take(reader, format, data.long_size);
    reader->tracepoints = (TracepointReader){reader->kernel, .knows_tasks = true, .printed.arena = arena};
}
