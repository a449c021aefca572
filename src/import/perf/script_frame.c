/* A frame, on a line of its own or at the end of a head, and what else perf prints around it. */
#include "base/lines.h"
#include "base/number.h"
#include "import/perf/script_line.h"
#include "os/search.h"

/* Takes `(file)` off the end; the name may have brackets of its own. */
static bool file_take(Bytes *text, Bytes *file) {
    size_t depth = 0;
    for (size_t at = text->size; at-- > 0 && (depth > 0 || text->at[at] == ')');) {
        depth += (size_t)((text->at[at] == ')') - (text->at[at] == '('));
        if (depth > 0) continue;
        if (at > 0 && text->at[at - 1] > ' ') break;
        *file = (Bytes){text->at + at + 1, text->size - at - 2};
        *text = bytes_trim((Bytes){text->at, at});
        return true;
    }
    return false;
}

static Bytes without_offset(Bytes name) {
    const uint8_t *plus = name.size ? os_memrchr(name.at, '+', name.size) : NULL;
    Bytes offset = plus ? bytes_between(plus, name.at + name.size) : (Bytes){0};
    return bytes_skip(&offset, "+0x") && is_hex_word(offset) ? bytes_between(name.at, plus) : name;
}

bool script_frame_parse(Bytes line, ScriptFrame *frame) {
    *frame = (ScriptFrame){0};
    if (!parse_hex(word_take(&line), &frame->address) || bytes_start_with(line, bytes_of("\t"))) return false;
    line = bytes_trim(line);
    frame->ends_in_file = file_take(&line, &frame->file);
    frame->file = without_offset(frame->file);
    bytes_cut_suffix(&frame->file, " (deleted)");
    frame->is_inlined = bytes_are(frame->file, "inlined");
    if (frame->is_inlined || bytes_are(frame->file, "[unknown]")) frame->file = (Bytes){0};
    line = without_offset(line);
    frame->function = bytes_are(line, "[unknown]") ? (Bytes){0} : line;
    return true;
}

static bool is_page_size(Bytes word) {
    size_t digits = 0;
    while (digits < word.size && is_digit(word.at[digits])) digits++;
    return bytes_are(word, "N/A") || (digits > 0 && digits + 1 == word.size && strchr("BKMG", word.at[digits]));
}

/* Without the fields that follow a frame: a branch's target, registers, the instruction, a physical address, page sizes
 * and a stack of branches. */
static Bytes without_details(Bytes text) {
    for (size_t at = 0; at < text.size; at++) {
        if (text.at[at] > ' ') continue;
        Bytes rest = bytes_after(text, at + 1);
        if (rest.size == 0 || rest.at[0] == ' ') continue;
        if (bytes_skip(&rest, "ABI:") || bytes_skip(&rest, "ilen: ") || bytes_skip(&rest, "insn: ") ||
            bytes_skip(&rest, "=> ") || bytes_skip(&rest, "IPC: ") || bytes_skip(&rest, "\t") ||
            (bytes_skip(&rest, "0x") && bytes_find(word_take(&rest), "/0x")))
            text.size = at;
    }
    while (text.size > 0 && text.at[text.size - 1] <= ' ') text.size--;
    for (Bytes rest = text; text.size > 0 && text.at[text.size - 1] != ')'; text.size = rest.size) {
        size_t start = text.size;
        while (start > 0 && text.at[start - 1] > ' ') start--;
        Bytes word = bytes_after(text, start);
        for (rest.size = start; rest.size > 0 && rest.at[rest.size - 1] <= ' ';) rest.size--;
        if (!is_page_size(word) && !(is_hex_word(word) && text.size - rest.size == ADDRESS_WIDTH && rest.size > 0))
            break;
    }
    return text;
}

/* `-F +brstacksym` starts its branches, `from/to/P/-/-/0`, with no blank before them. */
static Bytes without_named_branches(Bytes text) {
    if (!bytes_find(text, "/-/-/")) return text;
    const uint8_t *file = bytes_find(text, " ("), *end = text.at + text.size;
    const uint8_t *close = file ? memchr(file, ')', (size_t)(end - file)) : NULL, *offset = bytes_find(text, "+0x");
    return bytes_between(text.at, close ? close + 1 : offset ? offset : end);
}

/* A data address with its own name and file, its source and its weights may all come first, so the frame starts at the
 * last number that is padded as code is. Where the padding is gone, it starts at the last number that has a name. */
void script_frame_take(ScriptHead *head) {
    Bytes whole = head->text, text = head->system.size ? whole : without_details(whole), start = {0}, close_start = {0};
    const uint8_t *field_end = text.at;
    bool may_start = true;
    for (Bytes rest = text, word; (word = word_take(&rest)).size > 0; field_end = rest.at) {
        size_t width = (size_t)(rest.at - field_end);
        bool is_number = is_hex_word(word), has_name = rest.size > 1 && rest.at[1] > ' ' && rest.at[1] != '|';
        Bytes from_here = bytes_between(word.at, text.at + text.size);
        if (is_number && width >= CODE_WIDTH && (has_name || rest.size == 0 || head->system.size))
            start = from_here;
        else if (is_number && may_start && has_name && !(close_start.size && rest.at[1] == '('))
            close_start = from_here;
        may_start = is_number || word.at[word.size - 1] == ')';
    }
    head->text = bytes_trim(whole);
    if (head->system.size) { /* its fields may hold any number */
        if (start.size == 0 || (start.at - whole.at >= 2 && start.at[-2] != ' ' && !bytes_find(start, " ([") &&
                                !bytes_find(start, " (/") && !bytes_start_with(start, bytes_of("ffffff"))))
            return;
        head->text = bytes_trim(bytes_between(whole.at, start.at));
        start = without_details(start);
    }
    head->is_padded |= start.size > 0;
    head->has_frame = script_frame_parse(without_named_branches(start.size ? start : close_start), &head->frame);
}

/* `file.c:12`, or `file[offset]` where there is no line. */
static bool is_source_place(Bytes line) {
    if (!bytes_skip(&line, "  ")) return false;
    Bytes note;
    file_take(&line, &note); /* that it is inlined */
    if (bytes_cut_suffix(&line, "]")) {
        const uint8_t *open = os_memrchr(line.at, '[', line.size);
        return open && open > line.at && open[-1] > ' ';
    }
    size_t size = line.size;
    while (line.size > 0 && (is_digit(line.at[line.size - 1]) || line.at[line.size - 1] == '?')) line.size--;
    return line.size < size && line.size > 0 && line.at[line.size - 1] == ':';
}

bool script_source_parse(Bytes line, ScriptSource *source) {
    line = without_named_branches(without_details(line));
    if (!is_source_place(line)) return false;
    *source = (ScriptSource){.is_inlined = bytes_cut_suffix(&line, " (inlined)")};
    line = bytes_trim(line);
    const uint8_t *colon = os_memrchr(line.at, ':', line.size);
    source->line = colon ? parse_scaled(bytes_between(colon + 1, line.at + line.size), 0) : 0;
    if (source->line > 0 && !bytes_start_with(line, bytes_of("??"))) source->file = bytes_between(line.at, colon);
    return true;
}

bool script_is_detail(Bytes line) {
    static const char *const starts[] = {"BPF output:", "BPF string:", "mismatch of LBR", "... not reaching"};
    Bytes trimmed = bytes_trim(line), rest = line, first = word_take(&rest);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_start_with(trimmed, bytes_of(starts[i]))) return true;
    if (line.at[0] == '\t') /* namespaces, and the labels and instructions of `-F +brstackinsn` */
        return bytes_start_with(line, bytes_of("\t\t")) || bytes_start_with(rest, bytes_of("\t")) ||
               line.at[line.size - 1] == ':';
    bool is_dump = first.size == strlen("0000:") && first.at[4] == ':' && is_hex_word((Bytes){first.at, 4});
    return is_source_place(without_named_branches(without_details(line))) || without_details(line).size == 0 ||
           (is_dump && line.at[0] == ' ') || bytes_find(line, "/-/-/");
}
