/* Parses a stretch of events, with no access to the model. This is the hottest code of the reader. */
#pragma once

#include "decode/encoding/json.h"

/* The members that nearly every event has. Whoever needs the others goes through `text` again. */
typedef struct {
    int64_t ts, dur, pid, tid; /* NULL_INT if absent, or no number */
    const uint8_t *text, *args;
    uint32_t args_size;      /* 0 if there are none */
    uint32_t name, category; /* into the batch's `texts`, or NONE */
    int16_t end_rest;        /* thousandths of a nanosecond that rounding took off `ts` and `dur` */
    char phase;              /* 0 if absent */
    bool has_more;           /* a member that bears on a slice, or an id that is text */
} RawEvent;

typedef enum {
    STOP_AT_LIMIT,
    STOP_AT_CLOSE, /* of the array */
    STOP_AT_END,   /* of the text, between events */
    STOP_AT_CUT,   /* of the text, inside one */
    STOP_AT_FAULT,
} Stop;

enum { SHORT_WORDS = 4, SHORT_TEXT_BITS = 13 };

typedef uint64_t ShortText[SHORT_WORDS];

/* Ready for use once the arena of `texts` is set, and used again and again. */
typedef struct {
    Interner texts;         /* as they stand in the JSON */
    ShortText *short_texts; /* a cache of those, and their numbers */
    uint32_t *short_ids;
    VEC(RawEvent) events;
    const uint8_t *start, *next; /* of the first event; of the one after the last, or what stopped it */
    const uint8_t *reached;      /* by the search for the end of that */
    Stop stop;
} Batch;

/* Parses the events from the position of `json` that start before `limit`. */
void batch_parse(Batch *batch, Json json, const uint8_t *limit);

static inline bool is_phase(Bytes value) { return value.size >= 3 && value.size <= 4 && value.at[0] == '"'; }

/* The first place before `limit` that looks like the start of an event that follows another, or else NULL. */
const uint8_t *batch_find_start(Json json, const uint8_t *limit);
