/* Rules about the critical path of the run. Each is a cause, and one function makes the findings of all. */
#include "analysis/dotnet/snapshot_collections.h"
#include "analysis/tally.h"
#include "diagnosis/advice.h"
#include "diagnosis/blame_words.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/drilldown.h"
#include "diagnosis/rules.h"
#include "model/own_code.h"

static const double LEAST_SHARE = 0.1, WARNING_SHARE = 0.2, WARNING_SHARE_OF_CAUSE = 0.35;

typedef struct {
    const AnalysisContext *context;
    const Diagnosis *diagnosis;
    FindingVec *found;
    int64_t dur, cause_durs[CAUSE_COUNT];
    size_t counts[CAUSE_COUNT]; /* of findings so far */
} PathReview;

/* Work that runs alone is a bottleneck only in a program that can use more cores. */
static bool blame_is_serial(const PathReview *review, const Blame *blame) {
    const double least_parallel_share = 0.05, least_share = 0.3;
    const Workload *workload = &review->diagnosis->workload;
    return blame->cause == CAUSE_CPU && workload->is_whole && workload->cores >= 2 &&
           blame->parallel_dur < blame->dur / 2 &&
           ratio_of(blame->dur - blame->parallel_dur, review->dur) >= least_share &&
           ratio_of(coverage_within(&workload->parallel, workload->span), review->dur) >= least_parallel_share;
}

static const Rule *rule_of(const PathReview *review, const Blame *blame) {
    static const Rule *const rules[CAUSE_COUNT] = {
        [CAUSE_CPU] = &rule_hot_function,       [CAUSE_ALLOC] = &rule_allocator_time,
        [CAUSE_FAULTS] = &rule_page_faults,     [CAUSE_JIT] = &rule_compiler_wait,
        [CAUSE_EXCEPTION] = &rule_throwing,     [CAUSE_LOCK] = &rule_contended_lock,
        [CAUSE_SLEEP] = &rule_sleeping,         [CAUSE_IO] = &rule_file_io,
        [CAUSE_NO_CORE] = &rule_starved_threads};
    if (blame->is_runtime_startup) return &rule_runtime_startup;
    if (blame->cause == CAUSE_STARVATION) return &rule_blocked_pool;
    if (blame_is_serial(review, blame)) return &rule_serial_bottleneck;
    if (blame->cause == CAUSE_FAULTS && blame->waited_dur > blame->dur / 2) return &rule_hard_faults;
    if (blame->cause == CAUSE_NO_CORE && blame->parallel_dur > blame->dur / 2) return &rule_idle_while_ready;
    return rules[blame->cause] ? rules[blame->cause] : &rule_outside_wait;
}

/* What a runtime does as it starts, with no own code on the stack, is little that the user can mend. */
static bool blame_is_problem(const PathReview *review, const Blame *blame) {
    const double share_without_culprit = 0.5, share_of_no_core = 0.25, share_of_event_loop = 0.5;
    double share = ratio_of(blame->dur, review->dur);
    bool rests = blame->cause == CAUSE_SLEEP || blame->cause == CAUSE_WAIT;
    if (blame->cause == CAUSE_NO_CORE) return share >= share_of_no_core;
    if (blame_is_unexplained(blame) ||
        (rests && !review->diagnosis->workload.is_whole && !review->diagnosis->workload.sampled))
        return false;
    if (blame->activity == ACTIVITY_IDLE)
        return share >= share_of_event_loop &&
               review->context->trace->process.recorded[review->diagnosis->workload.upid] == RECORDED_WHOLE;
    if (blame->site == NONE && blame->activity == ACTIVITY_RUNNING) return share >= share_without_culprit;
    return share >= WARNING_SHARE ||
           (review->counts[blame->cause] == 0 &&
            ratio_of(review->cause_durs[blame->cause], review->dur) >= WARNING_SHARE_OF_CAUSE);
}

static void drilldown_set(const AnalysisContext *context, const Workload *workload, const Blame *blame,
                          Finding *finding) {
    Drilldown *drilldown = &finding->drilldown;
    if (workload->sampled && blame->stack == NONE) {
        *drilldown = (Drilldown){blame->cause == CAUSE_LOCK ? "locks" : blame->cause == CAUSE_ALLOC ? "gc" : "why"};
    } else if (blame->cause == CAUSE_NO_CORE || blame->stack == NONE) {
        *drilldown = (Drilldown){blame->cause != CAUSE_NO_CORE && blame->culprit ? "slices" : "threads"};
    } else if (blame->cause == CAUSE_LOCK && blame->waits > 0) {
        *drilldown = (Drilldown){"locks"};
    } else {
        *drilldown = (Drilldown){"tree", {{"weight", "wall"}, drilldown_into(context, blame->site)}};
    }
    if (blame->process_count > 1) drilldown->program = text_or_null(trace_text(context->trace, blame->program));
}

/* Memory and exceptions cost their culprit time of its own too, which mending them gives back. Where time is shared
 * out among threads, the holder of a lock or the peer of a socket gets as much as each thread that it holds up. */
static int64_t rank_dur_of(const PathReview *review, const Blame *blame) {
    bool is_shared_out =
        (blame->cause == CAUSE_LOCK || blame->cause == CAUSE_WAIT) && review->diagnosis->workload.sampled;
    if (!is_shared_out && blame->cause != CAUSE_ALLOC && blame->cause != CAUSE_FAULTS &&
        blame->cause != CAUSE_EXCEPTION && blame->cause != CAUSE_IO)
        return blame->dur;
    VEC_EACH(const Blame, other, review->diagnosis->run.blames) {
        if (other == blame) break;
        if (((is_shared_out && (blame->cause == CAUSE_LOCK || other->cause == CAUSE_SLEEP)) ||
             (other->cause == CAUSE_CPU && other->culprit == blame->culprit)) &&
            other->program == blame->program && blame->dur >= other->dur / 3 * 2)
            return other->dur + 1;
    }
    return blame->dur;
}

/* A .NET process that exits waits for the thread that writes its trace, which sleeps a tenth of a second at a time. */
static bool blame_is_tracers(const Trace *trace, const Blame *blame) {
    if (thread_serves_traces(trace, blame->utid) || java_stack_is_recorders(trace, blame->stack)) return true;
    bool is_in_runtime = false;
    for (uint32_t frame = blame->cause == CAUSE_SLEEP ? blame->stack : NONE; frame != NONE;
         frame = trace->stack.parent_id[frame]) {
        const char *module = trace_text(trace, trace->stack.module[frame]);
        if (strcmp(module, "libcoreclr.so") == 0)
            is_in_runtime = true;
        else if (!module_is_system(module))
            return false;
    }
    return is_in_runtime;
}

static void blame_review(PathReview *review, const Blame *blame) {
    enum { MOST_OF_A_CAUSE = 3, LEAST_SAMPLES = 5 };
    const AnalysisContext *context = review->context;
    const Diagnosis *diagnosis = review->diagnosis;
    size_t count = review->counts[blame->cause];
    bool is_problem = blame_is_problem(review, blame) && blame->cause != CAUSE_CPU;
    if (!stake_matters(context, blame->dur, review->dur,
                       is_problem ? 0
                       : count    ? WARNING_SHARE
                                  : LEAST_SHARE) ||
        count == MOST_OF_A_CAUSE || blame_is_tracers(context->trace, blame) ||
        (blame->samples > 0 && blame->samples < LEAST_SAMPLES && blame->waited_dur < blame->dur / 2) ||
        (blame->activity == ACTIVITY_IDLE && (!diagnosis->workload.is_whole || blame->cause == CAUSE_NO_CORE)))
        return;
    const Rule *rule = rule_of(review, blame);
    Finding *finding =
        finding_new(context, review->found, rule, thread_process(context->trace, blame->utid), blame->dur, NULL);
    finding_blame(context, diagnosis, &diagnosis->run, blame, finding);
    drilldown_set(context, &diagnosis->workload, blame, finding);
    breakdown_add_blames(context, (Breakdown){finding, "The critical path of the run", UNIT_DUR, review->dur},
                         &diagnosis->run, NULL, blame);
    review->counts[blame->cause]++;
    is_problem |= rule == &rule_serial_bottleneck;
    finding->is_on_path = true;
    finding->ranks_last = diagnosis->has_frames;
    finding->severity = is_problem && !diagnosis->has_frames ? SEVERITY_WARNING : SEVERITY_INFO;
    finding->whole_dur = review->dur;
    finding->focus = blame->longest;
    if (is_problem) finding->rank_dur = rank_dur_of(review, blame);
    if (rule == &rule_serial_bottleneck)
        finding->cause = CAUSE_SERIAL, finding->advice = advice_for_cause(CAUSE_SERIAL);
    if (rule->advice) finding->advice = rule->advice;
    evidence_text(finding, "thread", thread_phrase(context->arena, context->trace, blame->utid));
    evidence_int(finding, "cores", diagnosis->workload.cores);
    evidence_share(finding, "alone_share", ratio_of(blame->dur - blame->parallel_dur, blame->dur));
    if (is_problem && ratio_of(blame->dur, review->dur) < WARNING_SHARE)
        evidence_share(finding, "rest_share", ratio_of(review->cause_durs[blame->cause] - blame->dur, review->dur));
}

/* Says which programs a build or a script waits for. */
static void processes_review(const PathReview *review) {
    enum { LEAST_PROCESSES = 4, MOST_NAMED = 3 };
    const AnalysisContext *context = review->context;
    const Trace *trace = context->trace;
    const Diagnosis *diagnosis = review->diagnosis;
    if (!diagnosis->workload.is_whole || diagnosis->workload.member_count < LEAST_PROCESSES) return;
    Tally programs = tally_new(context->arena);
    for (uint32_t upid = 0; upid < trace->process.table.count; upid++)
        if (diagnosis->on_path[upid] > review->dur / (10 * (int64_t)diagnosis->workload.member_count) &&
            diagnosis->workload.is_member[upid])
            tally_add(&programs, trace->process.name[upid], diagnosis->on_path[upid], upid);
    tally_sort(&programs, TALLY_BY_SUM);
    if (programs.count < 2) return;
    Finding *finding =
        finding_new(context, review->found, &rule_critical_processes, NONE, programs.groups.at->sum, "why");
    finding->culprit = text_or_null(trace_text(trace, key_low(programs.groups.at->key)));
    finding->whole_dur = review->dur;
    evidence_count(finding, "count", programs.count);
    evidence_count(finding, "processes", (int64_t)diagnosis->workload.member_count);
    Breakdown breakdown = {finding, "The programs on the critical path", UNIT_DUR, review->dur};
    TALLY_EACH(program, programs) {
        breakdown_add(&breakdown, trace_text(trace, key_low(program->key)), program->sum, program == programs.groups.at)
            ->count = program->count;
    }
    for (size_t i = 0; i < MIN(programs.groups.count, MOST_NAMED); i++) {
        const Group *program = &programs.groups.at[i];
        evidence_text(finding, text_format(context->arena, "program_%zu", i + 1),
                      text_or_null(trace_text(trace, key_low(program->key))));
        evidence_share(finding, text_format(context->arena, "share_%zu", i + 1), ratio_of(program->sum, review->dur));
        evidence_count(finding, text_format(context->arena, "count_%zu", i + 1),
                       program->count > 1 ? program->count : NULL_INT);
    }
}

static void find_on_path(const AnalysisContext *context, const Diagnosis *diagnosis, FindingVec *found) {
    enum { MOST_REVIEWED = 200 };
    PathReview review = {context, diagnosis, found, blames_dur(&diagnosis->run)};
    if (!diagnosis_has_path(diagnosis) || diagnosis_has_requests(diagnosis)) return;
    VEC_EACH(const Blame, blame, diagnosis->run.blames) {
        if (blame->activity != ACTIVITY_IDLE && (blame->site != NONE || blame->activity != ACTIVITY_RUNNING))
            review.cause_durs[blame->cause] += blame->dur;
    }
    for (size_t i = 0; i < MIN(diagnosis->run.blames.count, MOST_REVIEWED); i++)
        blame_review(&review, &diagnosis->run.blames.at[i]);
    processes_review(&review);
}

#define ON_PATH(NAME, CAUSE, HELP) \
    .name = #NAME, .severity = SEVERITY_WARNING, .cause = CAUSE, \
    .needs = PART(SCHED) | PART(CONTENTION) | PART(SAMPLES), .help = HELP, .stake = "that time", .find = find_on_path
#define USUAL_PATH_RULE(NAME, CAUSE, HELP) \
    const Rule rule_##NAME = {ON_PATH(NAME, CAUSE, HELP), .threshold = "it takes 10% of the critical path", \
                              .sentence = ON_PATH_SENTENCE}

USUAL_PATH_RULE(allocator_time, CAUSE_ALLOC,
                "A function spends its time in the allocator, or in the collections that it brings on.");
USUAL_PATH_RULE(page_faults, CAUSE_FAULTS, "A function keeps touching memory that is new.");
USUAL_PATH_RULE(throwing, CAUSE_EXCEPTION, "A function spends its time throwing.");
USUAL_PATH_RULE(compiler_wait, CAUSE_JIT, "A function waits for code to be compiled.");
USUAL_PATH_RULE(contended_lock, CAUSE_LOCK, "A function waits for a mutex, monitor or semaphore.");
USUAL_PATH_RULE(blocked_pool, CAUSE_STARVATION, "A function blocks a thread of .NET's pool, on a task or a handle.");
USUAL_PATH_RULE(sleeping, CAUSE_SLEEP, "A function sleeps, or waits until it times out.");
USUAL_PATH_RULE(file_io, CAUSE_IO, "A function waits for a file, or spends its time in the calls that read and write.");
USUAL_PATH_RULE(outside_wait, CAUSE_WAIT, "A function waits for something that the trace does not show at work.");

const Rule rule_runtime_startup = {
    .name = "runtime_startup",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_CPU,
    .needs = PART(SCHED),
    .help = "A .NET program is so short that the runtime's start-up is much of it.",
    .threshold = "it takes 10% of the critical path",
    .stake = "that time",
    .sentence =
        "The .NET runtime's start-up takes {stake_share} of the run ({stake}), before any of the program's own code runs.",
    .find = find_on_path,
};

const Rule rule_serial_bottleneck = {
    ON_PATH(serial_bottleneck, CAUSE_SERIAL,
            "One function runs while the other cores idle, in a program that can use them."),
    .threshold = "it runs alone for 30% of a command in which two threads run at once for 5%",
    .sentence =
        "{who} runs for {stake_share} of the run ({stake}), and for {alone_share} of that alone on {cores} cores" BLAME_DETAIL
        ".",
};

const Rule rule_starved_threads = {
    ON_PATH(starved_threads, CAUSE_NO_CORE, "The critical path waits for a core that other programs have."),
    .threshold = "that takes 10% of it; a warning from 25%",
    .sentence =
        "Other programs kept {process} off a core for {stake_share} of the run ({stake})[: {rival} had it for {rival_share} of that]; "
        "{thread} waited most, and for {focus_dur} at {focus_ts}.",
};

const Rule rule_idle_while_ready = {
    ON_PATH(idle_while_ready, CAUSE_NO_CORE, "The scheduler leaves a core idle that the critical path could use."),
    .advice = "Look for affinity masks and parked cores.",
    .threshold = "as for `starved_threads`, where most of the time is in delays of 20 ms or more beside an idle core",
    .sentence =
        "A core idled while {thread} of {process} was ready, for {stake_share} of the run ({stake}); the longest delay was {focus_dur}, at {focus_ts}.",
};

const Rule rule_critical_processes = {
    .name = "critical_processes",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_NONE,
    .advice = "Only these processes hold it up: shorten them, or let them start sooner.",
    .needs = PART(SCHED),
    .ranks_last = true,
    .help = "A build or a script waits for some of its processes.",
    .threshold = "a command has four processes or more",
    .stake = "the time on the critical path of the first program that it names",
    .sentence =
        "The critical path runs through {count} of {processes} processes[: {program_1} has {share_1} of it[, in {count_1} runs]]"
        "[; {program_2} {share_2}[, in {count_2}]][; {program_3} {share_3}[, in {count_3}]].",
    .find = find_on_path,
};
