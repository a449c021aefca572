#include "import/perf/script_line.h"

#include "base/lines.h"
#include "base/number.h"
#include "model/value.h"

static int64_t whole_number(Bytes word) {
    for (size_t i = 0; i < word.size; i++)
        if (!is_digit(word.at[i]) && (i > 0 || word.at[i] != '-')) return NULL_INT;
    return parse_scaled(word, 0);
}

/* From the end, since a task's name may have spaces and digits. */
static bool owner_parse(Bytes text, ScriptHead *head) {
    Bytes before = text, word = word_take_last(&text);
    bool is_mode = text.size > 0 && word.size <= 4 && head->ts != NULL_INT; /* from `-F +misc` */
    for (size_t i = 0; i < word.size; i++) is_mode &= strchr("KUHGgMESp", word.at[i]) != NULL;
    if (is_mode) before = text, word = word_take_last(&text);
    if (bytes_skip(&word, "[") && bytes_cut_suffix(&word, "]")) {
        head->cpu = whole_number(word);
        before = text;
        word = word_take_last(&text);
    }
    if (bytes_find(word, "/")) head->pid = whole_number(bytes_split(&word, '/'));
    head->tid = whole_number(word);
    head->task = bytes_trim(head->tid == NULL_INT ? before : text);
    return head->tid != NULL_INT || head->ts != NULL_INT;
}

static bool event_parse(Bytes rest, ScriptHead *head) {
    Bytes word = word_take(&rest);
    if ((head->period = whole_number(word)) != NULL_INT) word = word_take(&rest);
    if (bytes_start_with(word, bytes_of("PERF_RECORD_"))) {
        size_t size = 0;
        while (size < word.size && word.at[size] != ':' && word.at[size] != '(') size++;
        head->event = (Bytes){word.at, size};
        head->text = bytes_trim(bytes_between(word.at + size, rest.at + rest.size));
        return true;
    }
    bool is_named = bytes_cut_suffix(&word, ":");
    head->event = is_named ? word : (Bytes){0};
    head->text = bytes_trim(is_named ? rest : bytes_between(word.at, rest.at + rest.size));
    return is_named;
}

bool script_head_parse(Bytes line, ScriptHead *head) {
    enum { MOST_WORDS = 16 };
    const ScriptHead blank = {.pid = NULL_INT, NULL_INT, NULL_INT, NULL_INT, NULL_INT};
    for (int is_timed = true; is_timed >= false; is_timed--) {
        Bytes rest = line, word;
        for (int i = 0; i < MOST_WORDS && (word = word_take(&rest)).size > 0; i++) {
            if (!bytes_cut_suffix(&word, ":") || word.size == 0) continue;
            *head = blank;
            Bytes before = bytes_between(line.at, word.at);
            if (is_timed && is_digit(word.at[0]) && bytes_find(word, ".") &&
                (head->ts = parse_scaled(word, 9)) != NULL_INT && owner_parse(before, head)) {
                event_parse(rest, head);
                return true;
            }
            if (is_timed || is_digit(word.at[0]) || !owner_parse(before, head) || head->task.size == 0) continue;
            return event_parse(bytes_between(word.at, line.at + line.size), head);
        }
    }
    return false;
}

/* Takes `(file)` off the end; the name may have brackets of its own. */
static Bytes file_take(Bytes *text) {
    size_t depth = 0;
    for (size_t at = text->size; at-- > 0 && (depth > 0 || text->at[at] == ')');) {
        depth += (size_t)((text->at[at] == ')') - (text->at[at] == '('));
        if (depth > 0) continue;
        if (at > 0 && text->at[at - 1] > ' ') break;
        Bytes file = {text->at + at + 1, text->size - at - 2};
        *text = bytes_trim((Bytes){text->at, at});
        bytes_cut_suffix(&file, " (deleted)");
        return file;
    }
    return (Bytes){0};
}

bool script_frame_parse(Bytes line, ScriptFrame *frame) {
    if (!parse_hex(word_take(&line), &frame->address)) return false;
    line = bytes_trim(line);
    frame->file = file_take(&line);
    const uint8_t *plus = line.size ? memrchr(line.at, '+', line.size) : NULL;
    if (plus && bytes_start_with(bytes_between(plus, line.at + line.size), bytes_of("+0x")))
        line = bytes_between(line.at, plus);
    frame->function = bytes_are(line, "[unknown]") ? (Bytes){0} : line;
    if (bytes_are(frame->file, "[unknown]") || bytes_are(frame->file, "inlined")) frame->file = (Bytes){0};
    return true;
}

/* perf pads the address to 16 places, and a data address with its own name and file may come before it. */
bool script_frame_find(Bytes text, ScriptFrame *frame) {
    const uint8_t *instruction =
        bytes_find(text, " ilen: ") ? bytes_find(text, " ilen: ") : bytes_find(text, " insn: ");
    if (instruction) text = bytes_between(text.at, instruction);
    Bytes start = {0};
    bool may_start = true;
    uint64_t number;
    for (Bytes rest = text, word; (word = word_take(&rest)).size > 0;) {
        Bytes next = word_take(&(Bytes){rest.at, rest.size});
        bool is_address =
            may_start && parse_hex(word, &number) && !(start.size && bytes_start_with(next, bytes_of("(")));
        if (is_address) start = bytes_between(word.at, text.at + text.size);
        may_start = is_address || word.at[word.size - 1] == ')';
    }
    return start.size > 0 && script_frame_parse(start, frame);
}
