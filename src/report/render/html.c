#include "report/render/html.h"

#include "analysis/profile/names.h"
#include "analysis/profile/sites.h"
#include "analysis/profile/tree.h"
#include "analysis/requests/request_stats.h"
#include "base/units.h"
#include "diagnosis/blame_words.h"
#include "report/about.h"
#include "report/breakdown_tables.h"
#include "report/digest.h"
#include "report/missing_names.h"
#include "report/render/cell.h"
#include "report/render/chart.h"
#include "report/render/html_table.h"
#include "report/weights.h"

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width\">\n<style>\n"
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#1b2230;--faint:#5d6778;--line:#dde1e8;--accent:#3563e9;--warn:#b45309;--tone:.83 .08}\n"
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1a1e26;--ink:#e4e8ef;--faint:#98a2b3;--line:#2e3440;--accent:#7da2ff;--warn:#f5b053;--tone:.52 .1}}\n"
    "body{font:14px/1.5 system-ui,sans-serif;background:var(--page);color:var(--ink);max-width:1100px;margin:auto;padding:24px;overflow-wrap:anywhere}\n"
    "h1{font-size:20px;margin:0}h2{font-size:14px;margin:0}p{margin:4px 0 8px}ol{margin:4px 0;padding-left:20px}li{margin:6px 0}\n"
    "section{background:var(--card);border:1px solid var(--line);border-radius:8px;padding:14px 16px;margin-top:14px}\n"
    "main{display:grid;grid-template-columns:repeat(auto-fill,minmax(320px,1fr));column-gap:14px}\n"
    "code,small{color:var(--faint);font-size:12px}code{display:block}.warning{color:var(--warn)}\n"
    "svg{width:100%;height:64px;display:block;fill:var(--accent);border-bottom:1px solid var(--line)}\n"
    "small{display:flex;justify-content:space-between;margin-bottom:6px}b{display:inline-block;width:4em}\n"
    "main section>div{white-space:nowrap;overflow:hidden;text-overflow:ellipsis}\n"
    "figure{margin:8px 0;overflow-x:auto}table{border-collapse:collapse;font-size:12px}caption{text-align:left;font-weight:600;white-space:nowrap}\n"
    "th,td{padding:2px 8px;text-align:left;border-bottom:1px solid var(--line);overflow-wrap:normal}th{color:var(--faint)}\n"
    ".number{text-align:right;white-space:nowrap}.blamed{font-weight:600;color:var(--accent)}summary{cursor:pointer;color:var(--faint)}\n"
    ".flame{position:relative}.flame div{position:absolute;height:17px;font-size:11px;line-height:17px;text-indent:3px;"
    "white-space:nowrap;overflow:hidden;text-overflow:ellipsis;box-shadow:inset -1px 0 var(--card)}\n</style>\n";

enum { STEPS = 100, LEADERS = 4 };

/* Own frames are bold. */
static void frames_add(const AnalysisContext *context, uint32_t stack, Text *text) {
    enum { MOST_FRAMES = 40 };
    const Trace *trace = context->trace;
    text_add(text, "<figure><table><caption>Its costliest stack, innermost first</caption>\n");
    for (int i = 0; stack != NONE && i < MOST_FRAMES; i++, stack = trace->stack.parent_id[stack])
        html_add(text, site_is_own(trace, stack) ? "<tr class=blamed><td>" : "<tr><td>", site_phrase(context, stack),
                 "</td></tr>\n");
    text_add(text, "</table></figure>\n");
}

/* The first finding's breakdown is open. */
static void evidence_add(const AnalysisContext *context, uint32_t finding, Text *text) {
    BreakdownTables tables = breakdown_tables(context, finding);
    uint32_t stack = context->trace->finding.stack_id[finding];
    if (tables.count > 0) {
        text_addf(text, "<details%s><summary>Evidence</summary>\n", finding == 0 ? " open" : "");
        VEC_EACH(const BreakdownTable, table, tables) html_add_table(context, text, table->title, table->result);
        text_add(text, "</details>");
    }
    if (stack == NONE) return;
    text_add(text, "<details><summary>Stack</summary>\n");
    frames_add(context, stack, text);
    text_add(text, "</details>");
}

static void routes_add(const AnalysisContext *given, Text *text) {
    enum { MOST_ROWS = 30 };
    AnalysisContext context = context_with_limit(given, MOST_ROWS);
    const ResultTable *routes = request_stats_routes(&context, DIRECTION_IN),
                      *calls = request_stats_routes(&context, DIRECTION_OUT);
    if (routes->row_count + calls->row_count == 0) return;
    text_add(text, "<section><h2>Routes</h2>\n");
    html_add_table(&context, text, "Served", routes);
    html_add_table(&context, text, "What sets the slow ones apart", request_stats_tails(&context));
    html_add_table(&context, text, "Outgoing calls", calls);
    text_add(text, "</section>\n");
}

static void findings_add(const AnalysisContext *context, const Digest *digest, Text *text) {
    const Trace *trace = context->trace;
    text_add(text, "<section><h2>Findings</h2>\n");
    if (digest->verdict) html_add(text, "<p>", digest->verdict, "</p>\n");
    text_add(text, "<ol>\n");
    for (uint32_t row = 0; row < trace->finding.table.count; row++) {
        html_add(text, "<li>", trace_text(trace, trace->finding.message[row]), "");
        html_add(text, " ", trace_text(trace, trace->finding.advice[row]), "");
        html_add(text, "<code>", trace_text(trace, trace->finding.command[row]), "</code>");
        evidence_add(context, row, text);
        text_add(text, "</li>\n");
    }
    text_add(text, "</ol>\n");
    if (digest->why) html_add(text, "<p>", digest->why, "</p>\n");
    text_add(text, "</section>\n");
}

static void time_series_add(const Brief *brief, Text *text) {
    Chart chart = chart_new(brief->time_series, brief->amount);
    int64_t dur = run_dur_of(&brief->context, NONE);
    if (dur == 0 || value_number(chart.peak) <= 0) return;
    text_addf(text, "<svg role=img aria-label=\"Over time\" viewBox=\"0 0 %zu 1\" preserveAspectRatio=none><path d=\"",
              brief->time_series->row_count);
    for (size_t row = 0; row < brief->time_series->row_count; row++)
        text_addf(text, "M%zu 1v-%.3f h.8V1z", row, MAX(chart_number(&chart, row), 0) / value_number(chart.peak));
    int64_t from_dur = scope_span(brief->context.trace).start_ts - brief->context.trace->trace_bounds.start_ts[0];
    text_addf(text, "\"/></svg>\n<small><span>%s</span><span>peak ", label_dur(from_dur).text);
    cell_add_text(text, chart.peak, chart.unit, 0);
    text_addf(text, " in a step of %s</span><span>%s</span></small>\n", label_dur(MIN(brief->interval_ns, dur)).text,
              label_dur(from_dur + dur).text);
}

static void subject_add(const DigestSubject *subject, Text *text) {
    html_add(text, "<section><h2>", subject->command->brief_title, "</h2>\n");
    html_add(text, "<p>", subject->brief.headline, "</p>\n");
    time_series_add(&subject->brief, text);
    VEC_EACH(const Leader, leader, subject->brief.leaders) {
        html_add(text, "<div><b>", label_share(leader->share).text, "</b>");
        html_add(text, "", leader->label, "</div>\n");
    }
    text_add(text, "</section>\n");
}

/* FNV-1a, as in web/src/colour.ts. */
static unsigned hue_of(const char *name) {
    uint32_t hash = 2166136261u;
    for (; *name; name++) hash = (hash ^ (uint8_t)*name) * 16777619u;
    return 6 * (hash % 60);
}

static void flame_add(const AnalysisContext *context, const char *event, Text *text) {
    enum { ROW_PX = 18, MOST_DEPTH = 100 };
    TreeParams params = {weights_of_code(context, event), .min_share = 0.002, .max_depth = MOST_DEPTH};
    params.profile.weigh = profile_usual_weigh(context, params.profile);
    CallTree tree = call_tree_new(context, params, TREE_TOP_DOWN);
    if (tree.rows.count == 0) return;
    double lefts[MOST_DEPTH + 1] = {0}; /* where the next node of each depth starts */
    int64_t deepest = 0;
    Text nodes = {.arena = context->arena};
    VEC_EACH(const TreeRow, row, tree.rows) {
        int64_t depth = row->depth;
        double share = ratio_of(row->total, tree.profile.total);
        const char *name = trace_text(context->trace, row->function);
        text_addf(&nodes, "<div style=\"left:%.2f%%;width:%.2f%%;top:%dpx;background:oklch(var(--tone) %u)\"",
                  100 * lefts[depth], 100 * share, (int)depth * ROW_PX, hue_of(name));
        html_add(&nodes, " title=\"", text_format(context->arena, "%s: %s", name, label_share(share).text), "\">");
        html_add(&nodes, "", share > 0.02 ? function_short_name(context->arena, name) : "", "</div>\n");
        lefts[depth + 1] = lefts[depth];
        lefts[depth] += share;
        deepest = MAX(deepest, depth);
    }
    html_add(text, "<section><h2>Flame graph</h2>\n<p>", weights_headline(context, params.profile), "</p>\n");
    text_addf(text, "<div class=flame style=\"height:%dpx\">\n%s</div></section>\n", (int)(deepest + 1) * ROW_PX,
              text_string(&nodes));
}

void html_write(const AnalysisContext *given, const char *event, const char *name, Text *text) {
    AnalysisContext all = context_with_limit(given, SIZE_MAX), *context = &all;
    const Trace *trace = context->trace;
    Digest digest = digest_new(context, event, STEPS, LEADERS);
    text_add(text, head);
    html_add(text, "<title>", name, " · Weft</title>\n");
    html_add(text, "<h1>", name, "</h1>\n");
    html_add(text, "<p>", about_sentence(context), "</p>\n");
    IndexVec health = health_in_scope(context);
    VEC_EACH(const uint32_t, row, health) {
        if (trace->health.severity[*row] != SEVERITY_INFO || about_tells(trace, *row))
            html_add(text, "<p class=warning>", trace_text(trace, trace->health.message[*row]), "</p>\n");
    }
    const char *missing = missing_names_line(context, NULL);
    if (missing) html_add(text, "<p class=warning>", missing, "</p>\n");
    findings_add(context, &digest, text);
    routes_add(context, text);
    text_add(text, "<main>\n");
    for (size_t i = 0; i < digest.subjects.count; i++) subject_add(&digest.subjects.at[i], text);
    text_add(text, "</main>\n");
    flame_add(context, event, text);
    text_add(text, "</html>\n");
}
