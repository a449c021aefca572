#include "import/chrome/batch.h"

#include "base/number.h"

enum { NS_DECIMALS = 3 };

static int64_t id_take(Json *json, RawEvent *event) {
    Bytes value = json_take(json);
    int64_t id = json_to_scaled(value, 0);
    event->has_more |= value.size == 0 || !is_digit(value.at[0]) || id == INT64_MAX;
    return id;
}

/* A slice's end is rounded as a whole, or one that ends with its parent could stick out of it. */
static void time_take(Bytes value, int64_t *ns, RawEvent *event) {
    enum { FINER = 1000 };
    int64_t finer = json_to_scaled(value, 2 * NS_DECIMALS);
    *ns = json_to_scaled(value, NS_DECIMALS);
    if (finer > -INT64_MAX && finer < INT64_MAX) event->end_rest = (int16_t)(event->end_rest + finer - *ns * FINER);
}

static uint32_t text_take(Batch *batch, Json *json) {
    Bytes value = json_take(json);
    return value.size ? intern_add(&batch->texts, value) : NONE;
}

static inline void args_keep(RawEvent *event, Bytes args) {
    event->args = args.at;
    event->args_size = args.size > 2 && args.at[0] != 'n' ? (uint32_t)MIN(args.size, UINT32_MAX) : 0;
}

/* Any member, however it is written. */
static __attribute__((noinline)) void member_parse(Batch *batch, Json *json, Bytes name, RawEvent *event) {
    if (bytes_are(name, "ph")) {
        Bytes value = json_bare(json_take(json));
        event->phase = (char)(value.size ? value.at[0] : 0);
    } else if (bytes_are(name, "ts") || bytes_are(name, "dur")) {
        time_take(json_take(json), name.size == 2 ? &event->ts : &event->dur, event);
    } else if (bytes_are(name, "pid") || bytes_are(name, "tid")) {
        *(name.at[0] == 'p' ? &event->pid : &event->tid) = id_take(json, event);
    } else if (bytes_are(name, "cat") || bytes_are(name, "name")) {
        *(name.size == 3 ? &event->category : &event->name) = text_take(batch, json);
    } else if (bytes_are(name, "args")) {
        args_keep(event, json_take(json));
    } else {
        event->has_more |= bytes_are(name, "bind_id");
        json_take(json);
    }
}

/* What follows takes members as nearly all writers write them. Each function may look this far ahead, and returns the
 * byte after what it took, or NULL if that is not plain. They move by constants and by branches, which the processor
 * can run ahead of, and not by computed lengths. */
enum { PLAIN_BYTES = 64 };

static inline const uint8_t *plain_name(const uint8_t *at, const char *quoted) {
    size_t size = strlen(quoted);
    if (memcmp(at, quoted, size) != 0) return NULL;
    if (UNLIKELY(at[size] == ' ')) {
        __asm__ volatile(""); /* keeps it a branch */
        return at + size + 1;
    }
    return at + size;
}

static inline const uint8_t *plain_number(const uint8_t *at, bool is_time, int64_t *number) {
    enum { MOST_DIGITS = 16 };
    const uint8_t *start = at;
    uint64_t value = 0;
    for (; at < start + MOST_DIGITS && is_digit(*at); at++) value = value * 10 + (*at - '0');
    if (is_time && *at == '.' && is_digit(at[1]) && is_digit(at[2]) && is_digit(at[3])) {
        value = value * 1000 + (uint64_t)(at[1] * 100 + at[2] * 10 + at[3] - 111 * '0');
        at += 1 + NS_DECIMALS;
    } else if (is_time) {
        bool has_fraction = *at == '.';
        at += has_fraction;
        for (int i = 0; i < NS_DECIMALS; i++) value = value * 10 + (has_fraction && is_digit(*at) ? *at++ - '0' : 0);
    }
    if (UNLIKELY(!is_digit(*start) || value > INT64_MAX || (*at != ',' && *at != '}'))) return NULL;
    *number = (int64_t)value;
    return at;
}

/* A short text is its own key in a cache, so that neither hashing nor comparing depends on its length. */
static inline const uint8_t *plain_text(Batch *batch, const Json *json, const uint8_t *at, uint32_t *text) {
    static const uint64_t masks[2 * SHORT_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *after = *at == '"' ? json->scanner->string_end(at + 1, json->end) : NULL;
    if (UNLIKELY(!after)) return NULL;
    size_t size = (size_t)(after - at);
    if (size > sizeof(ShortText)) {
        *text = intern_add(&batch->texts, (Bytes){at, size});
        return after;
    }
    const uint8_t *mask = (const uint8_t *)masks + sizeof(ShortText) - size;
    uint64_t a = load_u64(at) & load_u64(mask), b = load_u64(at + 8) & load_u64(mask + 8),
             c = load_u64(at + 16) & load_u64(mask + 16), d = load_u64(at + 24) & load_u64(mask + 24);
    size_t slot = (a * 0x9e3779b97f4a7c15u + b * 0xc2b2ae3d27d4eb4fu + (c ^ d << 3) * 0x165667b19e3779f9u) >>
                  (64 - SHORT_TEXT_BITS);
    uint64_t *known = batch->short_texts[slot];
    if (UNLIKELY((known[0] ^ a) | (known[1] ^ b) | (known[2] ^ c) | (known[3] ^ d))) {
        batch->short_ids[slot] = intern_add(&batch->texts, (Bytes){at, size});
        known[0] = a, known[1] = b, known[2] = c, known[3] = d;
    }
    *text = batch->short_ids[slot];
    return after;
}

static inline const uint8_t *plain_member(Batch *batch, const Json *json, const uint8_t *at, RawEvent *event) {
    const uint8_t *value;
    int64_t unused;
    if ((value = plain_name(at, "\"ph\":"))) {
        if (value[0] != '"' || value[1] <= '"' || value[1] == '\\' || value[2] != '"') return NULL;
        event->phase = (char)value[1];
        return value + 3;
    }
    if ((value = plain_name(at, "\"pid\":"))) return plain_number(value, false, &event->pid);
    if ((value = plain_name(at, "\"tid\":"))) return plain_number(value, false, &event->tid);
    if ((value = plain_name(at, "\"ts\":"))) return plain_number(value, true, &event->ts);
    if ((value = plain_name(at, "\"cat\":"))) return plain_text(batch, json, value, &event->category);
    if ((value = plain_name(at, "\"name\":"))) return plain_text(batch, json, value, &event->name);
    if ((value = plain_name(at, "\"dur\":"))) return plain_number(value, true, &event->dur);
    if ((value = plain_name(at, "\"args\":"))) {
        const uint8_t *after = *value == '{' ? json->scanner->container_end(value + 1, json->end) : NULL;
        if (after) args_keep(event, bytes_between(value, after));
        return after;
    }
    return (value = plain_name(at, "\"tts\":")) || (value = plain_name(at, "\"tdur\":"))
               ? plain_number(value, true, &unused)
               : NULL;
}

/* From after its opening brace. */
static inline void event_parse(Batch *batch, Json *json, RawEvent *event) {
    for (const uint8_t *at = json->at, *const end = json->end;;) {
        const uint8_t *after = LIKELY(end - at > PLAIN_BYTES) ? plain_member(batch, json, at, event) : NULL;
        if (UNLIKELY(!after)) {
            Bytes name;
            json->at = at;
            if (!json_next_member(json, &name)) return;
            member_parse(batch, json, name, event);
            if (json->failed) return;
            after = json->at;
        }
        if (UNLIKELY(end - after < 2)) {
            at = after;
        } else if (*after == '}') {
            json->at = after + 1;
            return;
        } else if (LIKELY(after[0] == ',' && after[1] == '"')) {
            __asm__ volatile("");
            at = after + 1;
        } else {
            at = after + (after[0] == ',' && after[1] == ' ' ? 2 : 0);
        }
    }
}

static Stop events_parse(Batch *batch, Json *json, const uint8_t *limit) {
    for (;;) {
        uint8_t first = json_peek_item(json);
        batch->next = json->at;
        if (first == 0) return STOP_AT_END;
        if (json->at >= limit) return STOP_AT_LIMIT;
        if (UNLIKELY(first == 0xef) && json_skip_mark(json)) continue;
        if (first != '{') return first == ']' ? STOP_AT_CLOSE : STOP_AT_FAULT;
        __builtin_prefetch(json->at + MIN(json->end - json->at, 1024));
        __builtin_prefetch(json->at + MIN(json->end - json->at, 1088));
        RawEvent *event = VEC_ADD(batch->texts.arena, &batch->events);
        *event = (RawEvent){NULL_INT, NULL_INT, NULL_INT, NULL_INT, json->at++, .name = NONE, NONE};
        event_parse(batch, json, event);
        if (LIKELY(!json->failed)) continue;
        batch->events.count--;
        return json->at == json->end ? STOP_AT_CUT : STOP_AT_FAULT;
    }
}

void batch_parse(Batch *batch, Json json, const uint8_t *limit) {
    if (!batch->short_texts) {
        batch->short_texts = ARENA_ARRAY(batch->texts.arena, ShortText, 1 << SHORT_TEXT_BITS);
        batch->short_ids = ARENA_ARRAY(batch->texts.arena, uint32_t, 1 << SHORT_TEXT_BITS);
    }
    batch->events.count = 0;
    batch->start = json.at;
    batch->stop = events_parse(batch, &json, limit);
    batch->reached = json.at;
}

const uint8_t *batch_find_start(Json json, const uint8_t *limit) {
    enum { MOST_LOOKED_BACK = 256, MOST_LOOKED_AHEAD = 4096 };
    const uint8_t *first = json.at;
    for (const uint8_t *at = first; at < limit && (at = memchr(at, '{', (size_t)(limit - at))); at++) {
        const uint8_t *before = at;
        while (before > first && at - before < MOST_LOOKED_BACK && (before[-1] <= ' ' || before[-1] == ',')) before--;
        bool follows_null = before - first >= 3 && memcmp(before - 3, "ull", 3) == 0;
        if (before > first && before[-1] != '}' && !follows_null && !memchr(before, '\n', (size_t)(at - before)))
            continue;
        Bytes start = {at, MIN((size_t)(json.end - at), MOST_LOOKED_AHEAD)};
        if (is_phase(json_member(start, "ph"))) return at;
    }
    return NULL;
}
