#include "analysis/why/span.h"

#include "analysis/requests/span_paths.h"
#include "analysis/tally.h"

ShareVec explain_span(const Trace *trace, Arena *arena, uint32_t span) {
    Arena *scratch = arena_new(arena);
    const SpanNodeTable *nodes = &trace->span_node;
    SpanPath path = {trace, scratch};
    Tally places = tally_new(scratch);
    span_path_find(&path, span);
    VEC_EACH(const SpanVisit, visit, path.visits) {
        if (visit->self_dur > 0)
            tally_add(&places, pair_key(nodes->place[visit->span], nodes->role[visit->span]), visit->self_dur,
                      visit->span);
    }
    tally_sort(&places, TALLY_BY_SUM);
    ShareVec shares = {0};
    TALLY_EACH(place, places) {
        const char *detail = span_phrase(arena, trace, place->max_row);
        *VEC_ADD(arena, &shares) = (Share){key_low(place->key) == ROLE_SELF ? WHY_SELF : WHY_BLOCKED,
                                           detail,
                                           strlen(detail),
                                           place->sum,
                                           NONE,
                                           nodes->name[place->max_row],
                                           .span_count = place->count};
    }
    arena_free(scratch);
    return shares;
}
