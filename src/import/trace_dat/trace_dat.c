/* A pass over trace.dat: its clock and machine, and the records of all its buffers, merged by time. */
#include "import/trace_dat/trace_dat.h"

#include "base/heap.h"
#include "base/number.h"
#include "decode/linux/ftrace_text.h"
#include "import/trace_dat/reader.h"
#include "model/clock.h"

/* `Linux host 6.1.0 x86_64` */
static void machine_describe(Reader *reader) {
    Trace *trace = reader->pass->trace;
    uint32_t source = reader->pass->source;
    Bytes version = reader->dat.data.version;
    VEC_EACH(const TextOption, option, reader->dat.options) {
        Bytes text = option->text, machine = word_take_last(&text);
        if (option->id == OPTION_FIRST_VERSION) version = option->text;
        if (option->id != OPTION_UNAME || machine.size == 0) continue;
        source_set_arch(trace, source, strings_add(&trace->strings, machine));
        trace->source.description[source] = strings_add(&trace->strings, option->text);
    }
    trace->source.os[source] = trace_intern(trace, "Linux");
    trace->source.format_version[source] = parse_scaled(version, 0);
    trace->source.pointer_size[source] = reader->dat.long_size;
    if (reader->dat.core_count > 0) trace->source.cpu_count[source] = reader->dat.core_count;
}

/* In decimal or hexadecimal, and in either with a sign or as the bits of a negative number. */
static int64_t offset_parse(Bytes text, int64_t unit_ns) {
    text = bytes_trim(text);
    int64_t sign = bytes_skip(&text, "-") ? -1 : 1;
    uint64_t value = (uint64_t)int_or(parse_scaled(text, 0), 0);
    if (bytes_start_with(text, bytes_of("0x")) && !parse_hex(text, &value)) return 0;
    return sign * MIN(MAX((int64_t)value, -TS_LIMIT / unit_ns), TS_LIMIT / unit_ns) * unit_ns;
}

/* Returns what to add to the times of records. `--date` gives the microseconds from the clock to the wall's. */
static int64_t clock_set(Reader *reader) {
    Pass *pass = reader->pass;
    const DatFile *dat = &reader->dat;
    int64_t offset_ns = 0, wall_ns = NULL_INT;
    VEC_EACH(const TextOption, option, dat->options) {
        if (option->id == OPTION_DATE) wall_ns = 0;
        if (option->id == OPTION_DATE || option->id == OPTION_OFFSET)
            offset_ns = clock_shift(offset_ns, offset_parse(option->text, option->id == OPTION_DATE ? NS_PER_US : 1));
    }
    const char *kind = wall_ns != NULL_INT ? "wall" : bytes_are(dat->clock, "mono") ? "monotonic" : "kernel";
    if (dat->buffers.at->is_text) {
        const char *printed = ftrace_text_clock(dat->buffers.at->bytes);
        return clock_start_unbounded(pass->trace, pass->source, printed ? printed : kind);
    }
    if (!dat->tick_factor && (bytes_are(dat->clock, "counter") || bytes_are(dat->clock, "uptime") ||
                              bytes_are(dat->clock, "x86-tsc") || bytes_are(dat->clock, "ppc-tb"))) {
        kind = arena_copy(pass->arena, dat->clock);
        pass_note(pass, HEALTH_UNKNOWN_CLOCK_RATE, 1, kind);
    }
    return clock_shift(offset_ns, clock_start(pass->trace, pass->source, kind, NS_PER_SECOND, 0, wall_ns).offset_ns);
}

static uint32_t instance_context(Reader *reader, Bytes instance) {
    if (instance.size == 0 || !pass_wants_contexts(reader->pass)) return NONE;
    Text labels = {reader->pass->arena};
    text_add(&labels, "{\"instance\":");
    text_add_json(&labels, dat_name(instance));
    text_add_char(&labels, '}');
    return events_add_context(reader->pass->trace, NULL, NULL, trace_intern(reader->pass->trace, text_string(&labels)));
}

/* trace-cmd writes one core after another, so a file that is cut short lacks some cores from its very start. */
static void streams_open(Reader *reader, int64_t offset_ns) {
    Pass *pass = reader->pass;
    int64_t cut_count = 0;
    VEC_EACH(const Buffer, buffer, reader->dat.buffers) {
        if (buffer->is_text) {
            ftrace_text_read(reader->kernel, &reader->events, buffer->bytes, offset_ns);
            continue;
        }
        reader->has_instances |= buffer->instance.size > 0;
        VEC_AT(pass->arena, &reader->kernel->cores, buffer->cpu)->is_cut |= buffer->is_cut;
        cut_count += buffer->is_cut;
        *VEC_ADD(pass->arena, &reader->streams) = (Stream){page_walk(&reader->dat, buffer, buffer->bytes),
                                                           buffer->cpu,
                                                           instance_context(reader, buffer->instance),
                                                           0,
                                                           NULL_INT,
                                                           .released = buffer->bytes.at};
    }
    if (reader->streams.count > 1) pass_note(pass, HEALTH_CORES_CUT, cut_count, NULL);
}

/* The loss lasts from the stream's last record, or else from the start of the trace. */
static void loss_note(Reader *reader, Stream *stream, int64_t ts) {
    int64_t from_ts = int_or(stream->last_ts, reader->kernel->seen.start_ts);
    if (from_ts < ts || stream->last_ts != NULL_INT)
        pass_note_loss(reader->pass, NONE, MIN(from_ts, ts), ts, stream->walk.lost);
    else
        pass_note(reader->pass, HEALTH_LOST_BEFORE_START, stream->walk.lost, NULL);
    stream->walk.lost = 0;
    stream->last_event = 0;
}

/* A page counts the events that were overwritten before it only if it has room to, and never those that a full buffer
 * turned away. */
static void uncounted_losses_note(Reader *reader) {
    Pass *pass = reader->pass;
    CoreStats stats = dat_core_stats(&reader->dat);
    int64_t during = health_count(pass->trace, pass->source, HEALTH_EVENTS_LOST),
            before = health_count(pass->trace, pass->source, HEALTH_LOST_BEFORE_START);
    pass_note(pass, during > 0 ? HEALTH_EVENTS_LOST : HEALTH_LOST_BEFORE_START,
              MAX(stats.overwritten - during - before, 0), NULL);
    pass_note(pass, HEALTH_EVENTS_LOST, stats.dropped, NULL);
}

static bool stream_advance(Reader *reader, HeapItem *item, int64_t offset_ns) {
    PageWalk *walk = &reader->streams.at[item->tag].walk;
    if (!page_walk_next(walk)) return false;
    item->key = clock_shift(ticks_to_ns(&reader->dat, walk->ticks), offset_ns);
    return true;
}

static void streams_merge(Reader *reader, int64_t offset_ns) {
    enum { RELEASE_BYTES = 1 << 20 };
    Pass *pass = reader->pass;
    HeapItem *heap = ARENA_ARRAY(pass->arena, HeapItem, reader->streams.count);
    size_t count = 0;
    uint64_t read_bytes = 0;
    for (uint32_t i = 0; i < reader->streams.count; i++) {
        heap[count] = (HeapItem){0, i, i};
        count += stream_advance(reader, &heap[count], offset_ns);
    }
    heap_order(heap, count);
    while (count > 0) {
        HeapItem lead = heap[0];
        Stream *stream = &reader->streams.at[lead.tag];
        if (UNLIKELY(stream->walk.lost > 0)) loss_note(reader, stream, lead.key);
        record_take(reader, stream, lead.key);
        stream->last_ts = lead.key;
        if (UNLIKELY(stream->walk.page.at - stream->released >= RELEASE_BYTES)) {
            blob_release_bytes(pass->blob, stream->released, stream->walk.page.at);
            read_bytes += (uint64_t)(stream->walk.page.at - stream->released);
            stream->released = stream->walk.page.at;
            progress_report(&pass->options->progress, "reading", read_bytes, pass->blob->bytes.size);
        }
        if (!stream_advance(reader, &lead, offset_ns)) lead = heap[--count];
        heap_sink(heap, count, 0, lead);
    }
}

static void damage_note(Reader *reader) {
    Pass *pass = reader->pass;
    VEC_EACH(const Stream, stream, reader->streams) {
        if (stream->walk.damaged == 0) continue;
        pass_note_damage(pass, pass->source, stream->walk.first_damage - pass->blob->bytes.at);
        pass_note(pass, HEALTH_DAMAGED, stream->walk.damaged - 1, NULL);
    }
    pass_note(pass, HEALTH_DAMAGED, reader->dat.damaged, NULL);
    pass_note(pass, HEALTH_TRUNCATED, reader->dat.cut != NULL, reader->dat.cut);
}

static bool has_events(const DatFile *dat) {
    VEC_EACH(const Buffer, buffer, dat->buffers) {
        PageWalk walk = page_walk(dat, buffer, buffer->bytes);
        if (buffer->is_text ? ftrace_text_clock(buffer->bytes) != NULL : page_walk_next(&walk)) return true;
    }
    return false;
}

Status trace_dat_read(Pass *pass, Error *error) {
    Reader *reader = ARENA_NEW(pass->arena, Reader);
    reader->pass = pass;
    const char *problem = dat_open(&reader->dat, pass->arena, pass->blob);
    if (!problem && !has_events(&reader->dat)) problem = dat_emptiness(&reader->dat);
    if (problem) return error_set(error, STATUS_INPUT, "%s: %s", pass->blob->name, problem);
    reader->kernel = kernel_new(pass);
    machine_describe(reader);
    int64_t offset_ns = clock_set(reader);
    records_begin(reader);
    streams_open(reader, offset_ns);
    streams_merge(reader, offset_ns);
    uncounted_losses_note(reader);
    damage_note(reader);
    records_finish(reader);
    kernel_close(reader->kernel);
    return STATUS_OK;
}
