#include "import/ctf/tsdl_lexer.h"

#include <stdlib.h>

#include "base/number.h"

static bool is_word_part(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || is_digit((uint8_t)c);
}

static const char *skip_blanks(Lexer *lexer, const char *at) {
    for (;; at++) {
        if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            if (!end) metadata_fail(lexer->line, "a comment has no end");
            for (; at <= end; at++) lexer->line += *at == '\n';
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n") - 1;
        } else if (*at == '\n') {
            lexer->line++;
        } else if (*at != ' ' && (*at < '\t' || *at > '\r')) {
            return at;
        }
    }
}

/* `at` is after the backslash. */
static const char *escape_read(const char *at, Text *text) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    bool hex = *at == 'x';
    size_t digits = MIN(strspn(at + hex, hex ? "0123456789abcdefABCDEF" : "01234567"), hex ? 2u : 3u);
    if (digits == 0) {
        const char *letter = strchr(letters, *at);
        text_add_char(text, *(letter ? &meanings[letter - letters] : at));
        return at + 1;
    }
    char number[4] = {0};
    memcpy(number, at + hex, digits);
    text_add_char(text, (char)strtoul(number, NULL, hex ? 16 : 8));
    return at + hex + digits;
}

static const char *string_read(Lexer *lexer, const char *at) {
    const char quote = *at++;
    Text text = {.arena = lexer->arena};
    while (*at != quote) {
        if (*at == '\0' || *at == '\n' || (*at == '\\' && at[1] == '\0'))
            metadata_fail(lexer->line, "a string has no end");
        if (*at == '\\')
            at = escape_read(at + 1, &text);
        else
            text_add_char(&text, *at++);
    }
    lexer->text = bytes_of(arena_copy(lexer->arena, text_bytes(&text)));
    arena_release(lexer->arena, text.at);
    return at + 1;
}

void lexer_next(Lexer *lexer) {
    const char *start = skip_blanks(lexer, lexer->rest), *end = start;
    if (*start == '"' || *start == '\'') {
        lexer->kind = TOKEN_STRING;
        lexer->rest = string_read(lexer, start);
        return;
    }
    while (is_word_part(*end)) end++;
    lexer->kind = !*start                     ? TOKEN_END
                  : is_digit((uint8_t)*start) ? TOKEN_NUMBER
                  : end > start               ? TOKEN_WORD
                                              : TOKEN_MARK;
    if (lexer->kind == TOKEN_NUMBER) lexer->number = strtoull(start, NULL, 0);
    if (lexer->kind == TOKEN_MARK) end += text_starts_with(start, "...") ? 3 : text_starts_with(start, ":=") ? 2 : 1;
    lexer->text = (Bytes){(const uint8_t *)start, (size_t)(end - start)};
    lexer->rest = end;
}

void lexer_fail(const Lexer *lexer, const char *wanted) {
    if (lexer->kind == TOKEN_END)
        metadata_fail(lexer->line, "it ends where %s should be, as if it were cut short", wanted);
    Text found = {.arena = lexer->arena};
    text_add_utf8(&found, (Bytes){lexer->text.at, MIN(lexer->text.size, 40)});
    metadata_fail(lexer->line, "'%s' stands where %s should be", text_string(&found), wanted);
}

void lexer_expect(Lexer *lexer, const char *mark) {
    if (!lexer_accept(lexer, mark)) lexer_fail(lexer, text_format(lexer->arena, "'%s'", mark));
}

const char *lexer_word(Lexer *lexer) {
    if (lexer->kind != TOKEN_WORD) lexer_fail(lexer, "a name");
    const char *word = arena_copy(lexer->arena, lexer->text);
    lexer_next(lexer);
    return word;
}

__int128 lexer_integer(Lexer *lexer) {
    bool negative = !lexer_accept(lexer, "+") && lexer_accept(lexer, "-");
    if (lexer->kind != TOKEN_NUMBER) lexer_fail(lexer, "a number");
    __int128 number = lexer->number;
    lexer_next(lexer);
    return negative ? -number : number;
}
