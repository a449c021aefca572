#include "analysis/sched/counter_roles.h"

#include "analysis/perf_names.h"

#include <strings.h>

/* The best first. */
static const char *const role_names[ROLE_COUNT] = {
    [ROLE_CYCLES] = "cycles,cpu-cycles,cpu_clk_unhalted.thread,cpu_clk_unhalted.thread_p,cpu_cycles",
    [ROLE_INSTRUCTIONS] = "instructions,inst_retired.any,inst_retired.any_p,inst_retired",
    [ROLE_L1_MISSES] = "l1_misses,L1-dcache-load-misses,mem_load_retired.l1_miss,l1d_cache_refill",
    [ROLE_L2_MISSES] = "l2_misses,mem_load_retired.l2_miss,l2_rqsts.miss,l2d_cache_refill",
    [ROLE_L3_MISSES] = "l3_misses,LLC-load-misses,mem_load_retired.l3_miss,longest_lat_cache.miss,cache-misses",
    [ROLE_TLB_MISSES] = "tlb_misses,dTLB-load-misses,dtlb_load_misses.walk_completed",
    [ROLE_L2_HITS] = "l2_hits,mem_load_retired.l2_hit",
    [ROLE_L3_HITS] = "l3_hits,mem_load_retired.l3_hit",
    [ROLE_L2_COST] = "l2_cost_cycles",
    [ROLE_L3_COST] = "l3_cost_cycles",
    [ROLE_TLB_COST] = "tlb_cost_cycles",
    [ROLE_MEMORY_READ] = "memory_read_bytes,cas_count_read,data_reads,data_read,unc_m_cas_count.rd",
    [ROLE_MEMORY_WRITTEN] = "memory_write_bytes,cas_count_write,data_writes,data_write,unc_m_cas_count.wr",
};

typedef struct {
    Counted scope;
    Str name;
    Role role;
    unsigned rank; /* the least wins */
} Candidate;

static Candidate candidate_of(const AnalysisContext *context, Counted scope, Str name) {
    const char *text = trace_text(context->trace, name), *bare = arena_copy(context->arena, perf_name_base(text));
    bool one_mode = perf_name_is_only(text, 'u') || perf_name_is_only(text, 'k');
    for (Role role = 0; role < ROLE_COUNT; role++) {
        unsigned place = 0;
        for (const char *at = role_names[role]; *at; place++) {
            size_t size = strcspn(at, ",");
            if (size == strlen(bare) && strncasecmp(at, bare, size) == 0)
                return (Candidate){scope, name, role, (scope * 16 + place) * 2 + one_mode};
            at += size + (at[size] == ',');
        }
    }
    return (Candidate){.role = ROLE_COUNT};
}

/* Equals add up, as user and kernel mode do, or the two kinds of core of a hybrid processor. */
Roles roles_of(const AnalysisContext *context) {
    const HwCounterTable *readings = &context->trace->hw_counter;
    Map seen = {.arena = context->arena};
    VEC(Candidate) candidates = {0};
    unsigned best[ROLE_COUNT];
    memset(best, 0xff, sizeof best);
    for (uint32_t row = 0; row < readings->table.count; row++) {
        if (isnan(readings->value[row]) || map_get(&seen, readings->scope[row], readings->name[row]) != NONE) continue;
        *map_at(&seen, readings->scope[row], readings->name[row]) = row;
        Candidate candidate = candidate_of(context, readings->scope[row], readings->name[row]);
        if (candidate.role == ROLE_COUNT) continue;
        best[candidate.role] = MIN(best[candidate.role], candidate.rank);
        *VEC_ADD(context->arena, &candidates) = candidate;
    }
    Roles roles = {{.arena = context->arena}};
    for (size_t i = 0; i < candidates.count; i++) {
        Candidate candidate = candidates.at[i];
        if (candidate.rank == best[candidate.role])
            *map_at(&roles.roles, candidate.scope, candidate.name) = candidate.role;
    }
    return roles;
}

double role_scale(Role role, const char *name, const char *unit) {
    enum { CACHE_LINE_BYTES = 64 };
    if (role < ROLE_MEMORY_READ || text_ends_with(name, "_bytes")) return 1;
    return strcmp(unit, "MiB") == 0 ? 1 << 20 : CACHE_LINE_BYTES;
}
