/* Compiles stream and event classes, and gives each event class its type and its meaning. */
#include <stdlib.h>

#include "import/ctf/reader.h"

enum { MOST_SMALL_ID = 1 << 16 };

/* An offset that puts every time out of range is dropped, which leaves the times relative. */
static void kind_set_clock(StreamKind *kind, const char *name) {
    const Metadata *metadata = &kind->source->metadata;
    ClockClass chosen =
        metadata->clocks.count && metadata->version == 1 ? metadata->clocks.at[0] : (ClockClass){.hz = NS_PER_SECOND};
    for (size_t i = 0; name && i < metadata->clocks.count; i++)
        if (strcmp(metadata->clocks.at[i].name, name) == 0) chosen = metadata->clocks.at[i];
    __int128 hz = chosen.hz, rest = (chosen.offset_ticks % hz + hz) % hz;
    __int128 origin_ns = (chosen.offset_seconds + (chosen.offset_ticks - rest) / hz) * NS_PER_SECOND;
    kind->clock = clock_of_rate(chosen.hz);
    kind->offset_ticks = (uint64_t)rest;
    kind->origin_ns = origin_ns > TS_LIMIT || origin_ns < -TS_LIMIT ? 0 : (int64_t)origin_ns;
}

static StreamKind *kind_compile(Reader *reader, Source *source, const StreamClass *declared) {
    StreamKind *kind = ARENA_NEW(reader->arena, StreamKind);
    *kind = (StreamKind){source, declared->id, flat_new(reader->arena, reader->trace, &source->metadata),
                         .declared.arena = reader->arena};
    const Type *scopes[] = {source->metadata.packet_header, declared->packet_context, declared->event_header,
                            declared->event_context};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) flat_add_scope(&kind->flat, scopes[i]);
    kind->header = short_header_of(&kind->flat);
    kind_set_clock(kind, declared->clock ? declared->clock : kind->flat.clock);
    return kind;
}

static FlatLayout class_flatten(Arena *arena, const StreamKind *kind, const EventClass *declared) {
    FlatLayout flat = kind->flat;
    flat.arena = arena;
    flat = flat_copy(&flat);
    flat_add_scope(&flat, declared->context);
    flat_add_scope(&flat, declared->payload);
    return flat;
}

/* Named types let a few bytes stand for many fields. */
static void fields_spend(int64_t *left, const FlatLayout *flat) {
    if ((*left -= (int64_t)flat->fields.count) < 0)
        guard_raise(STATUS_INPUT, text_format(flat->arena, "its events have over %d fields for each byte of it",
                                              LIMIT_FIELDS_A_BYTE));
}

void source_describe(Reader *reader, Source *source) {
    Metadata *metadata = &source->metadata;
    metadata->arena = reader->arena;
    metadata_parse(metadata, source->blob->members->bytes);
    int64_t fields_left = 4L * LIMIT_TYPE_FIELDS + LIMIT_FIELDS_A_BYTE * (int64_t)source->blob->members->bytes.size;
    Map by_id = {.arena = reader->arena};
    for (uint32_t i = 0; i < metadata->streams.count; i++) {
        StreamKind *kind = kind_compile(reader, source, &metadata->streams.at[i]);
        fields_spend(&fields_left, &kind->flat);
        kind->number = reader->kind_count++;
        *VEC_ADD(reader->arena, &source->kinds) = kind;
        *map_at(&by_id, 0, kind->id) = i;
    }
    for (uint32_t i = 0; i < metadata->events.count; i++) {
        const EventClass *event = &metadata->events.at[i];
        uint32_t stream = event->has_stream_id ? map_get(&by_id, 0, event->stream_id) : 0;
        if (stream == NONE) continue;
        StreamKind *kind = source->kinds.at[stream];
        *map_at(&kind->declared, 0, event->id) = i;
        if (event->id < MOST_SMALL_ID) kind->class_count = MAX(kind->class_count, event->id + 1);
        if (!(reader->pass->parts & PART(BASE))) continue;
        Arena *scratch = arena_new(reader->arena); /* so that a mistake is told now, and compiling later cannot fail */
        FlatLayout flat = class_flatten(scratch, kind, event);
        fields_spend(&fields_left, &flat);
        arena_free(scratch);
    }
    for (size_t i = 0; i < source->kinds.count; i++)
        source->kinds.at[i]->classes = ARENA_ARRAY(reader->arena, _Atomic(Class *), source->kinds.at[i]->class_count);
    const char *pid = metadata_setting(metadata, "vpid");
    source->pid = *pid ? strtoll(pid, NULL, 10) : NULL_INT;
    source->is_kernel = strcmp(metadata_setting(metadata, "domain"), "kernel") == 0;
    reader->has_kernel |= source->is_kernel;
    unsigned long_bits = source->kinds.at[0]->flat.role_bits[SLOT_DISCARDED];
    bool lttng = text_starts_with(metadata_setting(metadata, "tracer_name"), "lttng");
    source->pointer_size = lttng && (long_bits == 32 || long_bits == 64) ? long_bits / 8 : 0;
}

static const char *bare_name(const char *name) {
    const char *colon = strchr(name, ':');
    return colon && colon > name && colon[1] && colon[1] != ':' ? colon + 1 : name;
}

static bool name_matches(const char *pattern, const char *name, Bytes *label) {
    size_t before = strcspn(pattern, "*"), size = strlen(name);
    if (!pattern[before]) return strcmp(pattern, name) == 0;
    size_t after = strlen(pattern + before + 1);
    if (size <= before + after || strncmp(pattern, name, before) != 0 || !text_ends_with(name, pattern + before + 1))
        return false;
    *label = (Bytes){(const uint8_t *)name + before, size - before - after};
    return true;
}

/* A program's own events may have any name, so the kernel's count only in a kernel's trace. */
static const Meaning *meaning_of(const Source *source, const char *name, Bytes *label) {
    enum { LISTS_OF_PROGRAMS = 3 };
    const Meaning *const lists[] = {function_meanings, image_meanings,  reuse_meanings,
                                    thread_meanings,   kernel_meanings, block_meanings};
    size_t count = source->is_kernel ? COUNT_OF(lists) : text_starts_with(name, "lttng_ust_") ? LISTS_OF_PROGRAMS : 0;
    for (size_t i = 0; i < count; i++)
        for (const Meaning *meaning = lists[i]; meaning->name; meaning++)
            if (name_matches(meaning->name, bare_name(name), label)) return meaning;
    return NULL;
}

bool source_has_survey_events(const Source *source) {
    for (size_t i = 0; i < source->metadata.events.count; i++) {
        const Meaning *meaning = meaning_of(source, source->metadata.events.at[i].name, &(Bytes){0});
        if (meaning && meaning->learn) return true;
    }
    return false;
}

/* The first of the names, written `a|b`, that is a member of one of the scopes. It is given a slot. */
static BitField *capture(FlatLayout *flat, BitScope first, BitScope last, const char *names) {
    for (size_t size; names && *names; names += size + (names[size] == '|')) {
        size = strcspn(names, "|");
        const char *name = arena_copy(flat->arena, (Bytes){(const uint8_t *)names, size});
        for (BitScope scope = first; scope <= last; scope++) {
            BitField *field = flat_member(flat, scope, name);
            if (flat_slot(flat, field)) return field;
        }
    }
    return NULL;
}

static uint8_t capture_id(FlatLayout *flat, const char *in_context, const char *in_payload) {
    const BitField *field = capture(flat, SCOPE_STREAM_CONTEXT, SCOPE_EVENT_CONTEXT, in_context);
    if (!field) field = capture(flat, SCOPE_PAYLOAD, SCOPE_PAYLOAD, in_payload);
    return field && field->kind <= BITS_INT ? field->slot : 0;
}

static void class_bind(Reader *reader, const Source *source, Class *class, const char *name) {
    FlatLayout *flat = &class->flat;
    class->tid_slot = capture_id(flat, reader->has_kernel ? "tid|vtid" : "tid|vtid|pthread_id", "perf_tid");
    class->pid_slot = capture_id(flat, "pid|vpid", "perf_pid");
    if (!reader->has_kernel) class->pid_namespace_slot = capture_id(flat, "pid_ns", NULL);
    class->cpu_slot = capture_id(flat, NULL, "perf_cpu");
    class->payload_slot = flat_slot(flat, flat_scope(flat, SCOPE_PAYLOAD));
    class->procname = capture(flat, SCOPE_STREAM_CONTEXT, SCOPE_EVENT_CONTEXT, "procname");
    if (class->procname &&
        (class->procname->kind != BITS_TEXT || class->procname->from_slot || class->procname->length < 16))
        class->procname = NULL;
    counters_describe(reader, class);
    Bytes label = {0};
    const Meaning *meaning = meaning_of(source, name, &label);
    if (!meaning) return;
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        class->arguments[i] = capture(flat, SCOPE_PAYLOAD, SCOPE_PAYLOAD, meaning->arguments[i]);
    class->label = label.size ? strings_add(&reader->trace->strings, label) : STR_NULL;
    class->take = reader->pass->parts & meaning->parts ? meaning->take : NULL;
    class->learn = meaning->learn;
    class->needs_thread = !source->is_kernel;
}

void class_meet(Reader *reader, Class *class) {
    class->key.bit_layout =
        events_add_bit_layout(reader->trace, (BitLayout){class->flat.fields.at, (uint32_t) class->flat.fields.count});
    class->type = pass_add_type(reader->pass, &class->key);
    class->wanted = pass_wants_type(reader->pass, class->type);
}

static Class *class_new(Reader *reader, StreamKind *kind, const EventClass *declared) {
    Trace *trace = reader->trace;
    Class *class = ARENA_NEW(reader->arena, Class);
    class->flat = class_flatten(reader->arena, kind, declared);
    class_bind(reader, kind->source, class, declared->name);
    EventTypeKey type = event_type_unknown(kind->source->id);
    const char *name = bare_name(declared->name);
    if (name > declared->name)
        type.provider =
            strings_add(&trace->strings, (Bytes){(const uint8_t *)declared->name, (size_t)(name - 1 - declared->name)});
    type.name = *name ? trace_intern(trace, name) : STR_NULL;
    type.event_id = (uint32_t)MIN(declared->id, NONE);
    dotnet_describe(reader, kind->source, class, &type);
    flat_rename_contexts(&class->flat);
    class->key = type;
    class->type = NONE;
    if (!kind->source->is_kernel) class_meet(reader, class);
    class->program = program_compile(&class->flat);
    if (!(reader->pass->parts & PART(COUNTERS))) class->counters.count = 0;
    class->can_be_plain = !kind->source->is_kernel && class->tid_slot && class->pid_slot &&
                          !class->pid_namespace_slot && !class->cpu_slot && !class->take && !class->learn &&
                          class->counters.count == 0;
    return class;
}

Class *class_compile(Reader *reader, StreamKind *kind, uint64_t id) {
    uint32_t index = map_get(&kind->declared, 0, id);
    if (index == NONE) return NULL;
    Class **class = VEC_AT(reader->arena, &kind->compiled, index);
    if (!*class) *class = class_new(reader, kind, &kind->source->metadata.events.at[index]);
    if (id < kind->class_count && !(*class)->flat.looks_back) kind->classes[id] = *class;
    return *class;
}

void source_compile_classes(Reader *reader, const Source *source) {
    VEC_EACH(StreamKind *const, kind, source->kinds) {
        for (uint64_t id = 0; id < (*kind)->class_count; id++) class_compile(reader, *kind, id);
    }
}
