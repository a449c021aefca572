#include "diagnosis/breakdown.h"

#include "analysis/tally.h"
#include "diagnosis/blame_words.h"

bool breakdown_has_room(const Breakdown *breakdown, bool is_blamed) {
    enum { MOST_ROWS = 8 };
    return is_blamed || breakdown->row_count < MOST_ROWS;
}

BreakdownItem *breakdown_add(Breakdown *breakdown, const char *label, int64_t amount, bool is_blamed) {
    Finding *finding = breakdown->finding;
    BreakdownItem *item = breakdown_has_room(breakdown, is_blamed) ? VEC_ADD(finding->arena, &finding->breakdown)
                                                                   : ARENA_NEW(finding->arena, BreakdownItem);
    double share = breakdown->whole > 0 && amount != NULL_INT ? fmin(ratio_of(amount, breakdown->whole), 1) : NAN;
    *item = (BreakdownItem){breakdown->title, breakdown->unit, label, amount, NULL_INT, share, NONE, is_blamed};
    breakdown->row_count++;
    return item;
}

BreakdownItem *breakdown_add_blame(const AnalysisContext *context, Breakdown *breakdown, const Blame *blame,
                                   int64_t amount, bool is_blamed) {
    const Trace *trace = context->trace;
    bool has_target = blame->activity == ACTIVITY_AWAITING && blame->object_dur > blame->dur / 2;
    const char *who = !blame->culprit && blame->route ? "Code with no stack"
                                                      : blame_who(context, blame, trace->process.table.count > 1);
    BreakdownItem *item =
        breakdown_add(breakdown,
                      text_format(context->arena, "%s %s%s%s", who, blame_does(blame), has_target ? " for " : "",
                                  has_target ? trace_text(trace, blame->object) : ""),
                      amount, is_blamed);
    item->site = blame->site;
    return item;
}

void breakdown_add_blames(const AnalysisContext *context, Breakdown breakdown, const Blames *blames,
                          const int64_t *amounts, const Blame *blamed) {
    IndexVec order = amounts ? order_descending(context->arena, amounts, blames->blames.count) : (IndexVec){0};
    for (size_t i = 0; i < blames->blames.count; i++) {
        size_t index = amounts ? order.at[i] : i;
        const Blame *blame = &blames->blames.at[index];
        int64_t amount = amounts ? amounts[index] : blame->dur;
        if (blame == blamed || (amount > breakdown.whole / 1000 && breakdown_has_room(&breakdown, false)))
            breakdown_add_blame(context, &breakdown, blame, amount, blame == blamed);
    }
}

void breakdown_store(Trace *trace, uint32_t row, const Finding *finding) {
    FindingItemTable *items = &trace->finding_item;
    trace->finding.first_item[row] = items->table.count;
    VEC_EACH(const BreakdownItem, item, finding->breakdown) {
        uint32_t added = finding_item_add(items);
        items->title[added] = trace_intern(trace, item->title);
        items->unit[added] = (uint8_t)item->unit;
        items->label[added] = trace_intern(trace, item->label);
        items->amount[added] = item->amount;
        items->share[added] = item->share;
        items->count[added] = item->count;
        items->site_id[added] = item->site;
        items->blamed[added] = item->is_blamed;
    }
    trace->finding.end_item[row] = items->table.count;
}
