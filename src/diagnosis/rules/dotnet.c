/* Rules about the .NET runtime: collections, the JIT, exceptions, locks and the thread pool. */
#include "analysis/dotnet/allocation_stats.h"
#include "analysis/dotnet/exception_stats.h"
#include "analysis/dotnet/gc_stats.h"
#include "analysis/dotnet/jit_stats.h"
#include "analysis/dotnet/runtime_startup.h"
#include "analysis/profile/samples.h"
#include "analysis/profile/sites.h"
#include "analysis/tally.h"
#include "analysis/waits/lock_stats.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"
#include "model/java.h"

/* `stack` may be NONE. */
static void finding_blame_stack(const Trace *trace, uint32_t stack, Finding *finding) {
    finding->site = site_in_own_code(trace, finding->stack = stack);
    finding->culprit = text_or_null(trace_text(trace, site_function(trace, finding->site)));
}

/* Adds "TYPE from FUNCTION". `stack` may be NONE. */
static void breakdown_add_type(const AnalysisContext *context, Breakdown *breakdown, Str type, uint32_t stack,
                               int64_t amount, bool is_blamed) {
    uint32_t site = site_in_own_code(context->trace, stack);
    const char *label =
        text_format(context->arena, "%s%s%s", type ? trace_text(context->trace, type) : "A type with no name",
                    site == NONE ? "" : " from ", site == NONE ? "" : site_phrase(context, site));
    breakdown_add(breakdown, label, amount, is_blamed)->site = site;
}

/* Blames the type and the code behind most of what went to one heap, which for Java is NULL_U8. */
static void allocator_blame(const AnalysisContext *context, Finding *finding, uint8_t heap) {
    const Trace *trace = context->trace;
    const AllocationTable *allocations = &trace->allocation;
    AnalysisContext all_threads = context_for_all_threads(context);
    IndexVec rows = allocations_chosen(&all_threads, ALL_ALLOCATIONS);
    Tally stacks = tally_new(context->arena), sites = tally_new(context->arena);
    for (size_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.at[i];
        if (allocations->heap[row] == heap)
            tally_add(&stacks, pair_key(allocations->type[row], allocations->stack_id[row]), allocations->bytes[row],
                      row);
    }
    TALLY_EACH(group, stacks) {
        Str site = site_function(trace, site_in_own_code(trace, key_low(group->key)));
        tally_merge(&sites, pair_key(key_high(group->key), site), group);
    }
    tally_sort(&sites, TALLY_BY_SUM);
    if (sites.sum <= 0 || !key_high(sites.groups.at[0].key)) return;
    const Group *top = &sites.groups.at[0];
    evidence_text(finding, "type", trace_text(trace, key_high(top->key)));
    evidence_share(finding, "type_share", (double)top->sum / (double)sites.sum);
    finding_blame_stack(trace, allocations->stack_id[top->max_row], finding);
    Breakdown breakdown = {finding,
                           heap == HEAP_LARGE   ? "Large allocations"
                           : heap == HEAP_SMALL ? "Small allocations"
                                                : "Allocations",
                           UNIT_BYTES, sites.sum};
    for (const Group *group = top; group < top + sites.groups.count && breakdown_has_room(&breakdown, false); group++)
        breakdown_add_type(context, &breakdown, key_high(group->key), allocations->stack_id[group->max_row], group->sum,
                           group == top);
}

/* Blames the code that waited longest in System.gc(). */
static void system_gc_blame(const AnalysisContext *context, Finding *finding) {
    const Trace *trace = context->trace;
    const WaitSampleTable *waits = &trace->wait_sample;
    Str call = strings_find(&trace->strings, bytes_of("System.gc"));
    Tally sites = tally_new(context->arena);
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (waits->call[row] && waits->call[row] == call && thread_process(trace, waits->utid[row]) == finding->upid &&
            scope_has_time(&context->scope, waits->ts[row]))
            tally_add(&sites, site_function(trace, site_in_own_code(trace, waits->stack_id[row])),
                      int_or(waits->dur[row], 0), row);
    tally_sort(&sites, TALLY_BY_SUM);
    if (sites.count == 0 || sites.groups.at->sum <= sites.sum / 2) return;
    finding_blame_stack(trace, waits->stack_id[sites.groups.at->max_row], finding);
    if (finding->site != NONE) evidence_text(finding, "caller", site_phrase(context, finding->site));
}

/* Adds what set off the collections that cost most. */
static void gc_trigger_add(const AnalysisContext *context, Finding *finding, const GcTotals *gc) {
    const Trace *trace = context->trace;
    const Group *costliest = collections_by_reason(context, OWN_COLLECTIONS).groups.at;
    const char *reason = trace_text(trace, trace->gc.reason[costliest->max_row]);
    uint8_t generation = trace->gc.generation[costliest->max_row];
    if (generation == NULL_U8 || !*reason) return;
    bool large = strcmp(reason, "AllocLarge") == 0 || strcmp(reason, "OutOfSpaceLOH") == 0;
    bool small = strcmp(reason, "AllocSmall") == 0 || strcmp(reason, "OutOfSpaceSOH") == 0;
    bool is_java = trace->gc.collector[costliest->max_row],
         any = is_java && pattern_matches(
                              "*Allocation*,G1 Evacuation Pause,G1 Compaction Pause,G1 Preventive*,Ergonomics", reason);
    evidence_text(finding, "generation",
                  is_java && generation == JAVA_OLD ? "old or full" : generation_name(trace, costliest->max_row));
    evidence_count(finding, "collections", gc->by_generation[generation]);
    evidence_count(finding, "triggered", costliest->count);
    evidence_text(finding, "trigger",
                  large                         ? "large allocations"
                  : small                       ? "small allocations"
                  : any                         ? "allocations"
                  : strstr(reason, "LowMemory") ? "low memory"
                  : strstr(reason, "Induced")   ? "calls to GC.Collect"
                                                : reason);
    if (pattern_matches("Induced,InducedNotForced,InducedCompacting,InducedAggressive,System.gc()", reason))
        finding->advice = "Remove those calls, and leave it to the runtime when to collect.";
    if (strcmp(reason, "System.gc()") == 0) system_gc_blame(context, finding);
    if (large || small || any) allocator_blame(context, finding, large ? HEAP_LARGE : small ? HEAP_SMALL : NULL_U8);
}

static void find_gc_pauses(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    enum { LONG_PAUSE_NS = 100 * NS_PER_MS };
    const GcTable *gcs = &context->trace->gc;
    GcTotalsVec all = gc_totals(context, OWN_COLLECTIONS);
    VEC_EACH(const GcTotals, gc, all) {
        int64_t max_dur = percentile_of(gc->pauses, 100), run_dur = run_dur_of(context, gc->upid);
        bool heavy = stake_matters(context, gc->pause_dur, run_dur, 0.05);
        if (!heavy && max_dur < LONG_PAUSE_NS) continue;
        Finding *finding = finding_new(context, found, heavy ? &rule_gc_time : &rule_gc_long_pause, gc->upid,
                                       heavy ? gc->pause_dur : max_dur, "gc");
        AnalysisContext process = context_for_process(context, gc->upid);
        uint32_t longest = collections_longest(&process, OWN_COLLECTIONS).at[0];
        finding->focus = span_from(gcs->pause_ts[longest], max_dur);
        if (heavy) {
            evidence_share(finding, "share", ratio_of(gc->pause_dur, run_dur));
            breakdown_add(&(Breakdown){finding, "Pauses, as a share of the run", UNIT_DUR, run_dur}, "All collections",
                          gc->pause_dur, true);
            gc_trigger_add(&process, finding, gc);
        } else {
            evidence_text(finding, "generation", generation_name(context->trace, longest));
            evidence_dur(finding, "median", percentile_of(gc->pauses, 50));
        }
    }
}

/* The requests' time in the function that allocates is at stake too, since that mostly clears and copies the objects.
 */
static void find_large_objects(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_COLLECTIONS = 5 };
    const Trace *trace = context->trace;
    const GcTable *gcs = &trace->gc;
    uint32_t upid = diagnosis->service.upid;
    int64_t count = 0, pause_dur = 0, run_dur = run_dur_of(context, upid);
    for (uint32_t row = 0; row < gcs->table.count; row++)
        if (gcs->upid[row] == upid && scope_has_time(&context->scope, gcs->ts[row]) &&
            pattern_matches("AllocLarge,OutOfSpaceLOH", trace_text(trace, gcs->reason[row])))
            count++, pause_dur += int_or(gcs->pause_dur[row], 0);
    if (count < MAX(LEAST_COLLECTIONS, run_dur / NS_PER_SECOND)) return;
    Finding *finding = finding_new(context, found, &rule_large_objects, upid, pause_dur, "allocs");
    AnalysisContext process = context_for_process(context, upid);
    breakdown_add(&(Breakdown){finding, "Pauses, as a share of the run", UNIT_DUR, run_dur},
                  "Full collections for large objects", pause_dur, true)
        ->count = count;
    allocator_blame(&process, finding, HEAP_LARGE);
    VEC_EACH(const Blame, blame, diagnosis->service.blames.blames) {
        if (blame->cause == CAUSE_ALLOC || blame->cause == CAUSE_FAULTS ||
            (finding->site != NONE && blame->culprit == site_label(trace, finding->site)))
            finding->rank_dur += blame->dur;
    }
    evidence_text(finding, "who", site_phrase(context, finding->site));
    evidence_count(finding, "collections", count);
    evidence_share(finding, "share", ratio_of(pause_dur, run_dur));
}

const Rule rule_large_objects = {
    .name = "large_objects",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_ALLOC,
    .advice = "Rent such buffers from ArrayPool, or work in pieces of under 85 kB.",
    .is_from_runtime = true,
    .needs = PART(GC),
    .help = "A service allocates large objects, which set off full collections.",
    .threshold = "they set off five collections, and one a second",
    .stake = "the pauses",
    .sentence =
        "[{who}|The service] allocates large objects[, mostly {type}], which set off {collections} full collections. "
        "Those paused it for {stake}, {share} of the run.",
    .find = find_large_objects,
};

const Rule rule_gc_time = {
    .name = "gc_time",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_ALLOC,
    .is_from_runtime = true,
    .needs = PART(GC),
    .help = "Collections stop the program for much of its run.",
    .threshold = "pauses take 5%",
    .stake = "the pauses",
    .sentence = "GC paused {process} for {at_least}{share} of the run ({stake}, longest {focus_dur})"
                "[; {triggered} of {collections} {generation} collection{collections?|s} "
                "{triggered?was|were} caused by {trigger}[, mostly in {caller}]"
                "[, {type_share} of whose bytes were {type}[ from {culprit:short}]]].",
    .stands_alone = true,
    .find = find_gc_pauses,
};

const Rule rule_gc_long_pause = {
    .name = "gc_long_pause",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_ALLOC,
    .advice = "Keep fewer objects alive, since a collection takes as long as what survives it.",
    .is_from_runtime = true,
    .needs = PART(GC),
    .help = "One collection stops the program for long.",
    .threshold = "pauses take less than 5%, but one takes 100 ms",
    .stake = "that pause",
    .sentence = "One [{generation} ]collection, at {focus_ts}, paused {process} for {stake}; "
                "the median pause is {median}.",
    .stands_alone = true,
    .find = find_gc_pauses,
};

/* What the runtime compiles for its own start-up is not the user's to mend. */
static int64_t jit_dur_after_startup(AnalysisContext process, uint32_t upid, int64_t whole_dur) {
    int64_t end_ts = runtime_startup_end_ts(process.trace, upid);
    if (end_ts <= process.scope.start_ts) return whole_dur;
    process.scope.start_ts = end_ts;
    Tally after = compilations_tally(&process, ALL_COMPILATIONS, NULL);
    return after.count > 0 ? after.groups.at->extra[JIT_FOREGROUND_DUR] : 0;
}

static void find_jit_time(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    Tally processes = compilations_tally(context, ALL_COMPILATIONS, NULL);
    TALLY_EACH(group, processes) {
        uint32_t upid = key_low(group->key);
        int64_t dur = group->extra[JIT_FOREGROUND_DUR];
        if (!stake_matters(context, dur, run_dur_of(context, upid), 0.05)) continue;
        AnalysisContext process = context_for_process(context, upid);
        if (!stake_matters(context, jit_dur_after_startup(process, upid, dur), run_dur_of(context, upid), 0.05))
            continue;
        Tally modules =
            compilations_tally(&process, (CompilationFilter){.only_foreground = true}, context->trace->jit.module);
        const Group *top = modules.groups.at;
        Finding *finding = finding_new(context, found, &rule_jit_time, upid, dur, "jit");
        finding->drilldown.options[0] = (DrilldownOption){"foreground"};
        finding->culprit = text_or_null(trace_text(context->trace, key_low(top->key)));
        evidence_share(finding, "share", ratio_of(dur, run_dur_of(context, upid)));
        evidence_share(finding, "culprit_share", ratio_of(top->extra[JIT_FOREGROUND_DUR], dur));
    }
}

const Rule rule_jit_time = {
    .name = "jit_time",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_JIT,
    .is_from_runtime = true,
    .needs = PART(JIT),
    .help = "Threads wait for their methods to be compiled.",
    .threshold = "callers wait 5% for the JIT, apart from the runtime's start-up",
    .stake = "that wait",
    .sentence = "{threads} waited {at_least}{stake} for the JIT, {share} of the run"
                "[; {culprit_share} of that was for {culprit}].",
    .stands_alone = true,
    .find = find_jit_time,
};

/* Without those that only pass an exception on. By own function and type, most first. */
static Tally first_throws_by_site(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    IndexVec rows = throws_chosen(context, NULL);
    const uint32_t *origins = throw_origins(context);
    Tally stacks = tally_new(context->arena), sites = tally_new(context->arena);
    struct {
        Str type;
        uint32_t count;
    } *repeats = arena_alloc(context->arena, (size_t)trace->stack.table.count + 1,
                             sizeof *repeats); /* of a stack's first type */
    VEC_EACH(const uint32_t, row, rows) {
        uint32_t stack = trace->exception.stack_id[*row];
        Str type = trace->exception.type[*row];
        if (origins[*row] != *row) continue;
        if (repeats[stack + 1].count == 0) repeats[stack + 1].type = type;
        if (repeats[stack + 1].type != type || repeats[stack + 1].count++ == 0)
            tally_add(&stacks, pair_key(stack, type), 0, *row);
    }
    TALLY_EACH(first, stacks) {
        Group whole = *first, *group = &whole;
        if (repeats[key_high(group->key) + 1].type == key_low(group->key))
            group->count = repeats[key_high(group->key) + 1].count;
        Str site = site_function(trace, site_in_own_code(trace, site_of_call(trace, key_high(group->key))));
        tally_merge(&sites, pair_key(site, key_low(group->key)), group);
    }
    tally_sort(&sites, TALLY_BY_COUNT);
    return sites;
}

static void throws_breakdown_add(const AnalysisContext *context, Tally sites, Finding *finding) {
    const Trace *trace = context->trace;
    Breakdown breakdown = {finding, "Exceptions, each counted where it was first thrown", UNIT_COUNT, sites.count};
    breakdown_add(&breakdown, "All", sites.count, false);
    for (size_t i = 0; i < sites.groups.count && breakdown_has_room(&breakdown, false); i++) {
        const Group *group = &sites.groups.at[i];
        breakdown_add_type(context, &breakdown, key_low(group->key),
                           site_of_call(trace, trace->exception.stack_id[group->max_row]), group->count, i == 0);
    }
}

static void find_exceptions(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_THROWS = 100, LEAST_PER_SECOND = 100, USUAL_THROW_NS = 20 * NS_PER_US };
    const Trace *trace = context->trace;
    Tally processes = throws_by_process(context, NULL);
    TALLY_EACH(throws, processes) {
        uint32_t upid = key_low(throws->key);
        int64_t run_dur = run_dur_of(context, upid);
        double per_second = value_number(value_per_second(throws->count, run_dur));
        if (!stake_matters(context, throws->sum, run_dur, 0.02) &&
            !(per_second >= LEAST_PER_SECOND && throws->count >= LEAST_THROWS))
            continue;
        /* Where handlers are not recorded the cost is not known, and a usual one serves for ranking only. */
        Finding *finding = finding_new(context, found, &rule_exceptions, upid,
                                       int_or(throws->sum, throws->count * USUAL_THROW_NS), "exceptions");
        AnalysisContext process = context_for_process(context, upid);
        Tally sites = first_throws_by_site(&process);
        if (sites.count == 0) sites = throws_by_site(&process, NULL);
        const Group *top = sites.groups.at;
        finding_blame_stack(trace, site_of_call(trace, trace->exception.stack_id[top->max_row]), finding);
        bool is_one_thrower =
            finding->site != NONE && site_is_own(trace, finding->site) && top->count >= sites.count / 10 * 9;
        VEC_EACH(const Blame, blame, diagnosis->service.blames.blames) {
            if (is_one_thrower && blame->culprit == site_label(trace, finding->site))
                finding->rank_dur = MAX(finding->rank_dur, blame->dur);
        }
        evidence_text(finding, "who", is_one_thrower ? site_phrase(context, finding->site) : NULL);
        evidence_count(finding, "throws", sites.count);
        evidence_real(finding, "per_second", value_number(value_per_second(sites.count, run_dur)));
        evidence_dur(finding, "dispatch", throws->sum);
        evidence_share(finding, "share", ratio_of(throws->sum, run_dur));
        evidence_text(finding, "type", text_or_null(trace_text(trace, key_low(top->key))));
        evidence_share(finding, "type_share", ratio_of(top->count, sites.count));
        throws_breakdown_add(context, sites, finding);
    }
}

const Rule rule_exceptions = {
    .name = "exceptions",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_EXCEPTION,
    .is_from_runtime = true,
    .needs = PART(EXCEPTIONS),
    .help = "Exceptions are thrown often enough to cost time.",
    .threshold = "dispatch takes 2%, or there are 100 throws at 100 a second",
    .stake = "dispatch; 20 µs a throw where handlers are not recorded",
    .sentence = "{threads} threw {at_least}{throws} exception{throws?|s}, {per_second} a second"
                "[, which took {dispatch} ({share} of the run)]"
                "[; {type_share} of them {type}[ from {who}|[ from {culprit:short}]]].",
    .find = find_exceptions,
};

static void find_lock_waits(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    const Trace *trace = context->trace;
    const ContentionTable *all = lock_waits_table(context);
    bool *has_events = ARENA_ARRAY(context->arena, bool, trace->process.table.count);
    for (uint32_t row = 0; row < trace->contention.table.count; row++)
        has_events[thread_process(trace, trace->contention.utid[row])] = true;
    Tally processes = lock_waits_by_process(context);
    TALLY_EACH(waits, processes) {
        uint32_t upid = key_low(waits->key);
        if (!has_events[upid] || !stake_matters(context, waits->sum, run_dur_of(context, upid), 0.02)) continue;
        Finding *finding = finding_new(context, found, &rule_lock_waits, upid, waits->sum, "locks");
        AnalysisContext process = context_for_process(context, upid);
        Tally sites = lock_waits_by_site(&process);
        uint32_t longest = lock_waits_longest(&process).at[0];
        finding_blame_stack(trace, all->stack_id[sites.groups.at->max_row], finding);
        finding->focus = span_from(all->ts[longest], all->dur[longest]);
        evidence_share(finding, "share", ratio_of(waits->sum, run_dur_of(context, upid)));
        evidence_count(finding, "waits", waits->count);
        evidence_share(finding, "culprit_share", ratio_of(sites.groups.at->sum, sites.sum));
    }
}

const Rule rule_lock_waits = {
    .name = "lock_waits",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_LOCK,
    .is_from_runtime = true,
    .needs = PART(CONTENTION),
    .help = "Threads wait for locks that others hold.",
    .threshold = "waits for locks take 2%",
    .stake = "the waits",
    .sentence = "{threads} waited {at_least}{stake} for locks, {share} of the run, in {waits} wait{waits?|s}"
                "[; {culprit_share} of that in {culprit:short}].",
    .stands_alone = true,
    .find = find_lock_waits,
};

/* The runtime's sampler also sees a thread that waits, outside managed code. */
static void blocked_samples_add(const AnalysisContext *context, uint32_t upid, Tally *stacks) {
    const Trace *trace = context->trace;
    Str pool = strings_find(&trace->strings, bytes_of("pool"));
    Matcher blocking =
        matcher_new(context, "System.Threading.*Wait*,System.Threading.Thread.Sleep*,System.Threading.Thread.Join*");
    const SampleChoice choice = sample_choice_new(context, "external");
    EACH_CHOSEN_SAMPLE(row, choice) {
        uint32_t utid = choice.samples.utid[row], stack = choice.samples.stack_id[row];
        if (pool && stack != NONE && thread_process(trace, utid) == upid && trace->thread.role[utid] == pool &&
            matcher_has(&blocking, trace->stack.function[stack]) && site_is_own(trace, site_in_own_code(trace, stack)))
            tally_add(stacks, stack, sample_dur(&choice, row), row);
    }
}

/* Blames the stack on which the pool's threads blocked longest, if any is known. */
static void blocking_blame(const AnalysisContext *context, Finding *finding) {
    const Trace *trace = context->trace;
    const WaitTable *waits = &trace->wait;
    Tally stacks = tally_new(context->arena);
    for (uint32_t row = 0; row < waits->table.count; row++)
        if (waits->kind[row] == CAUSE_STARVATION && !waits->awaited[row] &&
            trace->thread.upid[waits->utid[row]] == finding->upid)
            tally_add(&stacks, waits->stack_id[row], waits->dur[row], row);
    if (stacks.count == 0) blocked_samples_add(context, finding->upid, &stacks);
    tally_sort(&stacks, TALLY_BY_SUM);
    finding_blame_stack(trace, stacks.count ? key_low(stacks.groups.at->key) : NONE, finding);
    if (finding->stack != NONE &&
        text_starts_with(trace_text(trace, trace->stack.function[finding->stack]), "System.Threading.Thread.Sleep"))
        finding->advice = "Await Task.Delay instead of sleeping on a thread of the pool.";
    Breakdown breakdown = {finding, "Where the pool's threads blocked", UNIT_DUR, stacks.sum};
    for (size_t i = 0; i < stacks.groups.count && breakdown_has_room(&breakdown, false); i++) {
        uint32_t site = site_in_own_code(trace, key_low(stacks.groups.at[i].key));
        if (site != NONE)
            breakdown_add(&breakdown, site_phrase(context, site), stacks.groups.at[i].sum, i == 0)->site = site;
    }
}

/* The pool calls it starvation when queued work has not moved for half a second, so each one stands for that long. */
static void find_pool_starvation(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    enum { STARVATION_NS = 500 * NS_PER_MS };
    const Trace *trace = context->trace;
    const ThreadPoolTable *changes = &trace->thread_pool;
    Str starvation = strings_find(&trace->strings, bytes_of("Starvation"));
    Tally tally = tally_new(context->arena);
    for (uint32_t row = 0; starvation && row < changes->table.count; row++)
        if (changes->reason[row] == starvation && scope_has_process(&context->scope, changes->upid[row]) &&
            scope_has_time(&context->scope, changes->ts[row]))
            tally_add(&tally, changes->upid[row], int_or(changes->workers[row], 0), row);
    TALLY_EACH(group, tally) {
        uint32_t upid = key_low(group->key);
        int64_t stake_dur = MIN(group->count * STARVATION_NS, run_dur_of(context, upid));
        Finding *finding = finding_new(context, found, &rule_pool_starvation, upid, stake_dur, "tree");
        finding->drilldown.options[0] = (DrilldownOption){"thread", "pool"};
        finding->drilldown.options[1] = (DrilldownOption){"bottom-up"};
        if (trace->thread_state.table.count > 0) finding->drilldown.options[2] = (DrilldownOption){"weight", "wall"};
        Breakdown breakdown = {finding, "The thread pool", UNIT_COUNT};
        breakdown_add(&breakdown, "Times that it was starved", group->count, true);
        breakdown_add(&breakdown, "Workers that it grew to", group->max, false);
        blocking_blame(context, finding);
        evidence_text(finding, "who", site_phrase(context, finding->site));
        evidence_count(finding, "times", group->count);
        evidence_count(finding, "workers", group->max);
    }
}

const Rule rule_pool_starvation = {
    .name = "pool_starvation",
    .severity = SEVERITY_WARNING,
    .cause = CAUSE_STARVATION,
    .needs = PART(CONTENTION),
    .help = "Threads of the pool block, so work waits in its queue.",
    .threshold = "the thread pool reports starvation",
    .stake = "half a second each time, which is how long the pool waits",
    .sentence = "The thread pool of {process} was starved {times?once|{times} times}, and grew to {workers} workers: "
                "queued work waited while pool threads were blocked[, mostly in {who}].",
    .stands_alone = true,
    .find = find_pool_starvation,
};
