/* Folded stacks: a line for each, `outer;inner count`. They have no times. */
#include "base/lines.h"
#include "base/number.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"
#include "model/samples.h"

/* So that sums do not overflow. */
#define MOST_COUNT (INT64_MAX >> 12)

static bool is_remark(Bytes line) {
    line = bytes_trim(line);
    return line.size == 0 || line.at[0] == '#' || bytes_start_with(line, bytes_of("//"));
}

/* Leaves the frames in `line`. A count may have decimals, and is rounded. Negative if there is none. */
static int64_t count_take(Bytes *line) {
    Bytes word = word_take_last(line);
    *line = bytes_trim(*line);
    return line->size > 0 && is_digit(word.at[0]) ? parse_scaled(word, 0) : NULL_INT;
}

/* Much text has a line that ends in a number, so most must; and all, if no stack has two frames. */
bool folded_probe(Bytes bytes) {
    enum { PROBE_BYTES = 1 << 20, TRIED_LINES = 2000 };
    Lines lines = lines_of((Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    int good = 0, bad = 0;
    bool nests = false, is_terse = true;
    for (Bytes line; good + bad < TRIED_LINES && lines_next(&lines, &line);) {
        if (memchr(line.at, 0, line.size) || (good == 0 && bytes_find(line, ";;"))) return false;
        if (is_remark(line)) continue;
        bool counts = count_take(&line) >= 0;
        good += counts;
        bad += !counts && !lines.unended;
        nests |= counts && bytes_find(line, ";");
        is_terse &= !bytes_find(line, " ") || strchr(")]", line.at[line.size - 1]);
    }
    return good > 0 && (nests ? good >= bad : bad == 0 && is_terse);
}

static bool two_counts_take(Bytes *line) {
    int64_t after = count_take(line), before = after < 0 ? after : count_take(line);
    return before >= 0;
}

/* The stacks of a differential flame graph have a count before and a count after. */
static bool has_two_counts(Bytes text) {
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);)
        if (!is_remark(line) && !two_counts_take(&line)) return false;
    return lines.number > 1;
}

Status folded_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Lines lines = lines_of(pass->blob->bytes);
    bool any = false;
    for (Bytes line; !any && lines_next(&lines, &line);) any = !is_remark(line) && count_take(&line) >= 0;
    if (!any)
        return error_set(error, STATUS_INPUT, "%s: has no line of the form `outer;inner count`", pass->blob->name);
    Sample sample = {clock_start_unbounded(trace, pass->source, CLOCK_NONE), .utid = profile_thread(pass, 0),
                     .kind = trace_intern(trace, "count"), NULL_U16};
    int64_t count = 0;
    bool is_differential = has_two_counts(pass->blob->bytes);
    lines = lines_of(pass->blob->bytes);
    for (Bytes line; lines_next(&lines, &line);) {
        if (is_remark(line)) continue;
        Bytes whole = line;
        if ((sample.weight = count_take(&line)) < 0) {
            pass_note(pass, HEALTH_SKIPPED_LINE, 1,
                      health_count(trace, pass->source, HEALTH_SKIPPED_LINE)
                          ? NULL
                          : text_format(pass->arena, "line %zu has no count", lines.number));
            continue;
        }
        count++;
        weight_note_rounding(pass, parse_scaled(word_take_last(&whole), 3));
        if (is_differential) count_take(&line);
        sample.weight = MIN(sample.weight, MOST_COUNT);
        if (bytes_are(line, "[no stack]")) line.size = 0;
        for (sample.stack = NONE; line.size > 0 && (pass->parts & PARTS_WITH_STACKS);)
            sample.stack =
                stack_intern(trace, sample.stack, (StackFrame){strings_add(&trace->strings, bytes_split(&line, ';'))});
        if (pass->parts & PART_SAMPLES) samples_add(trace, sample);
    }
    pass_sum_up(pass, SPAN_UNSEEN, count);
    return STATUS_OK;
}
