/* The rule about a managed heap that only grows. */
#include "analysis/heap/heap_stats.h"
#include "analysis/heap/survivors.h"
#include "analysis/profile/sites.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

/* A leak may cost no time yet. One of this speed, which takes a gigabyte in 200 s, ranks as if it cost the whole run.
 */
#define WHOLE_RUN_BYTES_PER_SECOND 5e6

/* What has stopped allocating was only filling something up. */
static bool allocation_goes_on(const AnalysisContext *context, const HeapGrowth *growth, const Survivors *survivors) {
    Span rest = {growth->span.start_ts, scope_process_span(context->trace, growth->upid).end_ts};
    if (survivors->last_ts == NULL_INT) return !growth->is_brief;
    return survivors->last_ts >= rest.end_ts - span_dur(rest) / 4;
}

static void growth_breakdown_add(const AnalysisContext *context, const HeapGrowth *growth, int64_t per_second,
                                 Finding *finding) {
    int64_t origin_ts = context->trace->trace_bounds.start_ts[0];
    Breakdown breakdown = {finding, "The heap after collections", UNIT_BYTES};
    breakdown_add(&breakdown,
                  text_format(context->arena, "At %s", label_seconds(growth->span.start_ts - origin_ts, 3).text),
                  growth->from_bytes, false);
    breakdown_add(&breakdown,
                  text_format(context->arena, "At %s", label_seconds(growth->span.end_ts - origin_ts, 3).text),
                  growth->to_bytes, false);
    breakdown_add(&breakdown, "Growth in a second", per_second, true);
}

static void find_heap_growth(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    const Trace *trace = context->trace;
    HeapGrowthVec growths = heap_growths(context);
    VEC_EACH(const HeapGrowth, growth, growths) {
        Survivors survivors = survivors_find(context, growth);
        if (!allocation_goes_on(context, growth, &survivors)) continue;
        const char *type = text_or_null(trace_text(trace, survivors.type)), *command = survivors.root != NONE ? "heap"
                                                                                       : survivors.last_ts != NULL_INT
                                                                                           ? "allocs"
                                                                                           : "gc";
        Finding *finding = finding_new(context, found, &rule_heap_growth, growth->upid, NULL_INT, command);
        double per_second =
            (double)(growth->to_bytes - growth->from_bytes) * NS_PER_SECOND / (double)MAX(span_dur(growth->span), 1);
        finding->rank_dur = llround(fmin((double)finding->whole_dur * per_second / WHOLE_RUN_BYTES_PER_SECOND, 1e18));
        finding->focus = growth->span;
        finding->site = site_in_own_code(trace, finding->stack = survivors.stack);
        finding->culprit = text_or_null(trace_text(trace, site_function(trace, finding->site)));
        /* A comma, as in the name of a generic type, would part the pattern. */
        if (type && !strchr(type, ',') && strcmp(command, "gc") != 0)
            finding->drilldown.options[0] = (DrilldownOption){"type", type};
        evidence_bytes(finding, "per_second", llround(fmin(per_second, 1e18)));
        growth_breakdown_add(context, growth, llround(fmin(per_second, 1e18)), finding);
        evidence_bytes(finding, "from", growth->from_bytes);
        evidence_bytes(finding, "to", growth->to_bytes);
        evidence_count(finding, "collections", growth->collection_count);
        evidence_dur(finding, "pauses", growth->pause_dur);
        evidence_int(finding, "confirmed", growth->is_confirmed || survivors.root != NONE);
        evidence_int(finding, "certain", survivors.is_certain);
        evidence_text(finding, "type", type);
        evidence_text(finding, "site", site_phrase(context, finding->site));
        if (survivors.root != NONE) finding->advice = "Let go of those objects, or bound what holds them.";
        evidence_text(finding, "root", heap_root_phrase(context, survivors.root));
    }
}

const Rule rule_heap_growth = {
    .name = "heap_growth",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_LEAK,
    .advice = "Let go of those objects, or bound what holds them. A heap snapshot shows the path from a root to them.",
    .needs = PART(GC) | PART(ALLOCATIONS) | PART(HEAP),
    .help = "The heap grows from one collection to the next, [steadily and to the end](heap.md#a-heap-that-grows).",
    .threshold = "it grows by 8 MB and 5%, and does not level off",
    .stake = "none; 5 MB a second ranks as the whole run",
    .sentence = "The heap of {process} grows by {per_second} a second"
                "[: what survives is {certain?mostly|probably} {type}[, allocated in {site}][, and held by {root}]]. "
                "It went from {from} to {to} in {collections} collections[, which paused it for {pauses}]."
                "{confirmed?| No full collection has yet shown that all of that is alive.}",
    .stands_alone = true,
    .find = find_heap_growth,
};
