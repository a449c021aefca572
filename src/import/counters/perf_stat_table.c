/* `[seconds] [scope [CPUs]] count [unit] event [cgroup] [# metric] [( +- spread% )] [(coverage%)]`, with counts as the
 * user's locale writes them. */
#include "base/lines.h"
#include "base/number.h"
#include "import/counters/perf_stat_line.h"
#include "os/search.h"

/* The length of a mark between digits at the start of the text, or 0. */
static size_t mark_size(Bytes text) {
    static const char *const marks[] = {",",      ".",      "'",      " ",      "\u00a0", "\u202f",
                                        "\u2009", "\u2019", "\u066b", "\u066c", "\ufffd"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (bytes_skip(&text, marks[i])) return text.size > 0 && is_digit(text.at[0]) ? strlen(marks[i]) : 0;
    return 0;
}

static size_t digit_count(Bytes text) {
    size_t count = 0;
    while (count < text.size && is_digit(text.at[count])) count++;
    return count;
}

/* Takes a count off the start, and returns it with no marks but a decimal point. NULL if there is none. The last group
 * of a whole number has three or four digits, and perf prints two or six decimals, so the locale need not be known. */
static const char *count_take(Arena *arena, Bytes *text) {
    Bytes rest = bytes_trim(*text);
    const uint8_t *start = rest.at;
    if (bytes_skip(&rest, "<not counted>") || bytes_skip(&rest, "<not supported>")) {
        *text = rest;
        return arena_copy(arena, bytes_between(start, rest.at));
    }
    Text plain = {.arena = arena};
    size_t last_group = 0;
    for (size_t size; (size = digit_count(rest)) > 0;) {
        last_group = plain.size;
        text_add_bytes(&plain, (Bytes){rest.at, size});
        rest = bytes_after(rest, size);
        size_t mark = mark_size(rest);
        if (mark && (rest.at[0] != ' ' || (size <= 3 && digit_count(bytes_after(rest, 1)) == 3)))
            rest = bytes_after(rest, mark);
        else
            break;
    }
    if (plain.size == 0 || (rest.size > 0 && rest.at[0] > ' ')) return NULL;
    *text = rest;
    size_t last_size = plain.size - last_group;
    const char *digits = text_string(&plain);
    if (last_group == 0 || last_size == 3 || last_size == 4) return digits;
    return text_format(arena, "%.*s.%s", (int)last_group, digits, digits + last_group);
}

static bool starts_with_count(Arena *arena, Bytes text) { return count_take(arena, &text) != NULL; }

static bool ends_in_tid(Bytes word) {
    const uint8_t *dash = os_memrchr(word.at, '-', word.size);
    Bytes tid = dash ? bytes_between(dash + 1, word.at + word.size) : (Bytes){0};
    return tid.size > 0 && digit_count(tid) == tid.size;
}

/* A thread is `name-tid`, and its name may have spaces and digits. */
static const char *scope_take(Arena *arena, Bytes *text) {
    enum { MOST_SCOPE_BYTES = 32 };
    Bytes start = bytes_trim(*text), rest = start, word;
    while ((word = word_take(&rest)).size > 0 && start.size - rest.size <= MOST_SCOPE_BYTES) {
        const char *scope = arena_copy(arena, bytes_between(start.at, rest.at));
        bool is_first = word.at == start.at;
        if (!(ends_in_tid(word) || (is_first && !is_digit(word.at[0]) && is_digit(word.at[word.size - 1]))) ||
            !starts_with_count(arena, rest))
            continue;
        Bytes after_cpus = rest;
        word_take(&after_cpus);
        *text = is_cpu_group(scope) && !ends_in_tid(word) && starts_with_count(arena, after_cpus) ? after_cpus : rest;
        return scope;
    }
    return "";
}

/* Takes `(50.00%)` or the older `[50.00%]` off the end. */
static const char *coverage_take(Arena *arena, Bytes *text) {
    Bytes rest = bytes_trim(*text);
    if (!bytes_cut_suffix(&rest, "%)") && !bytes_cut_suffix(&rest, "%]")) return "";
    size_t start = rest.size;
    while (start > 0 && (is_digit(rest.at[start - 1]) || strchr("., ", rest.at[start - 1]))) start--;
    if (start == 0 || !strchr("([", rest.at[start - 1])) return "";
    text->size = (size_t)(rest.at + start - 1 - text->at);
    return arena_copy(arena, bytes_trim(bytes_after(rest, start)));
}

/* A unit stands one space after its count, and with none the event stands further off. Older versions put the unit
 * after the event, in brackets. */
static void event_parse(Arena *arena, Bytes text, StatLine *line) {
    bool is_close = text.size > 1 && text.at[1] > ' ';
    Bytes event = word_take(&text), rest = text, next = word_take(&rest);
    if (bytes_skip(&next, "(") && bytes_cut_suffix(&next, ")")) {
        line->unit = arena_copy(arena, next);
        text = rest;
    } else if (is_close && next.size > 0 && next.at[0] != '[') {
        line->unit = arena_copy(arena, event);
        event = next;
        text = rest;
    }
    line->event = arena_copy(arena, event);
    Bytes more = word_take(&text);
    if (more.size > 0 && digit_count(more) == more.size) { /* `-x ' '` */
        line->run_time = arena_copy(arena, more);
        line->percent = arena_copy(arena, word_take(&text));
    } else if (more.size > 0) { /* a cgroup, or the unit of hardware that counted */
        line->event = text_format(arena, "%s %s", line->event, arena_copy(arena, more));
    }
}

bool stat_table_parse(Arena *arena, const char *text, StatLine *line) {
    *line = stat_line_empty();
    size_t stamp = stamp_size(text, 9);
    line->stamp = arena_copy(arena, (Bytes){(const uint8_t *)text, stamp});
    Bytes rest = bytes_of(text + stamp);
    line->percent = coverage_take(arena, &rest);
    line->scope = scope_take(arena, &rest);
    if (!(line->value = count_take(arena, &rest))) return false;
    const uint8_t *spread = bytes_find(rest, "( +-");
    if (spread) rest = bytes_between(rest.at, spread);
    Bytes names = bytes_split(&rest, '#'), metric = word_take(&rest);
    if (bytes_start_with(bytes_trim(rest), bytes_of("CPUs"))) line->cpus_utilized = arena_copy(arena, metric);
    event_parse(arena, names, line);
    if (!*line->percent) line->percent = "100";
    return true;
}
