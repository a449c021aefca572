/* The line that starts a sample or record. A task's name may hold spaces, digits and colons, so the fields after it are
 * found first, and are taken off from right to left. */
#include "base/lines.h"
#include "base/number.h"
#include "base/units.h"
#include "import/perf/script_line.h"
#include "model/value.h"
#include "os/clock.h"

/* The widths count the blank before a field. A tid has had 5, 6 and 7 columns. */
enum { MODE_COLUMNS = 6, LEAST_TID_WIDTH = 6, PERIOD_WIDTH = 11, MOST_WORDS = 24 };

typedef struct {
    Bytes text;
    size_t width; /* from the end of the field before */
} Word;

typedef struct {
    Bytes line;
    Word at[MOST_WORDS];
    size_t count;
} Words;

static const uint8_t *end_of(Bytes bytes) { return bytes.at + bytes.size; }

static size_t digits_at(Bytes text, size_t start) {
    size_t end = start;
    while (end < text.size && is_digit(text.at[end])) end++;
    return end - start;
}

static bool is_count(Bytes word) { return word.size > 0 && digits_at(word, 0) == word.size; }

/* A task that has exited has the id -1. */
static int64_t id_of(Bytes word) {
    enum { MOST_DIGITS = 10 };
    if (word.size > MOST_DIGITS || !is_count(word)) return bytes_are(word, "-1") ? -1 : NULL_INT;
    int64_t id = 0;
    for (size_t i = 0; i < word.size; i++) id = id * 10 + word.at[i] - '0';
    return id;
}

static bool ids_parse(Bytes word, int64_t *pid, int64_t *tid) {
    int64_t first = id_of(bytes_split(&word, '/')), second = first == NULL_INT ? NULL_INT : id_of(word);
    if (second != NULL_INT) *pid = first, *tid = second;
    return second != NULL_INT;
}

static int64_t cpu_of(Bytes word) {
    if (!bytes_skip(&word, "[") || !bytes_cut_suffix(&word, "]")) return NULL_INT;
    return bytes_are(word, "-01") ? -1 : id_of(word);
}

/* From `-F +misc`: where the processor was, and then what kind of record it is. */
static bool is_mode(Bytes word) {
    static const char order[] = "KUHGgMESp";
    size_t matched = 0;
    for (const char *letter = order; *letter && matched < word.size; letter++)
        matched += word.at[matched] == (uint8_t)*letter;
    return matched == word.size;
}

/* Of `seconds.decimals:`; 0 for any other word. */
static size_t time_decimals(Bytes word) {
    size_t whole = digits_at(word, 0), decimals = digits_at(word, whole + 1);
    return whole > 0 && whole + decimals + 2 == word.size && strchr(".,", word.at[whole]) && end_of(word)[-1] == ':'
               ? decimals
               : 0;
}

/* Of a word that time_decimals() takes. */
static int64_t time_of(Bytes word) {
    const int64_t most_seconds = INT64_MAX / NS_PER_SECOND - 1;
    size_t point = digits_at(word, 0);
    int64_t ns = MIN(int_or(id_of((Bytes){word.at, point}), most_seconds), most_seconds);
    for (size_t at = point + 1; at <= point + 9; at++) ns = ns * 10 + (at + 1 < word.size ? word.at[at] - '0' : 0);
    return ns;
}

static int64_t period_of(Bytes count) {
    int64_t period = id_of(count);
    return period != NULL_INT ? period : parse_scaled(count, 0);
}

static bool is_exact_time(Bytes word) {
    size_t decimals = time_decimals(word);
    return decimals == 6 || decimals == 9;
}

static bool is_record(Bytes word) { return bytes_start_with(word, bytes_of("PERF_RECORD_")); }

static bool is_event(Bytes word) {
    return word.size > 1 && end_of(word)[-1] == ':' && !time_decimals(word) && !bytes_are(word, "insn:") &&
           !bytes_are(word, "ilen:") && !bytes_are(word, "IPC:");
}

/* The tid of `pid/tid` and the mode are padded on their right. That is no part of the width of a period or an address
 * after them. */
static size_t padding_after(Word word) {
    enum { LEFT_ALIGNED_COLUMNS = 5 };
    int64_t id;
    if (ids_parse(word.text, &id, &id))
        bytes_split(&word.text, '/');
    else if (!is_mode(word.text) || word.width > TASK_COLUMNS)
        return 0;
    return LEFT_ALIGNED_COLUMNS - MIN(word.text.size, LEFT_ALIGNED_COLUMNS);
}

/* Stops at a record's name or at a time, since what follows those is read from left to right. */
static void words_split(Bytes line, Words *words) {
    words->line = line;
    words->count = 0;
    for (Bytes rest = line; words->count < MOST_WORDS;) {
        size_t before = rest.size + (words->count == 0);
        Bytes word = word_take(&rest);
        if (word.size == 0) return;
        size_t width = before - rest.size;
        if (words->count > 0 && width > PERIOD_WIDTH) {
            size_t padding = padding_after(words->at[words->count - 1]);
            if (width >= PERIOD_WIDTH + padding) width -= padding;
        }
        words->at[words->count++] = (Word){word, width};
        if (end_of(word)[-1] == ':' && is_exact_time(word)) return;
        if (is_record(word)) return;
    }
}

static size_t column_after(const Words *words, size_t index) {
    return (size_t)(end_of(words->at[index].text) - words->line.at);
}

/* `2024-05-31 10:00:00.123456`, from `-F +tod`. NULL_INT for other words. */
static int64_t date_parse(Bytes date, Bytes clock) {
    if (date.size != strlen("2024-05-31") || date.at[4] != '-' || clock.size < strlen("10:00:00.1")) return NULL_INT;
    int parts[6] = {0};
    for (size_t i = 0; i < 5; i++) {
        int64_t part = id_of(i < 3 ? bytes_split(&date, '-') : bytes_split(&clock, ':'));
        if (part < 0 || part > 9999) return NULL_INT;
        parts[i] = (int)part;
    }
    int64_t minute_ns, ns = parse_scaled(clock, 9);
    return ns >= 0 && ns < 61000000000 && parts[0] < 2100 && os_utc_to_ns(parts, &minute_ns) ? minute_ns + ns
                                                                                             : NULL_INT;
}

static bool is_tid(const ScriptLayout *layout, const Words *words, size_t index) {
    const Word *word = &words->at[index];
    if (id_of(word->text) == NULL_INT) return false;
    return layout->has_tids || (word->width >= LEAST_TID_WIDTH && column_after(words, index) != TASK_COLUMNS) ||
           (word->width >= LEAST_TID_WIDTH && index > 0 && words->line.at[0] > ' ');
}

/* `-L` cuts a name to 8 columns, and prints the core after the tid with no brackets. */
static bool is_bare_cpu(const Words *words, size_t index) {
    enum { NAME_COLUMNS = 8 };
    int64_t id;
    return index >= 2 && words->at[index].width < PERIOD_WIDTH && is_count(words->at[index].text) &&
           words->at[index].text.size <= 3 && words->at[index - 1].width >= LEAST_TID_WIDTH &&
           column_after(words, index - 2) <= NAME_COLUMNS && column_after(words, index - 1) > NAME_COLUMNS + 1 &&
           ((words->at[index].width == 4 && is_count(words->at[index - 1].text)) ||
            ids_parse(words->at[index - 1].text, &id, &id));
}

/* Reads the first `count` words as the fields that come before the seconds. */
static void owner_parse(const ScriptLayout *layout, const Words *words, size_t count, ScriptHead *head) {
    const Word *at = words->at;
    int64_t date = count >= 2 ? date_parse(at[count - 2].text, at[count - 1].text) : NULL_INT;
    if (date != NULL_INT) {
        count -= 2;
        head->is_padded = true;
        head->anchor = ANCHOR_TIME;
        if (head->ts == NULL_INT) head->ts = date, head->is_local_time = true;
    }
    bool starts_with_mode = words->line.size > MODE_COLUMNS && words->line.at[0] > ' ' &&
                            words->line.at[MODE_COLUMNS - 2] == ' ' && words->line.at[MODE_COLUMNS - 1] == ' ';
    if (count > 0 && is_mode(at[count - 1].text) && (count > 1 || starts_with_mode)) count--;
    if (count > 0 && cpu_of(at[count - 1].text) != NULL_INT && at[count - 1].text.size >= strlen("[000]")) {
        head->cpu = cpu_of(at[--count].text);
        head->is_padded = true;
    } else if (count > 1 && cpu_of(at[count - 1].text) != NULL_INT && is_tid(layout, words, count - 2)) {
        head->cpu = cpu_of(at[--count].text);
    } else if (count > 0 && is_bare_cpu(words, count - 1)) {
        head->cpu = id_of(at[--count].text);
    }
    if (count > 0 && ids_parse(at[count - 1].text, &head->pid, &head->tid))
        count--;
    else if (count > 0 && is_tid(layout, words, count - 1))
        head->tid = id_of(at[--count].text);
    size_t first = 0;
    if (count > 2 && bytes_start_with(at[0].text, bytes_of("VM:"))) first = 1 + bytes_are(at[0].text, "VM:");
    if (count > first + 1 && bytes_start_with(at[first].text, bytes_of("VCPU:"))) first++;
    if (count == 0) return;
    head->task = bytes_between(at[first].text.at, end_of(at[count - 1].text));
    head->is_padded |= words->line.at[0] == ' ' && column_after(words, count - 1) == TASK_COLUMNS &&
                       (head->tid != NULL_INT || head->period != NULL_INT);
}

/* A tracepoint's name is `system:event`; the letters after another event's colon say how it was counted. */
static Bytes system_of(Bytes name) {
    Bytes event = name, system = bytes_split(&event, ':');
    bool is_tracepoint = false;
    for (size_t i = 0; i < event.size; i++) is_tracepoint |= !strchr("ukhIGHpPSDWRXeb/", event.at[i]);
    return is_tracepoint && !bytes_find(name, "=") && !bytes_find(name, "/") ? system : (Bytes){0};
}

/* `rest` starts right after the period, or else the field before that. */
static void event_parse(Bytes rest, bool may_be_named, ScriptHead *head) {
    Bytes after = rest, word = word_take(&after);
    head->is_record = is_record(word);
    if (head->is_record) {
        bytes_skip(&word, "PERF_RECORD_");
        size_t size = 0;
        while (size < word.size && word.at[size] != ':' && word.at[size] != '(') size++;
        head->event = (Bytes){word.at, size};
        head->text = bytes_trim(bytes_between(word.at + size, end_of(rest)));
        return;
    }
    head->text = rest;
    if (may_be_named && is_event(word)) {
        head->event = (Bytes){word.at, word.size - 1};
        head->system = system_of(head->event);
        head->text = after;
        head->anchor = MAX(head->anchor, ANCHOR_EVENT);
    }
    script_frame_take(head);
}

static void timed_parse(const ScriptLayout *layout, const Words *words, size_t index, ScriptHead *head) {
    Bytes time = words->at[index].text, rest = bytes_between(end_of(time), end_of(words->line)), after = rest;
    head->ts = time_of(time);
    head->anchor = ANCHOR_TIME;
    Bytes word = word_take(&after);
    if (is_count(word) &&
        (rest.size - after.size < ADDRESS_WIDTH || is_event(word_take(&(Bytes){after.at, after.size}))))
        head->period = period_of(word), rest = after;
    owner_parse(layout, words, index, head);
    event_parse(rest, true, head);
}

/* Reads the first `count` words as all the fields that come before the event. False if they leave too long a name. */
static bool untimed_parse(const ScriptLayout *layout, const Words *words, size_t count, bool is_named,
                          ScriptHead *head) {
    const Word *last = &words->at[count - (count > 0)];
    Bytes rest = count ? bytes_between(end_of(last->text), end_of(words->line)) : words->line;
    bool is_in_name = count > 0 && column_after(words, count - 1) == TASK_COLUMNS && words->line.at[0] == ' ' &&
                      (count == 1 || last->width < PERIOD_WIDTH);
    if (count > 0 && is_count(last->text) && !is_in_name) {
        int64_t id;
        bool follows_field = count > 1 && (cpu_of(last[-1].text) != NULL_INT || ids_parse(last[-1].text, &id, &id)) &&
                             last->width != 4 && last->width != LEAST_TID_WIDTH;
        if (last->width >= PERIOD_WIDTH || (follows_field && column_after(words, count - 2) > TASK_COLUMNS) ||
            layout->has_close_periods) {
            head->period = period_of(last->text);
            head->is_padded |= last->width == PERIOD_WIDTH && is_named;
            count--;
        }
    }
    owner_parse(layout, words, count, head);
    event_parse(rest, is_named, head);
    return head->task.size < TASK_COLUMNS;
}

/* How many words come before the first address or weight. A padded name is as wide as one of those. */
static size_t words_before_address(const Words *words) {
    for (size_t i = 0; i < words->count; i++)
        if (is_hex_word(words->at[i].text) && words->at[i].width >= (i == 0 ? CODE_WIDTH + 1 : ADDRESS_WIDTH)) return i;
    return words->count;
}

bool script_head_parse(const ScriptLayout *layout, Bytes line, ScriptHead *head) {
    const ScriptHead blank = {.pid = NULL_INT, NULL_INT, NULL_INT, NULL_INT, NULL_INT};
    Words words;
    words_split(line, &words);
    if (words.count == 0) return false;
    *head = blank;
    Bytes last = words.at[words.count - 1].text;
    if (is_exact_time(last)) {
        timed_parse(layout, &words, words.count - 1, head);
        return true;
    }
    for (size_t i = 1; i < words.count; i++) { /* other tools that write this form round as they like */
        if (!time_decimals(words.at[i].text)) continue;
        timed_parse(layout, &words, i, head);
        if (head->tid != NULL_INT || head->cpu != NULL_INT) return true;
        *head = blank;
    }
    if (is_record(last)) return untimed_parse(layout, &words, words.count - 1, true, head);
    size_t end = words_before_address(&words);
    for (size_t i = end; i-- > 0; *head = blank) {
        bool is_in_name = column_after(&words, i) < TASK_COLUMNS && line.at[0] == ' ' && i + 1 < end &&
                          words.at[i + 1].width == words.at[i + 1].text.size + 1;
        if (is_event(words.at[i].text) && !is_in_name && !layout->lacks_events &&
            (untimed_parse(layout, &words, i, true, head) || (head->tid != NULL_INT && end == i + 1)))
            return true;
    }
    return untimed_parse(layout, &words, end, false, head);
}
