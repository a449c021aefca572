#include "analysis/health_text.h"

#include <ctype.h>

#include "base/units.h"

bool health_affects(const Trace *trace, const Scope *scope, HealthKind kind, Parts parts) {
    enum { USUAL_UNNAMED = 20 }; /* a whole .NET trace has a few, in the runtime's stubs */
    int64_t count = health_total(trace, scope, kind);
    if (kind == HEALTH_STRIPPED_BINARY) return false; /* nearly every profile has one */
    if (kind == HEALTH_MISSING_BINARY && trace->sample.table.count > 0)
        return false; /* their shares say what matters */
    if (kind == HEALTH_UNNAMED_FRAMES && count < USUAL_UNNAMED && health_total(trace, scope, HEALTH_TRUNCATED) == 0)
        return false;
    return count > 0 && (health_decls[kind].affects & parts);
}

const char *health_clause(Arena *arena, HealthKind kind, int64_t count) {
    if ((kind == HEALTH_TRUNCATED || (kind >= HEALTH_NO_OVERLAP && kind <= HEALTH_OTHER_MACHINE)))
        return health_decls[kind].meaning;
    return text_format(arena, "%s (%s)", health_decls[kind].meaning, label_count(count).text);
}

/* Nearly every recording has a few stacks that are very deep, as while a runtime loads types or one task ends another.
 */
static Severity severity_of(const Trace *trace, HealthKind kind) {
    enum { SLIGHT_PART = 10 };
    bool is_slight = kind == HEALTH_TRUNCATED_STACKS && health_total(trace, &(Scope){INT64_MIN, INT64_MAX}, kind) <
                                                            trace->sample.table.count / SLIGHT_PART;
    return is_slight ? SEVERITY_INFO : health_decls[kind].severity;
}

/* A command that crashed had no chance to end its trace, so there is nothing to do better. Damage to the archive that
 * holds the trace is not its doing. */
static const char *advice_of(Arena *arena, const Trace *trace, uint32_t source, HealthKind kind) {
    uint32_t recording = trace->source.recording_id[source];
    if (kind != HEALTH_TRUNCATED || !health_count(trace, recording, HEALTH_COMMAND_FAILED) ||
        trace->blobs.at[source].damage)
        return health_decls[kind].advice;
    Str failure = trace->health_counts.at[(size_t)recording * HEALTH_KIND_COUNT + HEALTH_COMMAND_FAILED].detail;
    return text_format(arena,
                       "All that is whole was kept. The recorded command failed (%s), and a program that crashes or "
                       "is killed leaves its trace unfinished.",
                       trace_text(trace, failure));
}

void health_tabulate(Trace *trace) {
    Arena *scratch = arena_new(trace->arena);
    HealthTable *health = &trace->health;
    health->table.count = 0;
    for (size_t i = 0; i < trace->health_counts.count; i++) {
        HealthCount noted = trace->health_counts.at[i];
        HealthKind kind = (HealthKind)(i % HEALTH_KIND_COUNT);
        uint32_t source = (uint32_t)(i / HEALTH_KIND_COUNT);
        if (noted.count == 0) continue;
        char *message =
            text_format(scratch, "%s%s%s. %s", health_clause(scratch, kind, noted.count), noted.detail ? ": " : "",
                        trace_text(trace, noted.detail), advice_of(scratch, trace, source, kind));
        message[0] = (char)toupper((unsigned char)message[0]);
        uint32_t row = health_add(health);
        health->source_id[row] = source;
        health->name[row] = trace_intern(trace, health_decls[kind].name);
        health->severity[row] = (uint8_t)severity_of(trace, kind);
        health->count[row] = noted.count;
        health->message[row] = trace_intern(trace, message);
    }
    arena_free(scratch);
}
