#include "load/notes.h"

#include "base/lines.h"
#include "base/number.h"
#include "base/pattern.h"

/* In prose a space follows a semicolon, and between two frames none does. */
static bool has_two_frames(Bytes stack) {
    while (bytes_split(&stack, ';').size > 0 && stack.size > 0)
        if (stack.at[0] != ' ') return true;
    return false;
}

static bool has_call_stacks(Bytes text) {
    enum { TRIED_LINES = 2000 };
    Lines lines = lines_of(text);
    int counted = 0, others = 0;
    int nested = 0;
    bool has_plain_root = false;
    for (Bytes line; counted + others < TRIED_LINES && lines_next(&lines, &line);) {
        Bytes count = word_take_last(&line);
        if (count.size == 0 || (line.size > 0 ? line : count).at[0] == '#') continue;
        bool has_count = line.size > 0 && is_digit(count.at[0]);
        counted += has_count;
        others += !has_count && !lines.unended;
        if (!has_count || !has_two_frames(line)) continue;
        nested++;
        has_plain_root |= !bytes_find(bytes_split(&line, ';'), " ");
    }
    return (nested > 1 || has_plain_root) && counted > others;
}

bool input_is_note(const Input *input) {
    return input->format == format_named("folded") &&
           !pattern_matches("*folded*,*collapsed*,*.stacks*", text_file_name(input->blob.name)) &&
           !has_call_stacks(input->blob.bytes);
}
