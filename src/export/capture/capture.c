/* The header of a capture, and the order of its sections. */
#include "export/capture/writer.h"

static void originals_find(Writer *writer) {
    const Export *export = writer->export;
    const Trace *trace = export->trace;
    writer->keeps_ticks = true;
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        Original original = {source};
        writer->is_copied[source] = !scope_is_narrowed(&trace->scope) && !source_is_saved(trace, source) &&
                                    strcmp(trace_text(trace, trace->source.format[source]), "capture") == 0 &&
                                    !capture_parse(trace->blobs.at[source].bytes, &original.file);
        writer->keeps_ticks &= writer->is_copied[source];
        if (!writer->is_copied[source]) continue;
        original.clock = clock_of_rate(original.file.hz);
        original.clock.offset_ns = trace->source.clock_offset[source];
        *VEC_ADD(export->context.arena, &writer->originals) = original;
        writer->keeps_ticks &= original.file.hz == writer->originals.at[0].file.hz && original.clock.offset_ns == 0;
    }
}

static void add_u32(Text *text, uint32_t value) {
    text_add_bytes(text, (Bytes){(const uint8_t *)&value, sizeof value});
}

static void header_write(const Writer *writer) {
    const Export *export = writer->export;
    const Trace *trace = export->trace;
    Text *text = &export->sink->text, about = {.arena = export->context.arena};
    add_u32(text, CAPTURE_VERSION);
    add_u32(text, writer->originals.count ? writer->originals.at[0].file.extra_count : 0);
    add_u32(text, writer->keeps_ticks ? writer->originals.at[0].file.hz : NS_PER_SECOND);
    for (uint32_t source = 0; source < trace->source.table.count; source++) {
        Str description = trace->source.description[source];
        if (description && (source == 0 || description != trace->source.description[source - 1]))
            text_addf(&about, "%s%s", about.size ? "; " : "", trace_text(trace, description));
    }
    uint8_t description[CAPTURE_DESCRIPTION_BYTES] = {0};
    field_fill(description, sizeof description,
               about.size || writer->originals.count ? text_bytes(&about) : bytes_of(export->name));
    Bytes stamp = bytes_of(export_stamp(export, false)); /* after the NUL, where readers do not look */
    if (capture_text(description, sizeof description).size + stamp.size < sizeof description)
        memcpy(description + sizeof description - stamp.size, stamp.at, stamp.size);
    text_add_bytes(text, (Bytes){description, sizeof description});
    for (size_t i = 0; i < CAPTURE_SECTION_COUNT; i++) {
        if (writer->counts[capture_count_order[i]] > UINT32_MAX)
            guard_raise(STATUS_INPUT, "a capture cannot count so many records; narrow it with --time");
        add_u32(text, (uint32_t)writer->counts[capture_count_order[i]]);
    }
}

static bool several_processes_have_frames_or_tasks(const Trace *trace) {
    for (uint32_t row = 1; row < trace->frame.table.count; row++)
        if (trace->frame.upid[row] != trace->frame.upid[0]) return true;
    for (uint32_t row = 1; row < trace->task.table.count; row++)
        if (trace->task.upid[row] != trace->task.upid[0]) return true;
    return false;
}

static void section_write(Writer *writer, CaptureSection section) {
    writer->process = NONE;
    for (size_t i = 0; i < writer->originals.count; i++) original_write(writer, &writer->originals.at[i], section);
    if (writer->built) built_write(writer->built, section);
}

void capture_write(Export *export) {
    Arena *arena = export->context.arena;
    const Trace *trace = export->trace;
    Writer writer = {export,
                     .is_copied = ARENA_ARRAY(arena, bool, trace->source.table.count),
                     .origin_ts = MIN(trace->trace_bounds.start_ts[0], 0),
                     .is_counting = true,
                     .marks_processes = several_processes_have_frames_or_tasks(trace),
                     .renumbered.arena = arena,
                     .taken.arena = arena,
                     .next_ids = {[SPACE_TASK] = 1, [SPACE_OS_THREAD] = 1, [SPACE_PROCESS] = 1}};
    originals_find(&writer);
    export_take(export, LANES_OF_WORK | SUBJECT_BIT(FRAMES) | SUBJECT_BIT(TASKS) | SUBJECT_BIT(DEPENDENCIES) |
                            SUBJECT_BIT(STATES));
    if (writer.originals.count < trace->source.table.count) writer.built = built_new(&writer);
    for (CaptureSection section = 0; section < CAPTURE_SECTION_COUNT; section++) /* zones tell which names there are */
        if (section != CAPTURE_ZONE_NAMES) section_write(&writer, section);
    section_write(&writer, CAPTURE_ZONE_NAMES);
    if (writer.counts[CAPTURE_CONTEXTS] >= CAPTURE_NO_CONTEXT) raise_too_many_contexts();
    header_write(&writer);
    writer.is_counting = false;
    for (CaptureSection section = 0; section < CAPTURE_SECTION_COUNT; section++) section_write(&writer, section);
}
