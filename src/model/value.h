/* One cell of a table or of a result, and what its number measures. */
#pragma once

#include "base/bytes.h"

/* How an integer column spells "not recorded". */
#define NULL_INT INT64_MIN

/* Times lie within this of zero (146 years), so that the difference of any two fits. */
#define TS_LIMIT (INT64_MAX / 2)

typedef enum {
    VALUE_NULL,
    VALUE_INT,
    VALUE_UINT, /* above INT64_MAX; `integer` holds its bits */
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_JSON, /* text that is a JSON value, which JSON output embeds as it is */
} ValueKind;

typedef struct {
    ValueKind kind;
    uint32_t size; /* of the text */
    union {
        int64_t integer;
        double real;
        const char *text; /* borrowed UTF-8, with a NUL after it */
    };
} Value;

/* What a number measures. Results have more units, in analysis/result_table.h. */
typedef unsigned Unit;
enum {
    UNIT_NONE,
    UNIT_COUNT,
    UNIT_TS,
    UNIT_DUR,
    UNIT_BYTES,
    UNIT_SHARE, /* 1 is all */
    UNIT_ADDRESS,
    UNIT_BOOL,
    TABLE_UNIT_COUNT
};

static inline Value value_null(void) { return (Value){VALUE_NULL}; }

static inline Value value_int(int64_t integer) {
    return integer == NULL_INT ? value_null() : (Value){VALUE_INT, .integer = integer};
}

static inline Value value_uint(uint64_t integer) {
    return (Value){integer > INT64_MAX ? VALUE_UINT : VALUE_INT, .integer = (int64_t)integer};
}

static inline Value value_id(uint32_t id) { return id == NONE ? value_null() : value_int(id); }

static inline Value value_real(double real) { return (Value){VALUE_REAL, .real = real}; }

/* NULL where there is nothing to divide, or nothing to divide by. */
static inline Value value_ratio(int64_t part, int64_t whole) {
    return part == NULL_INT || whole <= 0 ? value_null() : value_real((double)part / (double)whole);
}

/* As value_ratio(), with 0 for NULL. */
static inline double ratio_of(int64_t part, int64_t whole) {
    return part == NULL_INT || whole <= 0 ? 0 : (double)part / (double)whole;
}

static inline Value value_per_second(int64_t amount, int64_t dur) {
    return amount == NULL_INT || dur <= 0 ? value_null() : value_real((double)amount * 1e9 / (double)dur);
}

static inline Value value_of_bytes(Bytes text) {
    return text.at ? (Value){VALUE_TEXT, (uint32_t)text.size, .text = (const char *)text.at} : value_null();
}

static inline Value value_text(const char *text) { return text ? value_of_bytes(bytes_of(text)) : value_null(); }

/* 0 unless the value is a number. */
static inline double value_number(Value value) {
    return value.kind == VALUE_REAL ? value.real : value.kind == VALUE_INT ? (double)value.integer : 0;
}

static inline Bytes value_bytes(Value value) { return (Bytes){(const uint8_t *)value.text, value.size}; }

/* A sum in which NULL adds nothing, and which stays NULL until something is added. */
static inline void int_accumulate(int64_t *sum, int64_t amount) {
    if (amount != NULL_INT) *sum = *sum == NULL_INT ? amount : *sum + amount;
}

static inline int64_t int_or(int64_t value, int64_t otherwise) { return value == NULL_INT ? otherwise : value; }
