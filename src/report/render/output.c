#include "report/render/output.h"

#include "base/environment.h"
#include "os/system.h"

Output *output_new(Arena *arena, Outfile *file) {
    const char *no_colour = environment_get(arena, "NO_COLOR"), *term = environment_get(arena, "TERM");
    bool terminal = file && os_is_terminal(file->file);
    Output *out = ARENA_NEW(arena, Output);
    *out = (Output){arena,
                    file,
                    terminal,
                    .colour = terminal && !no_colour && !(term && strcmp(term, "dumb") == 0),
                    .width = file ? os_terminal_width(file->file) : 0,
                    .text.arena = arena};
    return out;
}

void output_flush(Output *out) {
    if (!out->file) return;
    out->written_bytes += out->text.size;
    if (out->before_write) out->before_write(out);
    outfile_write(out->file, text_bytes(&out->text));
    out->text.size = 0;
}

void output_style(Output *out, Style style) {
    static const char *const codes[] = {"\033[0m",  "\033[1m",  "\033[2m", "\033[32m",
                                        "\033[33m", "\033[36m", "\033[31m"};
    if (out->colour) text_add(&out->text, codes[style]);
}

static void output_add_bytes(Output *out, Style style, Bytes text) {
    if (style != STYLE_PLAIN) output_style(out, style);
    text_add_printable(&out->text, text);
    if (style != STYLE_PLAIN) output_style(out, STYLE_PLAIN);
}

void output_add(Output *out, Style style, const char *text) { output_add_bytes(out, style, bytes_of(text)); }

void output_line(Output *out, Style style, const char *text) {
    output_add(out, style, text);
    text_add_char(&out->text, '\n');
}

void output_title(Output *out, const char *title) {
    output_line(out, STYLE_PLAIN, "");
    output_line(out, STYLE_STRONG, title);
}

void output_pad(Output *out, size_t columns) {
    memset(text_reserve(&out->text, columns), ' ', columns);
    out->text.size += columns;
}

/* How much of the text goes on a line. A number stays with its unit, and a word that is too long stays whole. */
static size_t line_size(const char *text, const char *end, size_t room) {
    size_t fitting = text_prefix((Bytes){(const uint8_t *)text, (size_t)(end - text)}, room).size;
    if (text[fitting] == '\0') return fitting;
    for (size_t at = fitting; at > 0; at--)
        if (text[at] == ' ' && !(strchr("0123456789", text[at - 1]) && strcspn(text + at + 1, " ,.;:)/") <= 3))
            return at;
    return fitting + strcspn(text + fitting, " ");
}

void output_paragraph(Output *out, Style style, size_t indent, const char *text) {
    enum { LEAST_ROOM = 30 };
    size_t room = MAX(output_prose_width(out), indent + LEAST_ROOM) - indent;
    for (const char *end = text + strlen(text);;) {
        size_t size = line_size(text, end, room);
        output_add_bytes(out, style, (Bytes){(const uint8_t *)text, size});
        text_add_char(&out->text, '\n');
        text += size + strspn(text + size, " ");
        if (*text == '\0') return;
        output_pad(out, indent);
    }
}
