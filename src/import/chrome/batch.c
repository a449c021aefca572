#include "import/chrome/batch.h"

#include "base/number.h"

enum { NS_DECIMALS = 3 };

/* The first bytes of a member, as a little-endian number. */
#define KEY2(a, b) ('"' | (uint64_t)(a) << 8 | (uint64_t)(b) << 16)
#define KEY3(a, b, c) (KEY2(a, b) | (uint64_t)(c) << 24)
#define KEY4(a, b, c, d) (KEY3(a, b, c) | (uint64_t)(d) << 32)

static inline uint64_t key_of(Bytes name) {
    uint64_t key = '"';
    for (size_t i = 0; i < name.size && name.size <= 4; i++) key |= (uint64_t)name.at[i] << (8 * i + 8);
    return key;
}

/* Takes a name of up to four bytes that its colon follows at once, as it nearly always does, without a search. */
static inline bool member_next(Json *json, uint64_t *key, Bytes *name) {
    enum { NEEDED_BYTES = 16 };
    const uint8_t *at = json->at;
    if (LIKELY(json->end - at > NEEDED_BYTES)) {
        at += *at == ',';
        at += *at == ' ';
        uint64_t word = load_u64(at), flipped = (word >> 8) ^ 0x2222222222222222u,
                 quotes = (flipped - 0x0101010101010101u) & ~flipped & 0x8080808080u;
        size_t size = (size_t)__builtin_ctzll(quotes | 1ULL << 47) / 8;
        if (LIKELY(*at == '"' && quotes && at[size + 2] == ':' && at[size] != '\\')) {
            *key = word & ~(UINT64_MAX << (8 * size + 8));
            *name = (Bytes){at + 1, size};
            json->at = at + size + 3;
            return true;
        }
    }
    if (!json_next_member(json, name)) return false;
    *key = key_of(*name);
    return true;
}

/* Plain numbers of up to fifteen digits and three decimals are read as they are passed. */
static inline int64_t number_take(Json *json, int decimals) {
    enum { NEEDED_BYTES = 24, MOST_DIGITS = 15 };
    json_peek(json);
    const uint8_t *at = json->at;
    if (LIKELY(json->end - at > NEEDED_BYTES && is_digit(*at))) {
        int64_t value = 0;
        for (const uint8_t *most = at + MOST_DIGITS; at < most && is_digit(*at); at++) value = value * 10 + (*at - '0');
        bool fraction = decimals > 0 && *at == '.';
        at += fraction;
        for (int i = 0; i < decimals; i++) value = value * 10 + (fraction && is_digit(*at) ? *at++ - '0' : 0);
        if (LIKELY(*at == ',' || *at == '}')) {
            json->at = at;
            return value;
        }
    }
    return json_to_scaled(json_take(json), decimals);
}

static inline int64_t id_take(Json *json, RawEvent *event) {
    json_peek(json);
    event->has_more |= json->at == json->end || !is_digit(*json->at);
    int64_t id = number_take(json, 0);
    event->has_more |= id == INT64_MAX;
    return id;
}

static inline uint32_t text_take(Batch *batch, Json *json) {
    Bytes value = json_take(json);
    return value.size ? intern_add(&batch->texts, value) : NONE;
}

static inline char phase_take(Json *json) {
    if (LIKELY(json->end - json->at > 3 && json->at[0] == '"' && json->at[2] == '"' && json->at[1] > '"' &&
               json->at[1] != '\\'))
        return (char)(json->at += 3)[-2];
    Bytes value = json_bare(json_take(json));
    return (char)(value.size ? value.at[0] : 0);
}

/* From after its opening brace. */
static inline void event_parse(Batch *batch, Json *json, RawEvent *event) {
    uint64_t key;
    for (Bytes name; !json->failed && member_next(json, &key, &name);) {
        switch (key) {
        case KEY2('p', 'h'): event->phase = phase_take(json); break;
        case KEY2('t', 's'): event->ts = number_take(json, NS_DECIMALS); break;
        case KEY3('d', 'u', 'r'): event->dur = number_take(json, NS_DECIMALS); break;
        case KEY3('p', 'i', 'd'): event->pid = id_take(json, event); break;
        case KEY3('t', 'i', 'd'): event->tid = id_take(json, event); break;
        case KEY3('c', 'a', 't'): event->category = text_take(batch, json); break;
        case KEY4('n', 'a', 'm', 'e'): event->name = text_take(batch, json); break;
        case KEY4('a', 'r', 'g', 's'): {
            Bytes args = json_take(json);
            event->args = args.at;
            event->args_size = args.size > 2 && !bytes_are(args, "null") ? (uint32_t)MIN(args.size, UINT32_MAX) : 0;
            break;
        }
        default: event->has_more |= bytes_are(name, "bind_id"); json_take(json);
        }
    }
}

static Stop events_parse(Batch *batch, Json *json, const uint8_t *limit) {
    for (;;) {
        uint8_t first = json_peek_item(json);
        batch->next = json->at;
        if (first == 0) return STOP_AT_END;
        if (json->at >= limit) return STOP_AT_LIMIT;
        if (first != '{') return first == ']' ? STOP_AT_CLOSE : STOP_AT_FAULT;
        RawEvent *event = VEC_ADD(batch->texts.arena, &batch->events);
        *event = (RawEvent){NULL_INT, NULL_INT, NULL_INT, NULL_INT, json->at++, .name = NONE, NONE};
        event_parse(batch, json, event);
        if (LIKELY(!json->failed)) continue;
        batch->events.count--;
        return json->at == json->end ? STOP_AT_CUT : STOP_AT_FAULT;
    }
}

void batch_parse(Batch *batch, Json json, const uint8_t *limit) {
    batch->events.count = 0;
    batch->start = json.at;
    batch->stop = events_parse(batch, &json, limit);
}

const uint8_t *batch_find_start(Json json, const uint8_t *limit) {
    enum { MOST_LOOKED_BACK = 256, MOST_LOOKED_AHEAD = 4096 };
    const uint8_t *first = json.at;
    for (const uint8_t *at = first; at < limit && (at = memchr(at, '{', (size_t)(limit - at))); at++) {
        const uint8_t *before = at;
        while (before > first && at - before < MOST_LOOKED_BACK && (before[-1] <= ' ' || before[-1] == ',')) before--;
        if (before > first && before[-1] != '}' && !memchr(before, '\n', (size_t)(at - before))) continue;
        Bytes start = {at, MIN((size_t)(json.end - at), MOST_LOOKED_AHEAD)};
        if (json_member(start, "ph").size > 0) return at;
    }
    return NULL;
}
