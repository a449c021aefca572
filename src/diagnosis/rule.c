#include "diagnosis/rule.h"

#include "diagnosis/advice.h"

Finding *finding_new(const AnalysisContext *context, FindingVec *found, const Rule *rule, uint32_t upid,
                     int64_t stake_dur, const char *command) {
    Finding *finding = ARENA_NEW(context->arena, Finding);
    *finding = (Finding){context->arena,
                         rule,
                         upid,
                         NONE,
                         rule->severity,
                         rule->cause,
                         rule->advice ? rule->advice : advice_for_cause(rule->cause),
                         rule->ranks_last,
                         .site = NONE,
                         NONE,
                         stake_dur,
                         run_dur_of(context, upid),
                         int_or(stake_dur, 0),
                         .drilldown = {command}};
    return *VEC_ADD(context->arena, found) = finding;
}

static void evidence_add(Finding *finding, const char *name, Unit unit, Value value) {
    *VEC_ADD(finding->arena, &finding->evidence) = (Evidence){name, unit, value};
}

void evidence_dur(Finding *finding, const char *name, int64_t dur) {
    evidence_add(finding, name, UNIT_DUR, value_int(dur));
}

void evidence_count(Finding *finding, const char *name, int64_t count) {
    evidence_add(finding, name, UNIT_COUNT, value_int(count));
}

void evidence_bytes(Finding *finding, const char *name, int64_t bytes) {
    evidence_add(finding, name, UNIT_BYTES, value_int(bytes));
}

void evidence_int(Finding *finding, const char *name, int64_t number) {
    evidence_add(finding, name, UNIT_NONE, value_int(number));
}

void evidence_share(Finding *finding, const char *name, double share) {
    evidence_add(finding, name, UNIT_SHARE, value_real(share));
}

void evidence_real(Finding *finding, const char *name, double number) {
    evidence_add(finding, name, UNIT_NONE, value_real(number));
}

void evidence_text(Finding *finding, const char *name, const char *text) {
    evidence_add(finding, name, UNIT_NONE, value_text(text));
}

bool stake_matters(const AnalysisContext *context, int64_t stake_dur, int64_t run_dur, double least_share) {
    enum { LEAST_STAKE_NS = 20 * NS_PER_MS };
    int64_t floor_dur = MIN(LEAST_STAKE_NS, run_dur_of(context, NONE) / 50);
    return stake_dur > 0 && run_dur > 0 && stake_dur >= floor_dur && (double)stake_dur >= least_share * (double)run_dur;
}
