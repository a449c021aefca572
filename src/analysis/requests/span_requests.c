#include "analysis/requests/span_requests.h"

#include "analysis/requests/routes.h"
#include "analysis/requests/span_paths.h"
#include "base/sort.h"

static void nodes_add(Trace *trace) {
    const SpanTable *spans = &trace->span;
    SpanNodeTable *nodes = &trace->span_node;
    table_expect(&nodes->table, trace->jobs, spans->table.count);
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t slice = spans->slice_id[span_node_add(nodes)], parent = spans->parent_id[span];
        nodes->start[span] = trace->slice.ts[slice];
        nodes->end[span] = nodes->start[span] + MIN(trace->slice.dur[slice], TS_LIMIT);
        nodes->name[span] = trace->slice.name[slice];
        nodes->served_id[span] = spans->kind[span] == SPAN_SERVER                             ? span
                                 : parent != NONE && spans->upid[parent] == spans->upid[span] ? nodes->served_id[parent]
                                                                                              : NONE;
        nodes->role[span] = spans->kind[span] == SPAN_CLIENT || spans->kind[span] == SPAN_PRODUCER ||
                                    (spans->database[span] && spans->kind[span] == SPAN_INTERNAL)
                                ? ROLE_CALL
                                : ROLE_SELF;
        if (parent != NONE && nodes->role[parent] == ROLE_CALL && spans->waiter_id[span] != NONE &&
            (spans->waiter_id[span] == parent || spans->kind[parent] == SPAN_CLIENT) &&
            spans->kind[span] == SPAN_SERVER)
            nodes->role[parent] = ROLE_TRANSIT;
    }
}

/* Links the spans that each waits for, from the one that ends last. Most are in that order already. */
static void waited_link(Trace *trace, Arena *scratch) {
    const SpanTable *spans = &trace->span;
    SpanNodeTable *nodes = &trace->span_node;
    Groups waited = groups_of(scratch, spans->waiter_id, NULL, spans->table.count, spans->table.count);
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t *rows = waited.rows + waited.starts[span], count = waited.starts[span + 1] - waited.starts[span];
        bool is_sorted = true;
        for (uint32_t i = 1; i < count; i++) is_sorted &= nodes->end[rows[i - 1]] <= nodes->end[rows[i]];
        if (!is_sorted) sort_indexes(scratch, nodes->end, rows, count);
        for (uint32_t i = 0; i < count; i++)
            nodes->earlier_id[rows[i]] = nodes->last_id[span], nodes->last_id[span] = rows[i];
    }
}

static void request_make(Trace *trace, uint32_t span) {
    const SpanTable *spans = &trace->span;
    SpanNodeTable *nodes = &trace->span_node;
    RequestTable *requests = &trace->request;
    uint32_t row = nodes->request_id[span] = request_add(requests);
    requests->ts[row] = nodes->start[span];
    requests->dur[row] = nodes->end[span] - nodes->start[span];
    requests->upid[row] = spans->upid[span];
    requests->direction[row] = spans->kind[span] == SPAN_SERVER ? DIRECTION_IN : DIRECTION_OUT;
    requests->method[row] = spans->method[span];
    requests->path[row] = spans->path[span];
    requests->route[row] = spans->route[span];
    requests->host[row] = spans->host[span];
    requests->status[row] = spans->status[span];
    requests->failed[row] = spans->failed[span];
    requests->warm_up[row] = requests->disturbed[row] = false;
    requests->slice_id[row] = spans->slice_id[span];
    requests->span_id[row] = span;
    if (!requests->path[row] && !requests->route[row]) requests->name[row] = nodes->name[span];
}

static void operation_make(Trace *trace, uint32_t span) {
    const SpanNodeTable *nodes = &trace->span_node;
    OperationTable *operations = &trace->operation;
    OperationPartTable *parts = &trace->operation_part;
    uint32_t row = operation_add(operations), part = operation_part_add(parts);
    bool is_served = trace->span.kind[span] == SPAN_SERVER;
    operations->ts[row] = parts->start[part] = nodes->start[span];
    operations->dur[row] = (parts->end[part] = nodes->end[span]) - nodes->start[span];
    operations->upid[row] = trace->span.upid[span];
    operations->kind[row] = is_served ? OPERATION_REQUEST : OPERATION_ACTIVITY;
    operations->name[row] = nodes->name[span];
    operations->slice_id[row] = trace->span.slice_id[span];
    operations->first_part[row] = part;
    operations->end_part[row] = part + 1;
    parts->span_id[part] = span;
    if (is_served) trace->request.operation_id[operations->request_id[row] = nodes->request_id[span]] = row;
}

static void places_name(Trace *trace, Arena *scratch) {
    SpanNodeTable *nodes = &trace->span_node;
    Map places = {scratch};
    for (uint32_t span = 0; span < nodes->table.count; span++) {
        uint32_t request = nodes->request_id[span], upid = trace->span.upid[span];
        if (request != NONE) nodes->name[span] = trace->request.name[request];
        if (!nodes->name[span]) nodes->name[span] = trace_intern(trace, "a span with no name");
        uint32_t *place = map_at(&places, upid, nodes->name[span]);
        if (*place == NONE)
            *place = trace_intern(trace, text_format(scratch, "%s: %s", trace_text(trace, trace->process.name[upid]),
                                                     trace_text(trace, nodes->name[span])));
        nodes->place[span] = *place;
    }
}

/* A call was made by the request that its service was serving, and a served request by the call above it. */
static void parents_link(Trace *trace) {
    const SpanTable *spans = &trace->span;
    const SpanNodeTable *nodes = &trace->span_node;
    RequestTable *requests = &trace->request;
    for (uint32_t span = 0; span < spans->table.count; span++) {
        uint32_t request = nodes->request_id[span],
                 above = spans->kind[span] == SPAN_CLIENT ? nodes->served_id[span] : spans->parent_id[span];
        if (request == NONE || above == NONE) continue;
        if (spans->kind[span] == SPAN_CLIENT)
            requests->operation_id[request] = requests->operation_id[nodes->request_id[above]];
        if (spans->kind[span] == SPAN_CLIENT || spans->kind[above] == SPAN_CLIENT)
            requests->parent_id[request] = nodes->request_id[above];
    }
}

void span_requests_add(Trace *trace, Arena *scratch) {
    const SpanTable *spans = &trace->span;
    if (spans->table.count == 0) return;
    nodes_add(trace);
    waited_link(trace, scratch);
    Groups by_time = groups_of(scratch, spans->slice_id, NULL, spans->table.count, trace->slice.table.count);
    uint32_t first_request = trace->request.table.count;
    size_t count = 0;
    for (uint32_t span = 0; span < spans->table.count; span++)
        count += spans->kind[span] == SPAN_SERVER || spans->kind[span] == SPAN_CLIENT;
    table_expect(&trace->request.table, trace->jobs, count);
    for (const uint32_t *span = by_time.rows; span < by_time.rows + spans->table.count; span++)
        if (spans->kind[*span] == SPAN_SERVER || spans->kind[*span] == SPAN_CLIENT) request_make(trace, *span);
    routes_find(trace, scratch, first_request);
    places_name(trace, scratch);
    for (const uint32_t *span = by_time.rows; span < by_time.rows + spans->table.count; span++)
        if (spans->kind[*span] == SPAN_SERVER || span_is_entry(trace, *span)) operation_make(trace, *span);
    parents_link(trace);
}
