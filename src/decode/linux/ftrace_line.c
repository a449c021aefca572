#include "decode/linux/ftrace_line.h"

#include "base/lines.h"
#include "base/number.h"
#include "model/clock.h"
#include "os/search.h"

enum { MOST_TASK_BYTES = 200, MOST_CPU_DIGITS = 4, LEAST_FLAGS = 4 };

/* A task's name may have any character. `perf script` prints the tid of a thread that has ended as a word, `-1`. */
bool ftrace_task_parse(Bytes text, FtraceLine *line) {
    text = bytes_trim(text);
    line->pid = NULL_INT;
    const uint8_t *open = bytes_cut_suffix(&text, ")") ? os_memrchr(text.at, '(', text.size) : NULL;
    if (open) {
        line->pid = parse_scaled(bytes_trim(bytes_between(open + 1, text.at + text.size)), 0);
        text = bytes_trim(bytes_between(text.at, open));
    }
    const uint8_t *dash = text.size ? os_memrchr(text.at, '-', text.size) : NULL;
    int64_t tid = dash ? parse_scaled(bytes_between(dash + 1, text.at + text.size), 0) : NULL_INT;
    if (tid < 0 || tid > INT32_MAX || (tid == 1 && dash > text.at && (dash[-1] <= ' ' || dash[-1] == '/')))
        return false;
    line->tid = (int32_t)tid;
    line->task = bytes_between(text.at, dash);
    return true;
}

/* There are four flags, or more in newer kernels, and the time may follow them with no space. */
static Bytes flags_take(Bytes *rest) {
    Bytes after = *rest, word = word_take(&after);
    if (word.size == 0 || (is_digit(word.at[0]) && bytes_find(word, ":"))) return (Bytes){0};
    size_t size = bytes_find(word, ":") ? MIN(LEAST_FLAGS, word.size) : word.size;
    while (size < word.size && !is_digit(word.at[size])) size++;
    *rest = bytes_between(word.at + size, rest->at + rest->size);
    return (Bytes){word.at, size};
}

/* The latency layout counts microseconds, and marks a long delay after them. A clock that has no decimal point counts
 * something other than seconds, and is taken as it is. */
static int64_t time_parse(Bytes time, FtraceLine *line) {
    if (time.size > 0 && strchr("+!#*@$", time.at[time.size - 1])) time.size--;
    line->is_relative = bytes_cut_suffix(&time, "us");
    return parse_scaled(time, line->is_relative ? 3 : bytes_find(time, ".") ? 9 : 0);
}

/* PREEMPT_RT puts one more flag before that of an interrupt. */
static bool rest_parse(Bytes flags, Bytes rest, FtraceLine *line) {
    line->in_interrupt = flags.size >= 4 && (strchr("hHsZz", flags.at[2]) || strchr("hHsZz", flags.at[3]));
    line->ts = time_parse(bytes_trim(bytes_split(&rest, ':')), line);
    line->name = word_take(&rest);
    /* The function tracer and system calls print no name. */
    if (!bytes_cut_suffix(&line->name, ":") || memchr(line->name.at, '(', line->name.size)) {
        rest = bytes_between(line->name.at, rest.at + rest.size);
        line->name = bytes_find(rest, " <-") ? bytes_of("function") : bytes_split(&line->name, '(');
    }
    line->text = bytes_trim(rest);
    return line->ts != NULL_INT && line->name.size > 0;
}

bool ftrace_line_parse(Bytes text, FtraceLine *line) {
    for (size_t at = 1; at < MIN(text.size, MOST_TASK_BYTES); at++) {
        if (text.at[at] != '[' || text.at[at - 1] > ' ') continue;
        size_t end = at + 1;
        for (line->cpu = 0; end < text.size && end <= at + MOST_CPU_DIGITS && is_digit(text.at[end]); end++)
            line->cpu = (uint16_t)(line->cpu * 10 + text.at[end] - '0');
        if (end == at + 1 || end == text.size || text.at[end] != ']' || !ftrace_task_parse((Bytes){text.at, at}, line))
            continue;
        Bytes rest = bytes_after(text, end + 1), flags = flags_take(&rest);
        if (rest_parse(flags, rest, line)) return true;
    }
    return false;
}

bool ftrace_latency_line_parse(Bytes text, FtraceLine *line) {
    enum { MOST_FLAGS = 8 };
    for (Bytes rest = text, word; text.size - rest.size < MOST_TASK_BYTES && (word = word_take(&rest)).size > 0;) {
        size_t digits = 0;
        for (line->cpu = 0; digits < MIN(word.size, MOST_CPU_DIGITS) && is_digit(word.at[digits]); digits++)
            line->cpu = (uint16_t)(line->cpu * 10 + word.at[digits] - '0');
        Bytes flags = bytes_after(word, digits);
        if (digits > 0 && flags.size >= LEAST_FLAGS && flags.size <= MOST_FLAGS && strchr(".dDbX", flags.at[0]) &&
            !bytes_find(flags, ":") && ftrace_task_parse(bytes_between(text.at, word.at), line) &&
            rest_parse(flags, rest, line))
            return true;
    }
    return false;
}

void ftrace_task_see(Kernel *kernel, int64_t ts, const FtraceLine *line) {
    kernel_see_task(kernel, ts, line->tid, line->pid,
                    bytes_start_with(line->task, bytes_of("<")) ? (Bytes){0} : line->task, SEEN_LATER);
}
