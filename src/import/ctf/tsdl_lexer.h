/* The tokens of TSDL, which are those of C. Mistakes go to metadata_fail(). */
#pragma once

#include "import/ctf/metadata.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NUMBER, TOKEN_STRING, TOKEN_MARK } TokenKind;

/* Holds the token in hand. A copy is a place to come back to. */
typedef struct {
    Arena *arena;
    const char *rest;
    size_t line;
    TokenKind kind;
    Bytes text; /* a string's is without its quotes and escapes */
    uint64_t number;
} Lexer;

void lexer_next(Lexer *lexer);

/* Whether the token is this word or mark. */
static inline bool lexer_is(const Lexer *lexer, const char *text) {
    return lexer->kind != TOKEN_STRING && bytes_equal(lexer->text, bytes_of(text));
}

/* Steps over it if it is. */
static inline bool lexer_accept(Lexer *lexer, const char *text) {
    if (!lexer_is(lexer, text)) return false;
    lexer_next(lexer);
    return true;
}

void lexer_expect(Lexer *lexer, const char *mark);
_Noreturn void lexer_fail(const Lexer *lexer, const char *wanted);

/* Each of these steps over what it gives. */
const char *lexer_word(Lexer *lexer);
/* With any sign before it. */
__int128 lexer_integer(Lexer *lexer);
