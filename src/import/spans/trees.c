/* Joins the spans of each trace into trees, and drops copies. */
#include "import/spans/reader.h"

/* A span of the trace that is being joined. */
typedef struct {
    int64_t start_ns; /* by which members are sorted */
    uint32_t record;
    uint32_t same_id;                           /* a member with its id that is no copy, or NONE */
    uint32_t parent, first_child, next_sibling; /* members, or NONE */
    uint32_t node;                              /* NONE until it is placed */
    uint32_t walk;                              /* from which member the search for a circle came here, or NONE */
    bool is_copy;
} Member;

typedef struct {
    SpanReader *reader;
    Arena *arena;
    VEC(Member) members;
    Map by_id;
} Joiner;

static const SpanRecord *record_of(const Joiner *self, uint32_t member) {
    return &self->reader->records.at[self->members.at[member].record];
}

static const Resource *resource_of(const Joiner *self, const SpanRecord *record) {
    return &self->reader->resources.at[record->resource];
}

static bool are_alike(const Joiner *self, uint32_t member, const SpanRecord *record) {
    const SpanRecord *other = member == NONE ? NULL : record_of(self, member);
    return other && other->start_ns == record->start_ns && other->dur == record->dur && other->name == record->name &&
           other->kind == record->kind && resource_of(self, other)->upid == resource_of(self, record)->upid;
}

static void members_index(Joiner *self) {
    map_forget(&self->by_id);
    for (uint32_t index = 0; index < self->members.count; index++) {
        const SpanRecord *record = record_of(self, index);
        if (record->id == 0) continue;
        uint32_t *first = map_at(&self->by_id, 0, record->id);
        if (*first == NONE) {
            *first = index;
            continue;
        }
        uint32_t *second = &self->members.at[*first].same_id;
        if ((self->members.at[index].is_copy = are_alike(self, *first, record) || are_alike(self, *second, record)))
            span_note(self->reader, record, HEALTH_DUPLICATE_SPAN, NULL);
        else if (*second == NONE)
            *second = index;
    }
}

/* Zipkin's tracers give both sides of a call one id. Returns the member of that kind with the id, or NONE. */
static uint32_t side_of_call(const Joiner *self, uint32_t first, SpanKind kind) {
    uint32_t second = first == NONE ? NONE : self->members.at[first].same_id;
    if (second == NONE) return NONE;
    bool starts_with_client = record_of(self, first)->kind == SPAN_CLIENT;
    uint32_t client = starts_with_client ? first : second, server = starts_with_client ? second : first;
    if (record_of(self, client)->kind != SPAN_CLIENT || record_of(self, server)->kind != SPAN_SERVER) return NONE;
    return kind == SPAN_CLIENT ? client : server;
}

static uint32_t parent_find(const Joiner *self, const SpanRecord *record, bool has_shared_ids) {
    uint32_t client = has_shared_ids && record->kind == SPAN_SERVER
                          ? side_of_call(self, map_get(&self->by_id, 0, record->id), SPAN_CLIENT)
                          : NONE;
    if (client != NONE || record->parent_id == 0) return client;
    uint32_t parent = map_get(&self->by_id, 0, record->parent_id), server = side_of_call(self, parent, SPAN_SERVER);
    return server != NONE ? server : parent;
}

/* Returns how many spans name a parent that they cannot have. */
static size_t parents_find(Joiner *self) {
    Member *members = self->members.at;
    size_t lost = 0;
    for (uint32_t index = 0; index < self->members.count; index++)
        if (!members[index].is_copy)
            members[index].parent = parent_find(self, record_of(self, index), self->by_id.count < self->members.count);
    for (uint32_t start = 0; start < self->members.count; start++) {
        uint32_t at = start;
        for (; at != NONE && members[at].walk == NONE; at = members[at].parent) members[at].walk = start;
        if (at != NONE && members[at].walk == start) members[at].parent = NONE; /* it is its own ancestor */
    }
    for (uint32_t index = (uint32_t)self->members.count; index-- > 0;) {
        const SpanRecord *record = record_of(self, index);
        Member *member = &members[index];
        if (member->parent != NONE) {
            member->next_sibling = members[member->parent].first_child;
            members[member->parent].first_child = index;
        } else if (!member->is_copy && record->parent_id != 0) {
            lost++;
            span_note(self->reader, record, HEALTH_MISSING_PARENT, "is one");
        }
    }
    return lost;
}

static void node_add(Joiner *self, Member *member, bool is_partial) {
    SpanReader *reader = self->reader;
    const SpanRecord *record = &reader->records.at[member->record];
    member->node = (uint32_t)reader->nodes.count;
    *VEC_ADD(reader->pass->arena, &reader->nodes) =
        (SpanNode){record->start_ns,
                   record->start_ns + record->dur,
                   0,
                   member->record,
                   resource_of(self, record)->upid,
                   member->parent == NONE ? NONE : self->members.at[member->parent].node,
                   NONE,
                   is_partial};
}

static void tree_add(Joiner *self, uint32_t root, bool is_partial) {
    Member *members = self->members.at;
    for (uint32_t at = root;;) {
        node_add(self, &members[at], is_partial);
        if (members[at].first_child != NONE) {
            at = members[at].first_child;
            continue;
        }
        while (at != root && members[at].next_sibling == NONE) at = members[at].parent;
        if (at == root) return;
        at = members[at].next_sibling;
    }
}

static void trace_join(Joiner *self, const uint32_t *records, size_t count) {
    VEC_RESERVE(self->arena, &self->members, count);
    self->members.count = count;
    for (size_t i = 0; i < count; i++)
        self->members.at[i] =
            (Member){self->reader->records.at[records[i]].start_ns, records[i], NONE, NONE, NONE, NONE, NONE, NONE};
    sort_records(self->arena, self->members.at, count, sizeof(Member));
    members_index(self);
    size_t lost = parents_find(self), roots = 0;
    VEC_EACH(const Member, member, self->members) roots += member->parent == NONE && !member->is_copy;
    for (uint32_t index = 0; index < count; index++)
        if (self->members.at[index].parent == NONE && !self->members.at[index].is_copy)
            tree_add(self, index, lost > 0 && roots > 1);
}

void span_trees_build(SpanReader *reader) {
    Arena *arena = arena_new(reader->pass->arena);
    Joiner self = {reader, arena, .by_id.arena = arena};
    size_t trace_count = reader->traces.items.count;
    uint32_t *traces = ARENA_ARRAY(arena, uint32_t, MAX(reader->records.count, reader->links.count));
    for (size_t i = 0; i < reader->records.count; i++) traces[i] = reader->records.at[i].trace;
    Groups records = groups_of(arena, traces, NULL, reader->records.count, trace_count);
    for (size_t i = 0; i < reader->links.count; i++) traces[i] = reader->links.at[i].trace;
    Groups links = groups_of(arena, traces, NULL, reader->links.count, trace_count);
    reader->link_targets = ARENA_ARRAY(reader->pass->arena, uint32_t, reader->links.count);
    VEC_RESERVE(reader->pass->arena, &reader->nodes, reader->records.count);
    for (size_t trace = 0; trace < trace_count; trace++) {
        trace_join(&self, records.rows + records.starts[trace], records.starts[trace + 1] - records.starts[trace]);
        for (uint32_t place = links.starts[trace]; place < links.starts[trace + 1]; place++) {
            uint32_t member = map_get(&self.by_id, 0, reader->links.at[links.rows[place]].id);
            reader->link_targets[links.rows[place]] = member == NONE ? NONE : self.members.at[member].node;
        }
    }
    arena_free(arena);
}
