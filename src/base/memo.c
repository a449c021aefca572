#include "base/memo.h"

#include <stdatomic.h>

typedef struct Memo {
    MemoKey *key;
    const void *result;
    Arena *holder;
    struct Memo *next;
} Memo;

struct Memos {
    _Atomic(Memo *) first;
};

static void memos_close(void *memos) {
    for (Memo *memo = ((Memos *)memos)->first, *next; memo; memo = next) {
        next = memo->next;
        arena_free(memo->holder);
    }
}

Memos *memos_new(Arena *arena) {
    Memos *memos = ARENA_NEW(arena, Memos);
    return *arena_defer(arena, memos_close) = memos;
}

const void *memo_find(Memos *memos, MemoKey *key) {
    const Memo *memo = memos->first;
    while (memo && memo->key != key) memo = memo->next;
    return memo ? memo->result : NULL;
}

void memo_keep(Memos *memos, MemoKey *key, const void *result, void **holder) {
    Memo *memo = ARENA_NEW(*holder, Memo);
    *memo = (Memo){key, result, *holder, memos->first};
    while (!atomic_compare_exchange_weak(&memos->first, &memo->next, memo)) continue;
    *holder = NULL;
}
