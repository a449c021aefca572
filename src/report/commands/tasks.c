#include <inttypes.h>

#include "analysis/frames/task_links.h"
#include "analysis/frames/task_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef TaskFilter Options;

static const Option option_list[] = {
    NAME_OPTION(name),
    FRAME_OPTION(frame_plus_1),
    {AS_TEXT(task), "task", "ID|NAME", "The critical path into this instance, or into the longest of this name"},
    {0}};

static void add_chain(const Trace *trace, IndexVec path, Text *text) {
    enum { MOST_NAMED = 6 };
    const TaskTable *tasks = &trace->task;
    uint32_t longest = path.at[0], last = path.at[path.count - 1];
    int64_t start_ts = tasks->ts[last], end_ts = start_ts; /* a step may have run in pieces around another */
    if (path.count > MOST_NAMED) text_addf(text, "%s more → ", label_count((int64_t)path.count - MOST_NAMED).text);
    for (size_t i = 0; i < path.count; i++) {
        if (tasks->dur[path.at[i]] > tasks->dur[longest]) longest = path.at[i];
        if (tasks->ts[path.at[i]] != NULL_INT)
            start_ts = MIN(start_ts, tasks->ts[path.at[i]]), end_ts = MAX(end_ts, task_end_ts(tasks, path.at[i]));
        if (i + MOST_NAMED >= path.count)
            text_addf(text, "%s%s", trace_text(trace, tasks->name[path.at[i]]), i + 1 < path.count ? " → " : "");
    }
    if (tasks->ts[last] == NULL_INT)
        text_add(text, ", which never ran");
    else
        text_addf(text, ", %s in all", label_dur(end_ts - start_ts).text);
    if (path.count > 1)
        text_addf(text, "; %s is its longest step, at %s", trace_text(trace, tasks->name[longest]),
                  label_dur(tasks->dur[longest]).text);
    text_add_char(text, '.');
}

static const char *tasks_headline(const AnalysisContext *context, const void *options) {
    TaskFilter filter = *(const Options *)options;
    const Trace *trace = context->trace;
    TaskPath path = task_path_find(context, filter);
    if (path.tasks.count == 0 || tasks_chosen(context, filter).count == 0) return NULL;
    uint32_t last = path.tasks.at[path.tasks.count - 1];
    Text text = {.arena = context->arena};
    if (path.frame == NONE)
        text_addf(&text, "The critical path into %s #%u is ", trace_text(trace, trace->task.name[last]), last);
    else
        text_addf(&text, "The critical path through frame %" PRId64 " (%s%s) is ", trace->frame.number[path.frame],
                  label_dur(trace->frame.dur[path.frame]).text, filter.frame_plus_1 ? "" : ", the worst with tasks");
    add_chain(trace, path.tasks, &text);
    return text_string(&text);
}

static void tasks_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    if (!(brief->headline = tasks_headline(context, &ALL_TASKS))) return;
    brief_set_time_series(brief, task_stats_intervals(context, ALL_TASKS, brief->interval_ns), "task_dur");
    TaskTotalsVec all = task_totals(context, ALL_TASKS);
    EACH_LEADING(const TaskTotals, task, brief, all) {
        brief_add_leader(
            brief, ratio_of(task->critical_frames, task->frame_count),
            text_format(context->arena, "frames that wait for %s", trace_text(context->trace, task->name)));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(critical_path, task_stats_path(context, *options), "Critical path", .text_rows = 25) \
    S(names, task_stats_names(context, *options), "By name", .text_rows = 15) \
    S(longest, task_stats_longest(context, *options), "Longest instances", ONLY_LEADERS) \
    S(instances, task_stats_instances(context, *options), "Each instance", MAIN_TABLE | NOT_IN_TEXT) \
    S(edges, task_stats_edges(context, *options), "Each dependency", NOT_IN_TEXT)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_tasks = {
    "tasks",
    "Task instances, what each waited for, and the critical path",
    .about =
        "Work is the time of the zones that an instance ran in, and waiting is the time between them. Delay runs from "
        "the end of its last predecessor to its start. The critical path follows the predecessors that ended last, "
        "by default through the worst frame.",
    .example = "weft tasks game.capture --frame 120",
    .options = {option_list, sizeof(Options)},
    .shows_no_names = true,
    .parts = PART(TASKS),
    .headline = tasks_headline,
    .missing =
        "The trace has no tasks. Engine captures hold them from version 2, and a program can mark them with weft/record.h.",
    .sections = sections,
    .brief_title = "Tasks",
    .brief = tasks_brief,
};
