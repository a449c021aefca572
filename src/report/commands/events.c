#include "analysis/overview.h"
#include "base/spelling.h"
#include "decode/payload/payload.h"
#include "report/report.h"

typedef struct {
    const char *provider, *name;
} Options;

static const Option option_list[] = {
    {AS_TEXT(provider), "provider", "PATTERN", "Only events of these providers, by name or GUID", OPTION_NARROWS},
    NAME_OPTION(name),
    {0}};

static const ResultColumn columns[] = {{"id", UNIT_NONE, SHOW_DETAIL},
                                       {"ts", UNIT_EXACT_TS},
                                       {"pid", UNIT_NONE, SHOW_SEVERAL},
                                       {"tid"},
                                       {"cpu", UNIT_NONE, SHOW_DETAIL},
                                       {"provider", UNIT_NONE, SHOW_DETAIL},
                                       {"event_id", UNIT_NONE, SHOW_DETAIL},
                                       {"version", UNIT_NONE, SHOW_DETAIL},
                                       {"opcode", UNIT_NONE, SHOW_DETAIL},
                                       {"name", .heading = "event"},
                                       {"activity_id", UNIT_NONE, SHOW_DETAIL},
                                       {"related_activity_id", UNIT_NONE, SHOW_DETAIL},
                                       {"labels", UNIT_NONE, SHOW_DETAIL},
                                       {"stack_id", UNIT_NONE, SHOW_DETAIL},
                                       {"fields"}};

typedef struct {
    TableWriter *writer;
    const Trace *trace;
    Payload payload;
    Text fields, name;
} Printer;

static void print_event(Printer *printer, uint32_t row) {
    const Trace *trace = printer->trace;
    const EventTable *events = &trace->event;
    const EventTypeTable *types = &trace->event_type;
    const EventContextTable *contexts = &trace->event_context;
    uint32_t type = events->type_id[row], context = events->context[row];
    bool text = printer->writer->format == FORMAT_TEXT;
    payload_read_stored(&printer->payload, trace, type, events->payload[row]);
    printer->fields.size = printer->name.size = 0;
    if (text)
        payload_write_text(&printer->payload, &printer->fields);
    else
        payload_write_json(printer->payload.items.at, &printer->fields);
    Value fields = {VALUE_JSON, (uint32_t)printer->fields.size, .text = text_string(&printer->fields)};
    Value name = trace_str(trace, types->name[type]),
          labels = trace_str(trace, context == NONE ? STR_NULL : contexts->labels[context]);
    Str provider = types->provider[type] ? types->provider[type] : types->provider_guid[type];
    if (text) { /* as --name takes it, and as one would search for it */
        text_addf(&printer->name, "%s%s%s", trace_text(trace, provider), provider ? ":" : "",
                  name.size ? name.text : "");
        if (name.size == 0 && types->event_id[type] != NONE)
            text_addf(&printer->name, "Event %u", types->event_id[type]);
        name = value_text(text_string(&printer->name));
    }
    if (labels.kind == VALUE_TEXT) labels.kind = VALUE_JSON;
    const Value values[COUNT_OF(columns)] = {
        value_id(row),
        value_int(events->ts[row]),
        thread_pid(trace, events->utid[row]),
        thread_tid(trace, events->utid[row]),
        value_id(events->cpu[row] == NULL_U16 ? NONE : events->cpu[row]),
        trace_str(trace, provider),
        value_id(types->event_id[type]),
        value_id(types->version[type]),
        value_id(types->opcode[type]),
        name,
        trace_str(trace, context == NONE ? STR_NULL : contexts->activity_id[context]),
        trace_str(trace, context == NONE ? STR_NULL : contexts->related_activity_id[context]),
        labels,
        value_id(events->stack_id[row]),
        fields};
    table_writer_row(printer->writer, values);
}

/* By event type: whether the options choose it. */
static const bool *types_chosen(const AnalysisContext *context, const Options *options) {
    const Trace *trace = context->trace;
    const EventTypeTable *types = &trace->event_type;
    bool *chosen = ARENA_ARRAY(context->arena, bool, types->table.count);
    for (uint32_t type = 0; type < types->table.count; type++) {
        const char *name = trace_text(trace, types->name[type]), *provider = trace_text(trace, types->provider[type]);
        bool named = pattern_matches(options->name, name) ||
                     (strchr(options->name, ':') &&
                      pattern_matches(options->name, text_format(context->arena, "%s:%s", provider, name)));
        chosen[type] = named && (pattern_matches(options->provider, provider) ||
                                 pattern_matches(options->provider, trace_text(trace, types->provider_guid[type])));
    }
    return chosen;
}

static void explain_no_match(Report *report) {
    const Options *options = report->options;
    const Trace *trace = report->context.trace;
    const char *typed = options->name ? options->name : options->provider;
    Spelling spelling = spelling_new(typed ? typed : "");
    for (uint32_t type = 0; typed && type < trace->event_type.table.count; type++)
        spelling_offer(&spelling,
                       trace_text(trace, (options->name ? trace->event_type.name : trace->event_type.provider)[type]));
    bool other = spelling.best && !pattern_matches(typed, spelling.best);
    report_warn(
        report, NULL,
        other ? text_format(report->arena, "no event matches; did you mean '%s'?", spelling.best)
        : trace->event.table.count == 0
            ? "this trace has no plain events; its records became rows for `weft slices`, `weft top` or others, as `weft tables TRACE` shows"
            : "no event matches; `weft info` lists their providers and names");
}

static Status events_render(Report *report, TableWriter *writer, UNUSED Error *error) {
    const AnalysisContext *context = &report->context;
    const EventTable *events = &context->trace->event;
    const bool *chosen = types_chosen(context, report->options);
    Printer printer = {writer, context->trace, .fields.arena = report->arena, .name.arena = report->arena};
    payload_init(&printer.payload, report->arena);
    writer->out->width = 0; /* no field is cut */
    size_t printed = 0;
    table_writer_begin(writer, "events", columns, COUNT_OF(columns));
    for (uint32_t row = 0; row < events->table.count && printed < context->limit; row++) {
        if (!chosen[events->type_id[row]] || !scope_has(&context->scope, events->utid[row], events->ts[row])) continue;
        print_event(&printer, row);
        printed++;
    }
    table_writer_end(writer);
    if (writer->format == FORMAT_JSON) table_writer_result(writer, "health", overview_health(context), NULL);
    if (printed == 0) explain_no_match(report);
    return STATUS_OK;
}

/* Only CSV and JSON have `stack_id`, which must be that of SQL. */
static Status events_prepare(Report *report, UNUSED Error *error) {
    report->shared.load.read.skips_debug_info = report->shared.format == FORMAT_TEXT;
    return STATUS_OK;
}

const Command command_events = {
    "events",
    "Every event in time order, with its fields",
    .about = "Bytes that no layout explains are shown in hexadecimal as the field _bytes.",
    .example = "weft events app.nettrace --provider '*DotNETRuntime' --name 'GCStart,GCEnd' --limit 20",
    .options = {option_list, sizeof(Options)},
    .parts = PART(EVENTS),
    .prepare = events_prepare,
    .render = events_render,
};
