#include "decode/linux/function_graph.h"

#include "base/number.h"
#include "model/clock.h"

/* `+ 12.345 us`, whose sign marks a long one. NULL_INT if it is none. */
static int64_t duration_parse(Bytes text) {
    text = bytes_trim(text);
    if (!bytes_cut_suffix(&text, " us")) return NULL_INT;
    if (text.size > 0 && strchr("+!#*@$", text.at[0])) text = bytes_after(text, 1);
    int64_t dur = parse_scaled(bytes_trim(text), 3);
    return dur < 0 ? NULL_INT : MIN(dur, TS_LIMIT / 4);
}

/* `name() {`, `name();` or `}`, after a column of durations if there is one. The brackets may hold arguments, and a
 * comment may follow with a result, a caller or, after `}`, the name. */
static bool call_parse(Bytes text, GraphStep *call) {
    Bytes rest = text, column = bytes_split(&rest, '|');
    *call = (GraphStep){.dur = duration_parse(column)};
    if (column.size < text.size && (call->dur != NULL_INT || bytes_trim(column).size == 0)) text = rest;
    while (call->indent < text.size && text.at[call->indent] == ' ') call->indent++;
    text = bytes_trim(text);
    const uint8_t *comment = bytes_find(text, "/*");
    Bytes code = comment ? bytes_trim(bytes_between(text.at, comment)) : text;
    if (bytes_are(code, "}")) {
        rest = comment ? bytes_between(comment + 2, text.at + text.size) : (Bytes){0};
        call->name = word_take(&rest);
        if (bytes_find(call->name, "=") || bytes_are(call->name, "*/")) call->name.size = 0;
        return call->exits = true;
    }
    call->exits = bytes_cut_suffix(&code, ");");
    call->enters = call->exits || bytes_cut_suffix(&code, ") {");
    rest = bytes_split(&code, '(');
    call->name = word_take(&rest); /* its module may follow */
    return call->enters && call->name.size > 0;
}

static bool cpu_take(Bytes *text, uint16_t *cpu) {
    Bytes rest = *text, number = bytes_split(&rest, ')');
    int64_t value = number.size < text->size ? parse_scaled(bytes_trim(number), 0) : NULL_INT;
    if (value < 0 || value >= LIMIT_CORES) return false;
    *cpu = (uint16_t)value;
    *text = rest;
    return true;
}

/* Takes a column that comes before the durations. One of flags, or of the time since the start, tells nothing. */
static bool column_take(Bytes *text, FtraceLine *line) {
    enum { MOST_FLAGS = 8 };
    Bytes rest = *text, whole = bytes_split(&rest, '|'), column = bytes_trim(whole), after = rest;
    if (whole.size == text->size || column.size == 0 || bytes_find(column, "/*")) return false;
    bool is_first = line->cpu == NULL_U16 && line->tid == NO_TID;
    if (is_first && line->ts == NULL_INT && bytes_find(column, ".") && parse_scaled(column, 9) >= 0) {
        line->ts = parse_scaled(column, 9);
    } else if (duration_parse(column) != NULL_INT) {
        if (!is_first || !cpu_take(&after, &(uint16_t){0})) return false;
    } else if (line->tid != NO_TID || !ftrace_task_parse(column, line)) {
        if (column.size > MOST_FLAGS || !bytes_find(column, ".")) return false;
    }
    *text = rest;
    return true;
}

/* An event is drawn as `name: fields` in a comment, and a marker or a trace_printk() as its bare text. */
static void comment_parse(Bytes text, FtraceLine *line) {
    bytes_cut_suffix(&text, "*/");
    Bytes rest = text = bytes_trim(text), name = word_take(&rest);
    bool is_event = !bytes_find(name, "|") && bytes_cut_suffix(&name, ":");
    line->name = is_event ? name : bytes_of("tracing_mark_write");
    line->text = is_event ? bytes_trim(rest) : text;
}

bool graph_line_parse(Bytes text, FtraceLine *line) {
    *line = (FtraceLine){.ts = NULL_INT, .pid = NULL_INT, .tid = NO_TID, .cpu = NULL_U16};
    const uint8_t *start = text.at;
    while ((line->cpu == NULL_U16 && cpu_take(&text, &line->cpu)) || column_take(&text, line)) continue;
    Bytes rest = text, column = bytes_split(&rest, '|'), code = bytes_trim(text);
    bool has_duration = column.size < text.size && (duration_parse(column) != NULL_INT || bytes_trim(column).size == 0);
    if (text.at == start && !has_duration) return false;
    if (has_duration) code = bytes_trim(rest);
    line->text = text;
    GraphStep call;
    if (bytes_skip(&code, "/*"))
        comment_parse(code, line);
    else if (call_parse(text, &call))
        line->name = bytes_of(call.enters ? "funcgraph_entry" : "funcgraph_exit");
    else if (bytes_find(code, " => "))
        line->name = bytes_of("funcgraph_switch");
    else
        return bytes_find(code, "=========="); /* an arrow at each end of an interrupt */
    return true;
}

struct GraphCall {
    int64_t ts, dur; /* `ts` lacks the `shift` of itself and of the calls around it */
    int64_t shift;
    uint32_t stack, parent, last_child, earlier_sibling, indent;
    Str name;
    bool is_repaired;
};

/* The calls of one thread. Without a column of tasks, a core's first thread is known only once it has left. */
struct GraphStack {
    int64_t ts; /* up to which its calls reach; NULL_INT before the first */
    uint32_t innermost, last_indent;
    int32_t tid;
    uint16_t cpu;
};

static uint32_t *stack_index(FunctionGraph *graph, int32_t tid, uint16_t cpu) {
    return map_at(&graph->stack_indexes, (uint32_t)tid, tid > 0 ? 0 : cpu);
}

static uint32_t stack_of(FunctionGraph *graph, int32_t tid, uint16_t cpu) {
    uint32_t *index = stack_index(graph, tid, cpu);
    if (*index == NONE) {
        *index = (uint32_t)graph->stacks.count;
        *VEC_ADD(graph->kernel->pass->arena, &graph->stacks) = (GraphStack){NULL_INT, NONE, 0, tid, cpu};
    }
    return *index;
}

static uint32_t *core_stack_plus_1(FunctionGraph *graph, uint16_t cpu) {
    uint32_t *stack = VEC_AT(graph->kernel->pass->arena, &graph->core_stacks_plus_1, cpu == NULL_U16 ? 0 : cpu);
    if (*stack == 0) *stack = 1 + stack_of(graph, NO_TID, cpu);
    return stack;
}

/* `task-tid => task-tid` */
static bool switch_take(FunctionGraph *graph, const FtraceLine *line) {
    const uint8_t *arrow = bytes_find(line->text, " => ");
    FtraceLine from, to;
    if (!arrow || !ftrace_task_parse(bytes_between(line->text.at, arrow), &from) ||
        !ftrace_task_parse(bytes_between(arrow + strlen(" => "), line->text.at + line->text.size), &to))
        return false;
    uint32_t *current = core_stack_plus_1(graph, line->cpu);
    GraphStack *stack = &graph->stacks.at[*current - 1];
    int64_t ts = int_or(stack->ts, graph->offset_ns);
    if (stack->tid == NO_TID) stack->tid = from.tid;
    if (stack->tid == from.tid && *stack_index(graph, from.tid, line->cpu) == NONE)
        *stack_index(graph, from.tid, line->cpu) = *current - 1;
    *current = 1 + stack_of(graph, to.tid, line->cpu);
    ftrace_task_see(graph->kernel, ts, &from);
    ftrace_task_see(graph->kernel, ts, &to);
    return true;
}

static void call_open(FunctionGraph *graph, uint32_t stack_index, int64_t ts, const GraphStep *step) {
    Pass *pass = graph->kernel->pass;
    GraphStack *stack = &graph->stacks.at[stack_index];
    uint32_t index = (uint32_t)graph->calls.count, parent = stack->innermost,
             sibling = parent == NONE ? NONE : graph->calls.at[parent].last_child;
    *VEC_ADD(pass->arena, &graph->calls) = (GraphCall){ts,
                                                       0,
                                                       0,
                                                       stack_index,
                                                       parent,
                                                       NONE,
                                                       sibling,
                                                       (uint32_t)step->indent,
                                                       strings_add(&pass->trace->strings, step->name)};
    if (parent != NONE) graph->calls.at[parent].last_child = index;
    stack->innermost = index;
    stack->ts = ts;
}

/* Times are cut to microseconds and durations are not, so the calls inside one may have to move back to fit it. */
static void call_close(FunctionGraph *graph, GraphStack *stack, int64_t dur) {
    GraphCall *calls = graph->calls.at, *call = &calls[stack->innermost];
    int64_t inner_dur = 0;
    for (uint32_t child = call->last_child; child != NONE; child = calls[child].earlier_sibling)
        inner_dur = clock_shift(inner_dur, calls[child].dur);
    call->is_repaired = dur == NULL_INT;
    int64_t end_ts = clock_shift(call->ts, MAX(int_or(dur, stack->ts - call->ts), inner_dur));
    call->dur = end_ts - call->ts;
    stack->ts = end_ts;
    stack->innermost = call->parent;
    for (uint32_t child = call->last_child; child != NONE; child = calls[child].earlier_sibling) {
        calls[child].shift = MIN(end_ts - calls[child].ts - calls[child].dur, 0);
        end_ts = calls[child].ts + calls[child].shift;
    }
}

void graph_step(FunctionGraph *graph, FtraceLine *line, GraphStep step) {
    uint32_t index =
        line->tid == NO_TID ? *core_stack_plus_1(graph, line->cpu) - 1 : stack_of(graph, line->tid, line->cpu);
    GraphStack *stack = &graph->stacks.at[index];
    /* The indent tells of calls whose ends were lost. */
    while (stack->innermost != NONE && graph->calls.at[stack->innermost].indent >= step.indent + !step.enters)
        call_close(graph, stack, NULL_INT);
    bool is_timed = line->ts != NULL_INT,
         is_open = stack->innermost != NONE && graph->calls.at[stack->innermost].indent == step.indent;
    if (!is_timed) line->ts = int_or(stack->ts, graph->offset_ns);
    line->tid = stack->tid;
    if (step.enters) {
        call_open(graph, index, MAX(line->ts, stack->ts), &step);
        if (step.exits) call_close(graph, stack, int_or(step.dur, 0));
    } else if (is_open) {
        call_close(graph, stack, int_or(step.dur, line->ts - graph->calls.at[stack->innermost].ts));
    } else if (step.name.size > 0 && step.dur != NULL_INT) {
        /* Its entry came before the trace, or `tracing_thresh` left it out. It is around any deeper lines before it. */
        bool is_around = stack->last_indent > step.indent;
        int64_t ts =
            !is_around ? MAX(line->ts - (is_timed ? step.dur : 0), stack->ts) : MAX(line->ts, stack->ts) - step.dur;
        call_open(graph, index, clock_shift(ts, 0), &step);
        call_close(graph, stack, step.dur);
    }
    stack->last_indent = (uint32_t)step.indent;
}

bool graph_take(FunctionGraph *graph, FtraceLine *line) {
    if (bytes_are(line->name, "funcgraph_switch")) return switch_take(graph, line);
    GraphStep step;
    if (!call_parse(line->text, &step)) return false;
    graph_step(graph, line, step);
    return true;
}

void graph_finish(FunctionGraph *graph) {
    Kernel *kernel = graph->kernel;
    for (GraphStack *stack = graph->stacks.at; stack && stack < graph->stacks.at + graph->stacks.count; stack++)
        while (stack->innermost != NONE) {
            call_close(graph, stack, NULL_INT);
            pass_note(kernel->pass, HEALTH_OPEN_AT_END, 1, NULL);
        }
    for (size_t i = 0; i < graph->calls.count; i++) {
        GraphCall *call = &graph->calls.at[i];
        const GraphStack *stack = &graph->stacks.at[call->stack];
        if (call->parent != NONE) call->shift += graph->calls.at[call->parent].shift;
        int64_t ts = clock_shift(call->ts, call->shift);
        kernel_add(kernel, (KernelEvent){ts, stack->tid, 0, KERNEL_FUNCTION, call->is_repaired, stack->cpu, call->name,
                                         .dur = call->dur});
        span_cover(&kernel->seen, clock_shift(ts, call->dur));
    }
    arena_release(kernel->pass->arena, graph->calls.at);
}
