#include <inttypes.h>

#include "analysis/frames/critical_path.h"
#include "analysis/frames/task_links.h"
#include "analysis/frames/task_stats.h"
#include "cli/headline.h"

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

static const char *tasks_headline(const AnalysisContext *context) {
    const Trace *trace = context->trace;
    CriticalPath path = critical_path_find(context);
    if (path.tasks.count == 0 || tasks_chosen(context).count == 0) return NULL;
    uint32_t last = path.tasks.at[path.tasks.count - 1];
    Text text = {.arena = context->arena};
    if (path.frame == NONE)
        text_addf(&text, "The critical path into %s #%u is ", trace_text(trace, trace->task.name[last]), last);
    else
        text_addf(&text, "The critical path through frame %" PRId64 " (%s%s) is ", trace->frame.number[path.frame],
                  label_dur(trace->frame.dur[path.frame]).text, context->frame_plus_1 ? "" : ", the worst with tasks");
    add_chain(trace, path.tasks, &text);
    return text_string(&text);
}

static const char *name_label(Arena *arena, const ResultTable *names, size_t row) {
    return text_format(arena, "frames that wait for %s", result_text(names, row, "name"));
}

const Command command_tasks = {
    "tasks",
    "Task instances, what each waited for, and the critical path",
    .about =
        "Work is the time of the zones that an instance ran in, and waiting is the time between them. Delay runs from "
        "the end of its last predecessor to its start. The critical path follows the predecessors that ended last, "
        "through the worst frame unless told.",
    .example = "weft tasks game.capture --frame 120",
    .options = OPTION_BIT(TASK) | OPTION_BIT(FRAME) | OPTION_BIT(NAME),
    .parts = PART_TASKS,
    .headline = tasks_headline,
    .missing =
        "The trace has no tasks. Engine captures hold them from version 2, and a program can mark them with weft/record.h.",
    .sections = (const Section[]){{"critical_path", "Critical path", task_stats_path, .text_rows = 25},
                                  {"names", "By name", task_stats_names, .text_rows = 15},
                                  {"longest", "Longest instances", task_stats_longest, ONLY_LEADERS},
                                  {"instances", "Each instance", task_stats_instances, MAIN_TABLE | NOT_IN_TEXT},
                                  {"edges", "Each dependency", task_stats_edges, NOT_IN_TEXT},
                                  {0}},
    .brief = {"Tasks", task_stats_intervals, "task_dur", task_stats_names, "critical_share", name_label},
};
