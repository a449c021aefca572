#include "diagnosis/sentence.h"

#include <assert.h>
#include <inttypes.h>

#include "analysis/labels.h"
#include "analysis/profile/names.h"
#include "model/health.h"

typedef struct {
    const AnalysisContext *context;
    const Finding *finding;
    const char *at; /* the rest of the template */
    Text text;
} SentenceWriter;

static const char *process_phrase(const AnalysisContext *context, uint32_t upid) {
    return context->trace->process.table.count == 1 ? "the process"
                                                    : process_label(context->arena, context->trace, upid);
}

static const char *threads_phrase(const AnalysisContext *context, uint32_t upid) {
    const ProcessTable *processes = &context->trace->process;
    if (processes->table.count == 1) return "Threads";
    if (processes->pid[upid] == NULL_INT && !processes->name[upid])
        return "Threads whose processes the trace does not tell";
    return text_format(context->arena, "Threads of %s", process_phrase(context, upid));
}

static bool is_lower_bound(const AnalysisContext *context, const Finding *finding) {
    Scope scope = finding->upid == NONE ? context->scope : context_for_process(context, finding->upid).scope;
    return health_hides(context->trace, &scope, finding->rule->needs);
}

/* The value is NULL if the finding has nothing of that name. */
static Evidence evidence_named(const AnalysisContext *context, const Finding *finding, const char *name) {
    for (size_t i = 0; i < finding->evidence.count; i++)
        if (strcmp(finding->evidence.at[i].name, name) == 0) return finding->evidence.at[i];
    if (strcmp(name, "stake") == 0) return (Evidence){name, UNIT_DUR, value_int(finding->stake_dur)};
    if (strcmp(name, "focus_ts") == 0) return (Evidence){name, UNIT_TS, value_int(finding->focus.start_ts)};
    if (strcmp(name, "focus_dur") == 0) return (Evidence){name, UNIT_DUR, value_int(span_dur(finding->focus))};
    if (strcmp(name, "stake_share") == 0) return (Evidence){name, UNIT_SHARE, value_real(finding_share(finding))};
    if (strcmp(name, "several") == 0)
        return (Evidence){name, .value = value_int(context->trace->process.table.count > 1)};
    const char *text = NULL;
    if (strcmp(name, "culprit") == 0) text = finding->culprit;
    if (strcmp(name, "at_least") == 0) text = is_lower_bound(context, finding) ? "at least " : "";
    if (strcmp(name, "process") == 0 && finding->upid != NONE) text = process_phrase(context, finding->upid);
    if (strcmp(name, "threads") == 0 && finding->upid != NONE) text = threads_phrase(context, finding->upid);
    return (Evidence){name, .value = value_text(text)};
}

static void evidence_write(const Trace *trace, Evidence evidence, Text *text) {
    Value value = evidence.value;
    if (value.kind == VALUE_TEXT)
        text_add(text, value.text);
    else if (value.kind == VALUE_REAL)
        text_add(text, (evidence.unit == UNIT_SHARE ? label_share(value.real) : label_real(value.real)).text);
    else if (value.kind != VALUE_INT)
        return;
    else if (evidence.unit == UNIT_TS)
        text_add(text, label_seconds(value.integer - trace->trace_bounds.start_ts[0], 3).text);
    else if (evidence.unit == UNIT_BYTES)
        text_add(text, label_bytes(value.integer).text);
    else if (evidence.unit == UNIT_NONE)
        text_addf(text, "%" PRId64, value.integer);
    else
        text_add(text, (evidence.unit == UNIT_DUR ? label_dur(value.integer) : label_count(value.integer)).text);
}

static bool template_skip(SentenceWriter *writer, const char *word) {
    bool is_next = text_starts_with(writer->at, word);
    if (is_next) writer->at += strlen(word);
    return is_next;
}

static bool words_write(SentenceWriter *writer);

/* Writes the next words of the template if they are wanted, and else only steps over them. */
static bool branch_write(SentenceWriter *writer, bool is_wanted) {
    size_t size = writer->text.size;
    bool is_known = words_write(writer);
    if (!is_wanted) writer->text.size = size;
    return is_known || !is_wanted;
}

/* Writes what follows a `{`. Returns whether its value is known. */
static bool field_write(SentenceWriter *writer) {
    const AnalysisContext *context = writer->context;
    Bytes name = {(const uint8_t *)writer->at, strcspn(writer->at, ":?}")};
    Evidence evidence = evidence_named(context, writer->finding, arena_copy(context->arena, name));
    bool is_known = evidence.value.kind != VALUE_NULL;
    writer->at += name.size;
    if (template_skip(writer, "?")) {
        bool is_one = evidence.value.kind == VALUE_INT && evidence.value.integer == 1;
        is_known &= branch_write(writer, is_one);
        if (template_skip(writer, "|")) is_known &= branch_write(writer, !is_one);
    } else {
        if (template_skip(writer, ":short") && evidence.value.kind == VALUE_TEXT)
            evidence.value = value_text(function_short_name(context->arena, evidence.value.text));
        evidence_write(context->trace, evidence, &writer->text);
    }
    assert(*writer->at == '}');
    writer->at++;
    return is_known;
}

/* Writes what follows a `[`. */
static void clause_write(SentenceWriter *writer) {
    size_t size = writer->text.size;
    bool is_known = words_write(writer);
    if (!is_known) writer->text.size = size;
    if (template_skip(writer, "|")) branch_write(writer, !is_known);
    assert(*writer->at == ']');
    writer->at++;
}

/* Writes up to the end of a branch, a clause or the template. Returns whether all its own values are known. */
static bool words_write(SentenceWriter *writer) {
    bool is_known = true;
    while (*writer->at && !strchr("|]}", *writer->at)) {
        char next = *writer->at++;
        if (next == '{')
            is_known &= field_write(writer);
        else if (next == '[')
            clause_write(writer);
        else
            text_add_char(&writer->text, next);
    }
    return is_known;
}

const char *finding_sentence(const AnalysisContext *context, const Finding *finding) {
    SentenceWriter writer = {context, finding, finding->rule->sentence, {.arena = context->arena}};
    words_write(&writer);
    assert(!*writer.at);
    return text_string(&writer.text);
}
