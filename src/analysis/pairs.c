/* Without a key, pairs nest on their thread. With one, an end closes the latest begin of its process that has the same
 * value, on any thread; with none, that of the process which last used the value, as when an interrupt ends a request.
 */
#include "analysis/pairs.h"

#include "base/lines.h"
#include "decode/payload/payload.h"
#include "model/cut_slices.h"
#include "model/threads.h"

typedef struct {
    uint32_t slice, hidden; /* the latter is the one that was open under the same key, or NONE */
} OpenPair;

typedef struct {
    Pass *pass;
    const EventPair *pair;
    Str name;
    Payload payload;
    Text key;
    Interner keys;
    Map latest; /* into `opened`, by process and key */
    Map idle_tracks;
    VEC(OpenPair) opened;
    IndexVec last_upids; /* by key: of its latest begin */
    int64_t last_ts;
} PairMatcher;

bool pairs_parse(Arena *arena, const char *text, EventPairVec *pairs) {
    if (!*text || text_ends_with(text, ",") || text_ends_with(text, ":") || strstr(text, ":,")) return false;
    for (Bytes rest = bytes_of(text); rest.size > 0;) {
        const char *words[6] = {0};
        size_t count = 0;
        for (Bytes one = bytes_split(&rest, ','); one.size > 0 && count < COUNT_OF(words);)
            if (!*(words[count++] = arena_copy(arena, bytes_split(&one, ':')))) return false;
        if (count < 2 || count > 5) return false;
        *VEC_ADD(arena, pairs) = count < 4 ? (EventPair){.begin = words[0], .end = words[1], .key = words[2]}
                                           : (EventPair){words[0], words[1], words[2], words[3], words[4]};
    }
    return true;
}

/* What the two names start with, if that is whole words; or else the first. */
static Str pair_name(Trace *trace, const EventPair *pair) {
    size_t size = 0;
    while (pair->begin[size] && pair->begin[size] == pair->end[size]) size++;
    while (size > 0 && !strchr("_./-", pair->begin[size]) && !(pair->begin[size] >= 'A' && pair->begin[size] <= 'Z'))
        size--;
    while (size > 0 && strchr("_./-", pair->begin[size - 1])) size--;
    return strings_add(&trace->strings, (Bytes){(const uint8_t *)pair->begin, size ? size : strlen(pair->begin)});
}

static bool event_pair_names(const Trace *trace, uint32_t type, const char *provider, const char *name) {
    return strcmp(trace_text(trace, trace->event_type.name[type]), name) == 0 &&
           (!provider || strcmp(trace_text(trace, trace->event_type.provider[type]), provider) == 0);
}

/* The idle thread is another on each core. */
static uint32_t track_of(PairMatcher *self, const Event *event) {
    Pass *pass = self->pass;
    uint32_t upid = event->utid == NONE ? process_at(pass->trace, pass->source, NULL_INT, event->ts)
                                        : thread_process(pass->trace, event->utid);
    if (event->utid == NONE || event->cpu == NULL_U16 || !thread_is_idle(pass->trace, event->utid))
        return slices_track(pass->slices, upid, event->utid, self->name);
    uint32_t *track = map_at(&self->idle_tracks, event->utid, event->cpu);
    if (*track == NONE) *track = slices_new_track(pass->slices, upid, event->utid, self->name);
    return *track;
}

/* NULL for an event that lacks the key. */
static uint32_t *latest_at(PairMatcher *self, const Event *event, bool begins) {
    Trace *trace = self->pass->trace;
    payload_read_stored(&self->payload, trace, event->type, payload_ref(trace, event));
    const PayloadItem *item = payload_find(&self->payload, self->pair->key);
    if (!item) {
        health_note(trace, self->pass->source, HEALTH_NO_PAIR_KEY, 1, self->pair->key);
        return NULL;
    }
    self->key.size = 0;
    payload_write_json(item, &self->key);
    uint32_t key = intern_add(&self->keys, text_bytes(&self->key)), upid = thread_process(trace, event->utid);
    uint32_t *last_upid = VEC_AT(self->pass->arena, &self->last_upids, key);
    if (begins) *last_upid = upid;
    return map_at(&self->latest, map_get(&self->latest, upid, key) == NONE ? *last_upid : upid, key);
}

static void on_begin(void *state, const Event *event) {
    PairMatcher *self = state;
    SliceBuilder *slices = self->pass->slices;
    uint32_t *latest = self->pair->key ? latest_at(self, event, true) : NULL;
    if (self->pair->key && !latest) return;
    SliceLabel label = {trace_intern(self->pass->trace, "pair"), self->name, slices_args(slices, NONE, event)};
    self->last_ts = event->ts;
    if (!latest) {
        slices_begin(slices, track_of(self, event), event->ts, label);
        return;
    }
    OpenPair opened = {slices_complete(slices, track_of(self, event), event->ts, 0, label), *latest};
    *latest = (uint32_t)self->opened.count;
    *VEC_ADD(self->pass->arena, &self->opened) = opened;
}

static uint32_t close_by_key(PairMatcher *self, const Event *event) {
    SliceTable *slices = &self->pass->trace->slice;
    uint32_t *latest = latest_at(self, event, false);
    if (latest && *latest == NONE) slices_cuts(self->pass->slices, self->pass->source)->at_start++;
    if (!latest || *latest == NONE) return NONE;
    OpenPair opened = self->opened.at[*latest];
    self->opened.at[*latest].slice = NONE;
    *latest = opened.hidden;
    slices->dur[opened.slice] = MAX(event->ts - slices->ts[opened.slice], 0);
    return opened.slice;
}

static void on_end(void *state, const Event *event) {
    PairMatcher *self = state;
    Pass *pass = self->pass;
    self->last_ts = event->ts;
    uint32_t slice = self->pair->key ? close_by_key(self, event)
                                     : slices_end(pass->slices, track_of(self, event), event->ts, self->name);
    pass_mark_if_lost(pass, slice);
    if (slice != NONE)
        pass->trace->slice.arg_set_id[slice] = slices_args(pass->slices, pass->trace->slice.arg_set_id[slice], event);
}

static void pairs_offer(void *state, uint32_t type) {
    PairMatcher *self = state;
    if (event_pair_names(self->pass->trace, type, self->pair->end_provider, self->pair->end))
        pass_subscribe(self->pass, type, on_end, self);
    if (event_pair_names(self->pass->trace, type, self->pair->begin_provider, self->pair->begin))
        pass_subscribe(self->pass, type, on_begin, self);
}

static void pairs_finish(void *state) {
    const PairMatcher *self = state;
    Trace *trace = self->pass->trace;
    for (size_t i = 0; i < self->opened.count; i++) {
        uint32_t slice = self->opened.at[i].slice;
        if (slice == NONE) continue;
        trace->slice.dur[slice] = MAX(self->last_ts - trace->slice.ts[slice], 0);
        trace->slice.repaired[slice] = true;
        slices_cuts(self->pass->slices, self->pass->source)->at_end++;
    }
}

void pairs_listen(Pass *pass) {
    for (size_t i = 0; i < pass->options->pairs.count && (pass->parts & PART(SLICES)); i++) {
        const EventPair *pair = &pass->options->pairs.at[i];
        PairMatcher *self = ARENA_NEW(pass->arena, PairMatcher);
        *self = (PairMatcher){pass,
                              pair,
                              pair_name(pass->trace, pair),
                              .key.arena = pass->arena,
                              .keys.arena = pass->arena,
                              .latest.arena = pass->arena,
                              .idle_tracks.arena = pass->arena};
        payload_init(&self->payload, pass->arena);
        pass_listen(pass, (Listener){self, pairs_offer, pairs_finish});
    }
}

Status pairs_check(const Trace *trace, const EventPairVec *pairs, Error *error) {
    for (size_t i = 0; i < 2 * pairs->count; i++) {
        const EventPair *pair = &pairs->at[i / 2];
        const char *provider = i % 2 ? pair->end_provider : pair->begin_provider,
                   *name = i % 2 ? pair->end : pair->begin;
        uint32_t type = 0;
        while (type < trace->event_type.table.count && !event_pair_names(trace, type, provider, name)) type++;
        if (type == trace->event_type.table.count)
            return error_set(error, STATUS_INPUT,
                             "--pair: no event is named '%s'; `weft info` lists their providers and names", name);
    }
    return STATUS_OK;
}
