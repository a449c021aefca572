/* Reads one span, with no access to the model. */
#pragma once

#include "decode/spans/span_ids.h"
#include "model/schema.h"

/* The texts of a span that become columns. Each has several spellings among the semantic conventions. */
typedef enum {
    FACT_NAME,
    FACT_METHOD,
    FACT_ROUTE,
    FACT_PATH,
    FACT_URL,
    FACT_HOST,
    FACT_PEER, /* stands in for a host */
    FACT_DATABASE,
    FACT_PROCESS_ID,
    FACT_SERVICE, /* where the span has its own process */
    FACT_COUNT
} Fact;

typedef struct {
    SpanId trace;
    uint64_t id, parent;      /* 0 for none */
    int64_t start_ns, end_ns; /* NULL_INT if absent */
    int64_t port, status;     /* 0 if absent */
    Bytes facts[FACT_COUNT];  /* in JSON, with their escapes */
    SpanKind kind;
    bool is_sound, failed, has_links;
    bool follows; /* its parent does not wait for it */
} ParsedSpan;

void span_parse(ParsedSpan *span, Bytes bytes, bool is_json);

/* Calls `visit` for each span that it names beside its parent. */
void span_links_each(const ParsedSpan *span, Bytes bytes, bool is_json,
                     void (*visit)(void *context, SpanId trace, uint64_t id), void *context);

/* The `service.name` of a resource, or the name of a process of Jaeger's. Empty if it has none. */
Bytes resource_service(Bytes resource, bool is_json);
