#include "import/perf/script_text.h"

#include "base/number.h"
#include "base/units.h"
#include "decode/linux/ftrace_text.h"
#include "import/perf/perf.h"
#include "import/perf/script_records.h"

enum { SURVEY_BYTES = 256 << 10 };

/* `-F +srccode` prints `|12  text`. A task's name may start with `#`, as the lines of `--header` do. */
static bool is_remark(const ScriptWalk *walk) {
    Bytes line = walk->line;
    if (line.at[0] == '|') return line.size > 1 && is_digit(line.at[1]);
    if (line.at[0] != '#') return false;
    ScriptHead head;
    return line.size == 1 || line.at[1] <= ' ' ||
           !(bytes_start_with(walk->lines.rest, bytes_of("\t")) ||
             (script_head_parse(&walk->layout, line, &head) && head.is_padded));
}

/* Text that has been through a mail or a web page has spaces for its tabs, or no indent at all. */
static bool is_untabbed_frame(const ScriptWalk *walk, bool is_head) {
    const ScriptHead *head = &walk->head;
    Bytes rest = walk->line;
    ScriptFrame frame;
    if (!walk->is_under_head && !walk->layout.is_headless) return false;
    if (is_head && (head->anchor == ANCHOR_TIME || head->is_record)) return false;
    bool has_owner = head->tid != NULL_INT ? head->task.size > 0 || head->system.size > 0
                                           : head->task.size > 0 && head->period != NULL_INT;
    if (head->anchor == ANCHOR_EVENT && has_owner) return false; /* a head, if perhaps a damaged one */
    if (!is_hex_word(word_take(&rest)) && !bytes_start_with(bytes_trim(walk->line), bytes_of("0x"))) return false;
    if (!script_frame_parse(walk->line, &frame)) return false;
    size_t width = walk->line.size - rest.size;
    if (is_head && (head->frame.function.size > 0 || (head->has_frame && bytes_find(rest, " [unknown]"))) &&
        head->frame.address != frame.address)
        return false;
    if (walk->layout.anchor == ANCHOR_NONE && width == CODE_WIDTH) return false; /* a head that is only its frame */
    return frame.ends_in_file ||
           (!walk->layout.has_tabs && (width > CODE_WIDTH || (walk->layout.anchor != ANCHOR_NONE && !is_head)));
}

static bool head_fits(const ScriptLayout *layout, const ScriptHead *head) {
    if (head->is_record) return true; /* some have none of the other fields */
    return head->anchor >= layout->anchor &&
           (head->anchor == ANCHOR_TIME || !layout->has_tids || head->tid != NULL_INT);
}

/* What perf prints after a stack stands on the line that would else be blank. */
static bool ends_stack(const ScriptWalk *walk) {
    Lines ahead = walk->lines;
    Bytes next;
    return walk->is_under_frame && walk->line.at[0] == ' ' &&
           !(lines_next(&ahead, &next) && bytes_start_with(next, bytes_of("\t")) && !walk->layout.is_headless);
}

/* SCRIPT_END for a line to step over. */
static ScriptLineKind line_kind(ScriptWalk *walk) {
    Bytes line = walk->line;
    ScriptHead *head = &walk->head;
    if (line.size == 0) return SCRIPT_BLANK;
    if (LIKELY(line.at[0] == '\t' && line.size > CODE_WIDTH && line.at[CODE_WIDTH] == ' ' && line.at[1] != '\t' &&
               line.at[line.size - 1] == ')'))
        return SCRIPT_FRAME;
    if (is_remark(walk)) return SCRIPT_END;
    bool is_head = script_head_parse(&walk->layout, line, head) && head_fits(&walk->layout, head);
    if (line.at[0] == '\t' && !(is_head && head->anchor == ANCHOR_TIME))
        return script_is_detail(line) ? SCRIPT_END : SCRIPT_FRAME;
    if (is_untabbed_frame(walk, is_head)) return SCRIPT_FRAME;
    if (!(is_head && (head->is_padded || head->tid != NULL_INT)) && script_is_message(line)) return SCRIPT_OTHER;
    if (is_head && bytes_are(head->event, "metric")) return SCRIPT_END; /* `-F +metric` repeats a head */
    if (is_head && (head->anchor != ANCHOR_NONE || head->is_record) &&
        (head->task.size > 0 || line.at[0] != ' ' || !script_is_detail(line)))
        return SCRIPT_HEAD;
    if (is_head && head->has_frame && head->is_padded && !walk->is_under_frame && !walk->is_under_head)
        return SCRIPT_HEAD;
    if (script_is_detail(line)) return SCRIPT_END;
    if (is_head && !(walk->is_under_frame && walk->layout.has_tabs)) return SCRIPT_HEAD;
    return ends_stack(walk) && is_hex_word(word_take(&line)) && !memchr(walk->line.at, ':', walk->line.size)
               ? SCRIPT_BLANK
           : is_head ? SCRIPT_HEAD
                     : SCRIPT_OTHER;
}

ScriptLineKind script_walk_next(ScriptWalk *walk) {
    while (lines_next(&walk->lines, &walk->line)) {
        ScriptLineKind kind = line_kind(walk);
        if (kind == SCRIPT_END) {
            if (walk->wants_sources && script_source_parse(walk->line, &walk->source)) return SCRIPT_SOURCE;
            /* Only a place in the source is followed by more of the same stack. */
            if (walk->is_under_frame && walk->line.at[0] == ' ' && !bytes_start_with(walk->line, bytes_of("  ")))
                kind = SCRIPT_BLANK;
            else
                continue;
        }
        if (kind == SCRIPT_HEAD) walk->is_under_head = !walk->head.has_frame || walk->head.anchor != ANCHOR_NONE;
        if (kind == SCRIPT_BLANK) walk->is_under_head = false;
        if (kind != SCRIPT_OTHER) walk->is_under_frame = kind == SCRIPT_FRAME;
        return kind;
    }
    return SCRIPT_END;
}

/* Counts of the first lines of a text, as one layout reads them. */
typedef struct {
    size_t heads, records, others, others_first; /* the last: before any head */
    size_t anchored[ANCHOR_TIME + 1], with_event, with_tid, with_close_period, telling, like_ftrace, steps_back;
    size_t padded_names;   /* that end in the column where perf ends them */
    size_t numbered_names; /* see has_numbered_name() */
    size_t frames, tabbed_frames, frames_in_files;
    size_t stacks; /* whose first frame is just as perf prints it */
    int64_t first_ts, last_ts;
    bool has_small_time; /* under a second, as hardly any since boot is */
} Survey;

static void frame_count(Survey *survey, const ScriptFrame *frame) {
    survey->frames++;
    survey->frames_in_files += frame->ends_in_file;
}

/* Whether the last word of what was taken for a name is more likely a tid, and the tid a period. perf pads a tid to
 * five columns or more, and the number in a name such as `worker 3` is small. */
static bool has_close_period(const ScriptHead *head, Bytes line) {
    Bytes task = head->task, last = word_take_last(&task);
    if (head->ts != NULL_INT || head->tid == NULL_INT || head->period != NULL_INT || head->cpu != NULL_INT ||
        head->pid != NULL_INT || head->event.size == 0 || task.size == 0 || !is_digit(last.at[last.size - 1]))
        return false;
    Bytes before_event = bytes_between(line.at, head->event.at);
    return !bytes_find(bytes_trim(before_event), "  ") && is_digit(last.at[0]) && (last.size > 2 || head->tid < 10000);
}

/* Whether a head has a small number with no padding, and then a time with just the padding that perf gives it. */
static bool has_numbered_name(const ScriptHead *head, Bytes line) {
    enum { MOST_NUMBER = 999, TIME_WIDTH = 14 };
    if (head->ts == NULL_INT || head->tid < 0 || head->tid > MOST_NUMBER || head->task.size == 0) return false;
    Bytes rest = bytes_between(head->task.at + head->task.size, line.at + line.size), number = word_take(&rest);
    size_t before = rest.size;
    Bytes time = word_take(&rest);
    return number.at == head->task.at + head->task.size + 1 && before - rest.size == TIME_WIDTH &&
           time.size < TIME_WIDTH - 1 && head->cpu == NULL_INT && head->pid == NULL_INT;
}

static bool is_kernel_name(Bytes name) {
    for (size_t i = 0; i < name.size; i++)
        if ((uint8_t)(name.at[i] - 'a') > 'z' - 'a' && name.at[i] != '_' && !(i > 0 && is_digit(name.at[i])))
            return false;
    return name.size > 0;
}

/* Whether a head is of one of perf's own events, or of a tracepoint with its fields as the kernel prints them. */
static bool has_known_event(const ScriptHead *head) {
    Bytes name = head->event, first = bytes_split(&name, ':');
    if (head->system.size == 0) return head->text.size == 0 && perf_event_is_usual(first);
    return is_kernel_name(first) && is_kernel_name(name) &&
           (bytes_find(head->text, "=") || bytes_find(head->text, "0x") ||
            bytes_start_with(bytes_trim(head->text), bytes_of("NR ")));
}

/* Whether other text would hardly have such a line. */
static bool head_is_telling(const ScriptHead *head, bool has_padded_name) {
    bool is_whole = head->text.size == 0 || head->has_frame || head->system.size > 0 ||
                    (head->anchor != ANCHOR_NONE && is_hex_word(word_take(&(Bytes){head->text.at, head->text.size})));
    if (has_known_event(head) || (has_padded_name && is_whole && head->anchor != ANCHOR_NONE)) return true;
    if (head->anchor == ANCHOR_TIME)
        return head->is_padded || (is_whole && (head->task.size == 0 || head->tid != NULL_INT)) ||
               (head->event.size > 0 && head->period != NULL_INT);
    return is_whole && (head->is_padded || head->pid != NULL_INT || head->frame.ends_in_file ||
                        (head->system.size > 0 && head->tid != NULL_INT));
}

static void head_count(Survey *survey, const ScriptHead *head, Bytes line) {
    if (head->ts != NULL_INT) {
        if (survey->first_ts == NULL_INT) survey->first_ts = head->ts;
        survey->has_small_time |= head->ts > 0 && head->ts < NS_PER_SECOND;
        survey->steps_back += head->ts < survey->last_ts;
        survey->last_ts = head->ts;
    }
    survey->records += head->is_record;
    if (head->is_record) return;
    survey->heads++;
    survey->anchored[head->anchor]++;
    survey->with_event += head->event.size > 0;
    survey->with_tid += head->tid != NULL_INT;
    bool has_padded_name = line.at[0] == ' ' && head->task.size > 0 &&
                           head->task.at + head->task.size == line.at + MIN(line.size, TASK_COLUMNS);
    survey->padded_names += has_padded_name;
    survey->numbered_names += has_numbered_name(head, line);
    survey->with_close_period += has_close_period(head, line);
    survey->like_ftrace += head->tid != -1 && ftrace_line_parse(line, &(FtraceLine){0});
    if (head->has_frame) frame_count(survey, &head->frame);
    survey->telling += head_is_telling(head, has_padded_name);
}

static Survey survey_make(Bytes text, ScriptLayout layout) {
    enum { MOST_HEADS = 400, MOST_FIRST_LINES = 200 };
    Survey survey = {.first_ts = NULL_INT, .last_ts = NULL_INT};
    ScriptWalk walk = {lines_of((Bytes){text.at, MIN(text.size, SURVEY_BYTES)}), layout};
    ScriptFrame frame;
    ScriptLineKind before = SCRIPT_BLANK;
    for (ScriptLineKind kind; survey.heads < MOST_HEADS && survey.others_first < MOST_FIRST_LINES &&
                              (kind = script_walk_next(&walk)) != SCRIPT_END;) {
        bool is_binary = walk.line.size > 0 && memchr(walk.line.at, 0, walk.line.size);
        if (is_binary || (walk.lines.unended && survey.heads > 0 && kind != SCRIPT_FRAME)) break;
        if (kind == SCRIPT_HEAD) {
            head_count(&survey, &walk.head, walk.line);
        } else if (kind == SCRIPT_FRAME && script_frame_parse(walk.line, &frame)) {
            frame_count(&survey, &frame);
            Bytes rest = walk.line;
            word_take(&rest);
            survey.tabbed_frames += walk.line.at[0] == '\t';
            bool is_padded =
                frame.ends_in_file || (walk.line.at[0] == '\t' && walk.line.size - rest.size == CODE_WIDTH);
            survey.stacks += is_padded && (before == SCRIPT_HEAD || (layout.is_headless && before != SCRIPT_FRAME));
        } else if (kind != SCRIPT_BLANK && !script_is_message(walk.line)) {
            survey.others++;
            survey.others_first += survey.heads + survey.records == 0;
        }
        before = kind;
    }
    return survey;
}

/* Each survey settles something, and so lets the next one tell heads from other lines better. */
ScriptLayout script_layout_find(Bytes text) {
    ScriptLayout layout = {0};
    Survey survey = survey_make(text, layout);
    layout.has_tabs = survey.tabbed_frames > 0;
    layout.anchor =
        survey.anchored[ANCHOR_TIME] > 0 && survey.anchored[ANCHOR_TIME] * 4 >= survey.anchored[ANCHOR_EVENT]
            ? ANCHOR_TIME
        : survey.with_event * 2 > survey.heads ? ANCHOR_EVENT
                                               : ANCHOR_NONE;
    layout.is_headless = survey.heads == 0;
    Survey without = survey_make(text, layout);
    layout.has_tids = true;
    survey = survey_make(text, layout);
    layout.has_tids = survey.with_tid > 0 && survey.with_tid * 10 >= without.heads * 9 &&
                      survey.others <= without.others + without.heads / 10;
    /* A number that is not padded as a tid ends a name such as `pool 12`, if other heads have none or the rest is
     * padded. */
    if (without.with_tid == 0 && layout.anchor != ANCHOR_NONE &&
        (survey.with_tid < without.heads || without.padded_names == without.heads ||
         survey.numbered_names == survey.heads))
        layout.has_tids = false;
    if (!layout.has_tids) survey = without;
    layout.has_close_periods = survey.heads > 0 && survey.with_close_period == survey.heads;
    layout.lacks_events = survey.with_event * 2 < survey.heads;
    layout.has_files = survey.frames_in_files * 2 > survey.frames;
    layout.has_time_steps =
        survey.first_ts == 0 && survey.has_small_time && survey.steps_back * 8 > survey.heads + survey.records;
    return layout;
}

/* The fewer fields a text has, the more like other text it is, and the more of its lines must be as perf pads them. */
bool perf_script_probe(Bytes bytes) {
    Bytes start = {bytes.at, MIN(bytes.size, SURVEY_BYTES)};
    if (memchr(start.at, 0, MIN(start.size, 1024)) || bytes_find(start, "# tracer: ")) return false;
    ScriptLayout layout = script_layout_find(bytes);
    Survey survey = survey_make(bytes, layout);
    size_t lines = survey.heads + survey.records + survey.frames;
    if (lines == 0 || (survey.like_ftrace * 2 > survey.heads && survey.stacks == 0)) return false;
    enum { MOST_STRAY_LINES = 20 };
    size_t most_others = layout.anchor == ANCHOR_TIME                       ? lines + MOST_STRAY_LINES
                         : layout.has_tids && layout.anchor == ANCHOR_EVENT ? lines / 4 + MOST_STRAY_LINES
                                                                            : lines / 20;
    if (survey.others > most_others) return false;
    if (survey.stacks > 0 && (layout.anchor == ANCHOR_TIME || survey.stacks * 2 >= survey.heads)) return true;
    if (survey.frames > 0 && layout.anchor != ANCHOR_NONE && layout.has_tids && survey.others == 0) return true;
    return (survey.telling + survey.records) * 10 >= (survey.heads + survey.records) * (layout.anchor ? 5 : 9) &&
           survey.telling + survey.records > 0;
}
