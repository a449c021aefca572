#include "report/render/verdict.h"

#include "report/render/cell.h"

static void markdown_add(Text *text, const char *plain) { text_add_markup(text, plain, "\\`*_[]<>&|~#@!$"); }
static void xml_add(Text *text, const char *plain) { text_add_markup(text, plain, "<>&\"'"); }

/* The table has a row for each of `checked`. */
static void markdown_table_add(Text *text, const ResultTable *result, const CheckedMetric *checked) {
    if (result->row_count == 0) return;
    Text rule = {.arena = text->arena}, cell = {.arena = text->arena};
    text_add_char(text, '\n');
    for (const ResultColumn *column = result->columns; column < result->columns + result->column_count; column++) {
        if (column->show == SHOW_DETAIL) continue;
        text_addf(text, "| %s ", column->heading ? column->heading : column->name);
        text_add(&rule, column->unit == UNIT_NONE ? "| --- " : "| ---: ");
    }
    text_addf(text, "|\n%s|\n", text_string(&rule));
    for (size_t row = 0; row < result->row_count; row++) {
        bool is_bad = checked[row].verdict <= VERDICT_NEW;
        for (size_t column = 0; column < result->column_count; column++) {
            if (result->columns[column].show == SHOW_DETAIL) continue;
            const char *stress = is_bad && strcmp(result->columns[column].name, "verdict") == 0 ? "**" : "";
            cell.size = 0;
            cell_add_in_row(&cell, result->columns, result_row(result, row), column, 0);
            text_addf(text, "| %s", stress);
            markdown_add(text, text_string(&cell));
            text_addf(text, "%s ", stress);
        }
        text_add(text, "|\n");
    }
}

void check_write_markdown(const CheckResult *check, Text *text) {
    AnalysisContext context = {text->arena, .limit = SIZE_MAX};
    text_add(text, "**Performance:** ");
    markdown_add(text, check_sentence(text->arena, check));
    text_add_char(text, '\n');
    markdown_table_add(text, check_metrics(&context, check), check->metrics.at);
    markdown_table_add(text, check_modules(&context, check), check->modules.at);
    NameVec doubts = check_warnings(text->arena, check);
    for (size_t i = 0; i < doubts.count; i++) {
        text_add(text, i ? "- " : "\n- ");
        markdown_add(text, doubts.at[i]);
        text_add_char(text, '\n');
    }
}

typedef struct {
    Text cases;
    const char *test;
    size_t count, counts[VERDICT_COUNT];
} Suite;

static void case_add(Suite *suite, const char *name, Verdict verdict, const char *message) {
    Text *text = &suite->cases;
    const char *element = verdict == VERDICT_MISSING     ? "error"
                          : verdict <= VERDICT_NEW       ? "failure"
                          : verdict == VERDICT_NOT_GATED ? "skipped"
                                                         : NULL;
    suite->count++;
    suite->counts[verdict]++;
    text_add(text, "    <testcase classname=\"");
    xml_add(text, suite->test);
    text_add(text, "\" name=\"");
    xml_add(text, name);
    text_addf(text, "\">\n      <%s%s", element ? element : "system-out>", element ? " message=\"" : "");
    xml_add(text, message);
    text_addf(text, "%s\n    </testcase>\n", element ? "\"/>" : "</system-out>");
}

static void suite_write(Suite *suite, const char *remarks_xml, Text *text) {
    text_add(text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"");
    xml_add(text, suite->test);
    text_addf(text, "\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n%s", suite->count,
              suite->counts[VERDICT_REGRESSED] + suite->counts[VERDICT_NEW], suite->counts[VERDICT_MISSING],
              suite->counts[VERDICT_NOT_GATED], text_string(&suite->cases));
    text_addf(text, "    <system-out>%s</system-out>\n  </testsuite>\n</testsuites>\n", remarks_xml);
}

void check_write_junit(const CheckResult *check, Text *text) {
    Suite suite = {{text->arena}, check->baseline->name};
    for (size_t i = 0; i < check->metrics.count; i++)
        case_add(&suite, check->metrics.at[i].name, check->metrics.at[i].verdict,
                 checked_clause(text->arena, &check->metrics.at[i], false));
    Text modules = {.arena = text->arena};
    for (size_t i = 0; i < check->modules.count; i++)
        text_addf(&modules, "%s%s", i ? "; " : "", checked_clause(text->arena, &check->modules.at[i], true));
    if (check->gates_modules)
        case_add(&suite, "modules", modules.size ? check->modules.at->verdict : VERDICT_OK,
                 modules.size ? text_string(&modules) : "the same were loaded");
    Text remarks = {.arena = text->arena};
    xml_add(&remarks, check_sentence(text->arena, check));
    NameVec doubts = check_warnings(text->arena, check);
    for (size_t i = 0; i < doubts.count; i++) text_add_char(&remarks, '\n'), xml_add(&remarks, doubts.at[i]);
    suite_write(&suite, text_string(&remarks), text);
}

void refusal_write_markdown(const char *test, const char *cause, Text *text) {
    text_add(text, "**Performance:** ");
    markdown_add(text, text_format(text->arena, "%s cannot be judged: %s", test, cause));
    text_add_char(text, '\n');
}

void refusal_write_junit(const char *test, const char *cause, Text *text) {
    Suite suite = {{text->arena}, test};
    case_add(&suite, "trace", VERDICT_MISSING, cause);
    suite_write(&suite, "", text);
}
