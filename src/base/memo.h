/* Results that are kept for whoever asks next. Any thread may use this. */
#pragma once

#include "base/arena.h"

typedef struct Memos Memos;

/* Any function, as a key. */
typedef void MemoKey(void);

/* They last as long as the arena. */
Memos *memos_new(Arena *arena);

/* NULL if there is none. */
const void *memo_find(Memos *memos, MemoKey *key);

/* Takes over `holder`, which has no parent and holds the result. It does not raise once that has happened, which sets
 * `*holder` to NULL. */
void memo_keep(Memos *memos, MemoKey *key, const void *result, void **holder);
