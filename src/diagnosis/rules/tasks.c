/* Rules about the tasks of a job system. */
#include "analysis/frames/task_stats.h"
#include "diagnosis/breakdown.h"
#include "diagnosis/rules.h"

static void find_critical_tasks(const AnalysisContext *context, UNUSED const Diagnosis *diagnosis, FindingVec *found) {
    enum { LEAST_FRAMES = 2, MOST_NAMED = 3 };
    const double least_share_of_frames = 0.5;
    const Trace *trace = context->trace;
    TaskTotalsVec all = task_totals(context, ALL_TASKS);
    Finding *finding = NULL;
    Breakdown times = {NULL, "Time on the critical paths of frames", UNIT_DUR};
    size_t named = 0;
    VEC_EACH(const TaskTotals, task, all) {
        double share = ratio_of(task->critical_frames, task->frame_count);
        if (share < least_share_of_frames || task->critical_frames < LEAST_FRAMES || named++ >= MOST_NAMED) continue;
        const char *name = trace_text(trace, task->name);
        if (!finding) {
            IndexVec longest = tasks_longest(context, (TaskFilter){name});
            finding = finding_new(context, found, &rule_critical_tasks, NONE, task->critical_dur, "tasks");
            finding->culprit = name;
            times.finding = finding;
            if (longest.count > 0)
                finding->focus = span_from(trace->task.ts[longest.at[0]], trace->task.dur[longest.at[0]]);
        }
        breakdown_add(&times, text_format(context->arena, "%s, in %s of the frames", name, label_share(share).text),
                      task->critical_dur, named == 1);
        evidence_text(finding, text_format(context->arena, "task_%zu", named), name);
        evidence_share(finding, text_format(context->arena, "share_%zu", named), share);
        evidence_dur(finding, text_format(context->arena, "dur_%zu", named), task->critical_dur);
    }
}

const Rule rule_critical_tasks = {
    .name = "critical_tasks",
    .severity = SEVERITY_INFO,
    .cause = CAUSE_NONE,
    .advice = "Shorten or split that task, or start it sooner.",
    .needs = PART(TASKS),
    .ranks_last = true,
    .help = "Frames usually wait for the same tasks.",
    .threshold = "a task is on the critical path of half the frames, and of two",
    .stake = "the time there of the first that it names",
    .sentence = "Frames usually wait for {task_1} (on the critical path of {share_1} of them, {dur_1} in all)"
                "[, and for {task_2} ({share_2}, {dur_2})][, and for {task_3} ({share_3}, {dur_3})].",
    .stands_alone = true,
    .find = find_critical_tasks,
};
