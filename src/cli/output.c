#include "cli/output.h"

#include <stdlib.h>

#include "base/system.h"
#include "cli/grid.h"
#include "report/cell.h"

enum { FLUSH_BYTES = 64 << 10 };

Output *output_new(Arena *arena, Outfile *file, OutputFormat format, Console *console) {
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    bool terminal = system_is_terminal(file->file);
    Output *out = ARENA_NEW(arena, Output);
    *out = (Output){arena,
                    file,
                    console,
                    format,
                    terminal,
                    .colour = terminal && !(no_colour && *no_colour) && !(term && strcmp(term, "dumb") == 0),
                    .width = system_terminal_width(file->file),
                    .null_text = "-",
                    .text.arena = arena};
    return out;
}

void output_flush(Output *out) {
    if (out->terminal) console_clear_progress(out->console);
    outfile_write(out->file, text_bytes(&out->text));
    out->written_bytes += out->text.size;
    out->text.size = 0;
    if (!out->terminal) console_show_progress(out->console, "writing", out->written_bytes, 0);
}

/* `,"name":`, with a number after a name that is taken, as in a join. */
static Bytes json_key(Arena *arena, Interner *taken, const char *name) {
    const char *unique = name;
    for (unsigned number = 2; intern_find(taken, bytes_of(unique)) != NONE; number++)
        unique = text_format(arena, "%s_%u", name, number);
    Text key = {.arena = arena};
    text_add(&key, intern_add(taken, bytes_of(unique)) == 0 ? "" : ", ");
    text_add_json(&key, bytes_of(unique));
    text_add(&key, ": ");
    return text_bytes(&key);
}

void output_table_begin(Output *out, const char *name, const ResultColumn *columns, size_t count) {
    Arena *arena = out->table_arena = arena_new(out->arena);
    out->columns = columns;
    out->column_count = count;
    out->row_count = 0;
    if (out->format == FORMAT_TEXT) {
        out->grid = grid_new(out);
    } else if (out->format == FORMAT_CSV) {
        if (out->table_count > 0) text_add_char(&out->text, '\n');
        for (size_t i = 0; i < count; i++) {
            cell_add_csv(&out->text, value_text(columns[i].name), out->terminal);
            text_add_char(&out->text, i + 1 < count ? ',' : '\n');
        }
    } else {
        text_addf(&out->text, "%s\n  \"%s\": [", out->table_count ? "," : "{", name);
        Interner taken = {.arena = arena};
        out->json_keys = ARENA_ARRAY(arena, Bytes, count);
        for (size_t i = 0; i < count; i++) out->json_keys[i] = json_key(arena, &taken, columns[i].name);
    }
    out->table_count++;
}

void output_row(Output *out, const Value *values) {
    if (out->format == FORMAT_TEXT) {
        grid_add(out->grid, values);
    } else if (out->format == FORMAT_CSV) {
        row_add_csv(&out->text, values, out->column_count, out->terminal);
    } else {
        text_add(&out->text, out->row_count ? ",\n    {" : "\n    {");
        for (size_t i = 0; i < out->column_count; i++) {
            text_add_bytes(&out->text, out->json_keys[i]);
            value_write_json(&out->text, values[i]);
        }
        text_add_char(&out->text, '}');
    }
    out->row_count++;
    if (out->text.size >= FLUSH_BYTES) output_flush(out);
}

void output_table_end(Output *out) {
    if (out->format == FORMAT_TEXT) grid_flush(out->grid);
    if (out->format == FORMAT_JSON) text_add(&out->text, out->row_count ? "\n  ]" : "]");
    arena_free(out->table_arena);
    out->table_arena = NULL;
}

void output_result(Output *out, const char *name, const ResultTable *result, const char *bars) {
    output_table_begin(out, name, result->columns, result->column_count);
    if (out->format == FORMAT_TEXT) grid_prepare(out->grid, result, bars);
    for (size_t row = 0; row < result->row_count; row++) output_row(out, result_row(result, row));
    output_table_end(out);
}

void output_finish(Output *out) {
    if (out->format == FORMAT_JSON && out->table_count > 0) text_add(&out->text, "\n}\n");
    out->table_count = 0;
    output_flush(out);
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
