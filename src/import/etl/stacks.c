#include "import/etl/stacks.h"

typedef enum {
    PIECE_KERNEL, /* ends in the kernel, and so goes on in a user piece */
    PIECE_USER,   /* or both in one */
    PIECE_CLR,    /* from the runtime's own walk */
    PIECE_KERNEL_KEY,
    PIECE_USER_KEY,
    PIECE_KEY_DEFINITION, /* its key is in `owner_ticks` */
    PIECE_CLR_EVENT,      /* no piece, but perhaps the owner of one in another buffer */
    PIECE_CLR_UNOWNED,
    PIECE_THREAD_END,
} PieceKind;

static const uint8_t clr_guid[16] = GUID_BYTES(0xe13c0d23, 0xccbc, 0x4e12, 0x931bd9cc2eee27e4);
static const uint8_t clr_private_guid[16] = GUID_BYTES(0x763fd754, 0x7086, 0x4dfe, 0x95ebc01a46faf4ca);

static void piece_set_frames(StackPiece *piece, Bytes frames) {
    piece->frames = frames.at;
    piece->frame_count = (uint16_t)MIN(frames.size / piece->pointer_size, LIMIT_ETL_FRAMES);
}

static uint64_t piece_frame(const StackPiece *piece, size_t index) {
    return load_uint(piece->frames + index * piece->pointer_size, piece->pointer_size);
}

static void take_walk(Arena *arena, const Record *record, StackPieceVec *pieces) {
    enum { STACK = 32, KEY_EVICTED = 35, KEY_RUNDOWN = 36, KERNEL_KEY = 37, USER_KEY = 38 };
    Cursor c = cursor_of(record->payload);
    StackPiece piece = {record->ticks, .link = NONE, .cpu = record->cpu, .pointer_size = record->pointer_size};
    if (record->opcode == KEY_EVICTED || record->opcode == KEY_RUNDOWN) {
        piece.kind = PIECE_KEY_DEFINITION;
        piece.owner_ticks = cursor_uint(&c, piece.pointer_size);
    } else {
        piece.owner_ticks = cursor_u64(&c);
        cursor_skip(&c, 4);
        piece.tid = cursor_u32(&c);
    }
    piece_set_frames(&piece, cursor_rest(&c));
    if (piece.frame_count == 0 || record->opcode < STACK || record->opcode > USER_KEY) return;
    if (record->opcode >= KERNEL_KEY) {
        piece.key = piece_frame(&piece, 0);
        piece.frame_count = 0;
        piece.kind = record->opcode == KERNEL_KEY ? PIECE_KERNEL_KEY : PIECE_USER_KEY;
    } else if (piece.kind != PIECE_KEY_DEFINITION) {
        piece.kind =
            piece_frame(&piece, piece.frame_count - 1u) >> (8 * piece.pointer_size - 1) ? PIECE_KERNEL : PIECE_USER;
    }
    *VEC_ADD(arena, pieces) = piece;
}

void stack_finder_end(StackFinder *finder, Arena *arena, StackPieceVec *pieces) {
    if (finder->has_clr)
        *VEC_ADD(arena, pieces) = (StackPiece){finder->clr_ticks, .tid = finder->clr_tid, .kind = PIECE_CLR_EVENT};
    finder->has_clr = false;
}

/* The runtime's stack belongs to its thread's last event, which is nearly always the record before. */
static void take_clr(StackFinder *finder, Arena *arena, const Record *record, unsigned stack_id,
                     StackPieceVec *pieces) {
    enum { FRAMES_AT = 8 };
    if (finder->clr_tid != record->tid) stack_finder_end(finder, arena, pieces);
    if (record->id != stack_id) {
        *finder = (StackFinder){record->ticks, record->tid, true};
    } else if (record->payload.size > FRAMES_AT) {
        StackPiece piece = {record->ticks,
                            finder->clr_ticks,
                            .tid = record->tid,
                            .link = NONE,
                            .kind = finder->has_clr ? PIECE_CLR : PIECE_CLR_UNOWNED,
                            .pointer_size = record->pointer_size};
        size_t size =
            MIN(record->payload.size - FRAMES_AT, (size_t)load_u32(record->payload.at + 4) * piece.pointer_size);
        piece_set_frames(&piece, (Bytes){record->payload.at + FRAMES_AT, size});
        *VEC_ADD(arena, pieces) = piece;
        finder->has_clr = false;
    }
}

void stack_finder_take(StackFinder *finder, Arena *arena, const Record *record, StackPieceVec *pieces) {
    enum { GROUP_STACK_WALK = 24, CLR_STACK = 82, CLR_PRIVATE_STACK = 151 };
    if (record->style == RECORD_KERNEL) {
        if (record->id >> 8 == GROUP_STACK_WALK) take_walk(arena, record, pieces);
        if (record->id == HOOK(5, 2) && record->payload.size >= 8)
            *VEC_ADD(arena, pieces) =
                (StackPiece){record->ticks, .tid = load_u32(record->payload.at + 4), .kind = PIECE_THREAD_END};
    } else if (record->style == RECORD_EVENT && record_is_from(record, clr_guid)) {
        take_clr(finder, arena, record, CLR_STACK, pieces);
    } else if (record->style == RECORD_EVENT && record_is_from(record, clr_private_guid)) {
        take_clr(finder, arena, record, CLR_PRIVATE_STACK, pieces);
    }
}

void stack_pieces_rebase(StackPieceVec *pieces, size_t first, uint64_t zero_ticks) {
    for (size_t i = first; i < pieces->count; i++)
        if (pieces->at[i].kind <= PIECE_USER_KEY && pieces->at[i].kind != PIECE_CLR)
            pieces->at[i].owner_ticks -= zero_ticks;
}

static void order_by(Stacks *stacks, const uint64_t *first_key) {
    sort_order(stacks->arena,
               (SortKeys){(const int64_t *)first_key, sizeof(StackPiece), (uint32_t)stacks->pieces.count},
               stacks->by_owner);
}

/* A key is defined after its uses, and then used again for another stack. Returns how many uses are left undefined. */
static int64_t keys_resolve(Stacks *stacks, Arena *scratch) {
    Map waiting = {.arena = scratch};
    int64_t undefined = 0;
    for (size_t i = 0; i < stacks->pieces.count; i++) {
        StackPiece *piece = &stacks->pieces.at[stacks->by_owner[i]];
        if (piece->kind == PIECE_KERNEL_KEY || piece->kind == PIECE_USER_KEY) {
            uint32_t *first = map_at(&waiting, 0, piece->key);
            piece->link = *first;
            piece->kind = piece->kind == PIECE_KERNEL_KEY ? PIECE_KERNEL : PIECE_USER;
            *first = stacks->by_owner[i];
            undefined++;
        } else if (piece->kind == PIECE_KEY_DEFINITION) {
            uint32_t *first = map_at(&waiting, 0, piece->owner_ticks);
            for (; *first != NONE; *first = stacks->pieces.at[*first].link, undefined--) {
                StackPiece *use = &stacks->pieces.at[*first];
                use->frames = piece->frames, use->frame_count = piece->frame_count,
                use->pointer_size = piece->pointer_size;
            }
        }
    }
    return undefined;
}

/* The kernel puts off walking a user stack until the thread is about to return to it, and then walks it once for all
 * the events since. The idle thread has none. */
static void owners_resolve(Stacks *stacks, Arena *scratch) {
    Map waiting = {.arena = scratch}, clr_events = {.arena = scratch};
    for (size_t i = 0; i < stacks->pieces.count; i++) {
        uint32_t index = stacks->by_owner[i];
        StackPiece *piece = &stacks->pieces.at[index];
        piece->link = NONE;
        if (piece->kind == PIECE_KERNEL && piece->tid != 0) {
            uint32_t *first = map_at(&waiting, 0, piece->tid);
            piece->link = *first;
            *first = index;
        } else if (piece->kind == PIECE_USER || piece->kind == PIECE_THREAD_END) {
            for (uint32_t *first = map_at(&waiting, 0, piece->tid), earlier; (earlier = *first) != NONE;) {
                *first = stacks->pieces.at[earlier].link;
                stacks->pieces.at[earlier].link = index;
            }
        } else if (piece->kind == PIECE_CLR_EVENT || piece->kind == PIECE_CLR || piece->kind == PIECE_CLR_UNOWNED) {
            uint32_t *last = map_at(&clr_events, 0, piece->tid);
            if (piece->kind == PIECE_CLR_UNOWNED && *last != NONE)
                piece->owner_ticks = stacks->pieces.at[*last].ticks, piece->kind = PIECE_CLR;
            *last = piece->kind == PIECE_CLR_EVENT ? index : NONE;
        }
    }
}

/* Keeps only those that have an owner, in the order of `by_owner`. */
static void pieces_compact(Stacks *stacks, Arena *scratch) {
    const StackPiece *all = stacks->pieces.at;
    uint32_t *places = ARENA_ARRAY(scratch, uint32_t, stacks->pieces.count), count = 0;
    for (size_t i = 0; i < stacks->pieces.count; i++)
        places[stacks->by_owner[i]] = all[stacks->by_owner[i]].kind <= PIECE_CLR ? count++ : NONE;
    StackPiece *kept = arena_resize(stacks->arena, NULL, count, sizeof *kept);
    for (size_t i = 0; i < stacks->pieces.count; i++) {
        if (places[i] == NONE) continue;
        kept[places[i]] = all[i];
        if (all[i].link != NONE) kept[places[i]].link = places[all[i].link];
    }
    arena_release(stacks->arena, stacks->pieces.at);
    stacks->pieces = (StackPieceVec){kept, count, count};
}

void stacks_join(Stacks *stacks) {
    if (stacks->pieces.count == 0) return;
    Arena *scratch = arena_new(stacks->arena);
    stacks->by_owner = ARENA_ARRAY(scratch, uint32_t, stacks->pieces.count);
    order_by(stacks, &stacks->pieces.at->ticks);
    stacks->undefined_keys = keys_resolve(stacks, scratch);
    owners_resolve(stacks, scratch);
    for (StackPiece *piece = stacks->pieces.at; piece < stacks->pieces.at + stacks->pieces.count; piece++)
        if (piece->kind > PIECE_CLR) piece->owner_ticks = 0;
    order_by(stacks, &stacks->pieces.at->owner_ticks);
    pieces_compact(stacks, scratch);
    arena_free(scratch);
}

static void add_frames(Stacks *stacks, const StackPiece *piece) {
    VEC_RESERVE(stacks->arena, &stacks->addresses, stacks->addresses.count + piece->frame_count);
    for (size_t i = 0; i < piece->frame_count; i++)
        stacks->addresses.at[stacks->addresses.count++] = piece_frame(piece, i);
}

/* Times collide between cores, and the idle thread is on them all. */
static void find_pieces(Stacks *stacks, const Record *record, uint32_t tid, const StackPiece *found[PIECE_CLR + 1]) {
    const StackPiece *pieces = stacks->pieces.at;
    size_t count = stacks->pieces.count;
    while (stacks->next < count && (int64_t)pieces[stacks->next].owner_ticks < (int64_t)record->ticks) stacks->next++;
    for (size_t i = stacks->next; i < MIN(count, stacks->next + 1024) && pieces[i].owner_ticks == record->ticks; i++) {
        const StackPiece *piece = &pieces[i];
        if (piece->tid == tid && (tid != 0 || piece->cpu == record->cpu) && !found[piece->kind])
            found[piece->kind] = piece;
    }
    const StackPiece *kernel = found[PIECE_KERNEL];
    if (kernel && !found[PIECE_USER] && kernel->link != NONE && pieces[kernel->link].kind == PIECE_USER)
        found[PIECE_USER] = &pieces[kernel->link];
}

uint32_t stacks_of(Stacks *stacks, const Record *record, uint32_t tid, uint32_t upid, int64_t ts, uint64_t ip) {
    enum { MATCH_ID_BYTES = 8 };
    const StackPiece *found[PIECE_CLR + 1] = {0};
    find_pieces(stacks, record, tid, found);
    stacks->addresses.count = 0;
    if (ip && (found[PIECE_KERNEL] ? found[PIECE_KERNEL]->frame_count == 0
                                   : !found[PIECE_USER] || found[PIECE_USER]->frame_count == 0))
        *VEC_ADD(stacks->arena, &stacks->addresses) = ip;
    if (found[PIECE_KERNEL]) add_frames(stacks, found[PIECE_KERNEL]);
    size_t kernel_count = stacks->addresses.count;
    if (found[PIECE_USER]) add_frames(stacks, found[PIECE_USER]);
    for (unsigned item = ITEM_STACK_32;
         item <= ITEM_STACK_64 && record->extra.size > 0 && stacks->addresses.count == kernel_count; item++) {
        Bytes own = record_item(record, item);
        StackPiece piece = {.pointer_size = item == ITEM_STACK_32 ? 4 : 8};
        if (own.size > MATCH_ID_BYTES)
            piece_set_frames(&piece, (Bytes){own.at + MATCH_ID_BYTES, own.size - MATCH_ID_BYTES});
        add_frames(stacks, &piece);
    }
    if (found[PIECE_CLR] && stacks->addresses.count == kernel_count) add_frames(stacks, found[PIECE_CLR]);
    return stacks_add(&stacks->pass->stacks, upid, ts, stacks->addresses.at, stacks->addresses.count);
}
