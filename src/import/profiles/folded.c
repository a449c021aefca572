/* Folded stacks: a line for each, `outer;inner count`. They have no times. */
#include "base/lines.h"
#include "base/number.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"
#include "model/samples.h"

/* The last word of a line if it is a number, which is then taken off the line. Else empty. */
static Bytes count_take(Bytes *line) {
    Bytes rest = *line, word = word_take_last(&rest);
    if (word.size == 0 || parse_scaled(word, 0) == NULL_INT) return (Bytes){0};
    *line = bytes_trim(rest);
    return word;
}

/* A frame may start as a remark does: Ruby has `#<Class:Shop>#total`. */
static bool is_remark(Bytes line) {
    line = bytes_trim(line);
    if (line.size == 0) return true;
    if (!bytes_skip(&line, "#") && !bytes_skip(&line, "//")) return false;
    return line.size == 0 || !(line.at[0] == '<' || (line.at[0] > ' ' && bytes_find(line, ";"))) ||
           count_take(&line).size == 0;
}

static bool is_binary(Bytes line) {
    for (size_t i = 0; i < line.size; i++)
        if (line.at[i] < '\t') return true;
    return false;
}

/* Much text has a line that ends in a number, so most must; and all, if no stack has two frames. */
bool folded_probe(Bytes bytes) {
    enum { PROBE_BYTES = 1 << 20, TRIED_LINES = 2000 };
    Lines lines = lines_of((Bytes){bytes.at, MIN(bytes.size, PROBE_BYTES)});
    int good = 0, bad = 0;
    bool nests = false, is_terse = true;
    for (Bytes line; good + bad < TRIED_LINES && lines_next(&lines, &line);) {
        if (memchr(line.at, 0, line.size) || (good == 0 && (is_binary(line) || bytes_find(line, ";;")))) return false;
        if (is_remark(line)) continue;
        Bytes count = count_take(&line);
        if (count.size > 0 && line.size == 0) continue; /* an empty stack, or just a number */
        bool counts = count.size > 0 && is_digit(count.at[0]);
        good += counts;
        bad += !counts && !lines.unended;

        nests |= counts && bytes_find(line, ";");
        is_terse &= !bytes_find(line, " ") || strchr(")]", line.at[line.size - 1]);
    }
    return good > 0 && (nests ? good >= bad : bad == 0 && is_terse);
}

/* What a first reading learns. */
typedef struct {
    WeightScale scale;
    size_t counted_lines;
    bool is_differential;
} Survey;

/* The stacks of a differential flame graph have a count before and a count after. A frame may end in a number too, as
 * `worker 2` does; but then some stacks would be the same without it. */
static Survey survey_of(Arena *arena, Bytes text) {
    Survey survey = {.is_differential = true};
    Arena *scratch = arena_new(arena);
    Interner stacks = {scratch};
    Lines lines = lines_of(text);
    for (Bytes line, count; lines_next(&lines, &line);) {
        if (is_remark(line) || (count = count_take(&line)).size == 0) continue;
        weight_scale_learn(&survey.scale, count);
        survey.is_differential = survey.is_differential && count_take(&line).size > 0 &&
                                 intern_borrow(&stacks, line) == survey.counted_lines;
        survey.counted_lines++;
    }
    survey.is_differential &= survey.counted_lines > 1;
    arena_free(scratch);
    return survey;
}

static void line_skip(Pass *pass, const Lines *lines, Bytes line) {
    Bytes word = word_take_last(&line);
    bool has_comma = word.size > 0 && is_digit(word.at[0]) && bytes_find(word, ",");
    const char *detail = NULL;
    if (health_count(pass->trace, pass->source, HEALTH_SKIPPED_LINE) == 0)
        detail = text_format(pass->arena, "line %zu has %s", lines->number,
                             has_comma ? "a comma in its count, which may part thousands or decimals" : "no count");
    pass_note(pass, HEALTH_SKIPPED_LINE, 1, detail);
}

/* A last line with no ending may have lost the end of its count, or only its line feed, as editors allow. It is taken
 * for cut if the file stops where a write of whole blocks would, or if its count is far shorter than all the others. */
static bool last_count_is_cut(Bytes text, size_t last_digits, size_t least_other_digits) {
    enum { BLOCK_BYTES = 512, LEAST_MISSING_DIGITS = 3 };
    return text.size % BLOCK_BYTES == 0 ||
           (least_other_digits != SIZE_MAX && last_digits + LEAST_MISSING_DIGITS <= least_other_digits);
}

Status folded_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Survey survey = survey_of(pass->arena, pass->blob->bytes);
    if (survey.counted_lines == 0)
        return error_set(error, STATUS_INPUT, "%s: has no line of the form `outer;inner count`", pass->blob->name);
    Sample sample = {clock_start_unbounded(trace, pass->source, CLOCK_NONE), .utid = profile_thread(pass, 0),
                     .kind = trace_intern(trace, "count"), NULL_U16};
    int decimals = weight_scale_settle(pass, survey.scale);
    Lines lines = lines_of(pass->blob->bytes);
    size_t least_digits = SIZE_MAX;
    for (Bytes line; lines_next(&lines, &line);) {
        if (is_remark(line)) continue;
        Bytes count = count_take(&line);
        if (count.size == 0) {
            line_skip(pass, &lines, line);
            continue;
        }
        if (lines.unended && last_count_is_cut(pass->blob->bytes, count.size, least_digits))
            pass_note(pass, HEALTH_TRUNCATED, 1, "its last count seems to lack digits");
        least_digits = MIN(least_digits, count.size);
        sample.weight = weight_parse(pass, count, decimals);
        if (survey.is_differential) count_take(&line);
        if (bytes_are(line, "[no stack]")) line.size = 0;
        for (sample.stack = NONE; line.size > 0 && (pass->parts & PARTS_WITH_STACKS);) {
            Bytes name = bytes_split(&line, ';');
            bool is_inlined = bytes_cut_suffix(&name, "_[i]");
            StackFrame frame = {strings_add(&trace->strings, name)};
            sample.stack =
                stack_intern(trace, sample.stack, is_inlined ? source_frame(trace, frame, STR_NULL, 0, true) : frame);
        }
        if (pass->parts & PART(SAMPLES)) samples_add(trace, sample);
    }
    pass_set_totals(pass, SPAN_UNSEEN, (int64_t)survey.counted_lines);
    return STATUS_OK;
}
