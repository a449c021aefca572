/* A V8 profile by itself, as Node.js and Chrome's tools save it. */
#include "base/number.h"
#include "base/units.h"
#include "decode/chrome/v8_profile.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"
#include "model/samples.h"

bool cpuprofile_probe(Bytes bytes) {
    enum { PROBE_BYTES = 4096 };
    Json json = json_of(bytes_without_bom(bytes));
    if (json_peek(&json) != '{' || !json_enter(&json, '{')) return false;
    for (Bytes name; json_next_member(&json, &name); json_take(&json)) {
        Bytes start = {json.at, MIN((size_t)(json.end - json.at), PROBE_BYTES)};
        if (bytes_are(name, "nodes") || bytes_are(name, "head")) /* a profile of the heap has sizes */
            return bytes_find(start, "\"functionName\"") && !bytes_find(start, "\"selfSize\"");
    }
    return false;
}

/* For a profile that lists no samples, only how many fell in each node. They share its length evenly. */
static void hits_add(V8Profile *profile, Bytes text) {
    enum { START, END, HEAD, FIELD_COUNT, MOST_HITS = INT32_MAX };
    static const char *const names[] = {"startTime", "endTime", "head"};
    CallTree *tree = &profile->tree;
    Pass *pass = tree->pass;
    Bytes fields[FIELD_COUNT];
    json_pick(text, names, fields, FIELD_COUNT);
    double dur =
        (parse_real(fields[END]) - parse_real(fields[START])) * (fields[HEAD].size ? NS_PER_SECOND : NS_PER_US);
    int64_t ts = clock_start_unbounded(pass->trace, pass->source, CLOCK_NONE), all = 0;
    for (CallNode *node = tree->nodes.at; node < tree->nodes.at + tree->nodes.count; node++)
        all += node->hits = MIN(MAX(node->hits, 0), MOST_HITS);
    for (uint32_t node = 0; node < tree->nodes.count; node++) {
        int64_t hits = tree->nodes.at[node].hits;
        if (hits == 0) continue;
        bool is_idle = strcmp(trace_text(pass->trace, tree->nodes.at[node].frame.function), "(idle)") == 0;
        Sample sample = {ts,
                         hits,
                         profile->utid,
                         pass->parts & PARTS_WITH_STACKS ? call_tree_stack(tree, node) : NONE,
                         trace_intern(pass->trace, is_idle ? "idle" : "cpu"),
                         NULL_U16};
        if (dur > 0 && dur < (double)TS_LIMIT) sample.dur = llround(dur * (double)hits / (double)all);
        if (pass->parts & PART(SAMPLES)) samples_add(pass->trace, sample);
    }
    pass_set_totals(pass, SPAN_UNSEEN, all);
}

Status cpuprofile_read(Pass *pass, Error *error) {
    if (!cpuprofile_probe(pass->blob->bytes))
        return error_set(error, STATUS_INPUT,
                         "%s: is not a V8 profile of the CPU: expected a JSON object with \"nodes\" or \"head\"",
                         pass->blob->name);
    V8Profile *profile = v8_profile_new(pass, profile_thread(pass, 0));
    Span seen = SPAN_UNSEEN;
    bool is_whole = v8_profile_add(profile, bytes_without_bom(pass->blob->bytes), (Bytes){0});
    pass_note(pass, HEALTH_TRUNCATED, !is_whole, NULL);
    if (is_whole && profile->nodes.count == 0) { /* a part of the tree would give wrong shares */
        hits_add(profile, bytes_without_bom(pass->blob->bytes));
        return STATUS_OK;
    }
    v8_profile_finish(profile, clock_start_unbounded(pass->trace, pass->source, "its own"), &seen);
    pass_set_totals(pass, seen, (int64_t)profile->nodes.count);
    return STATUS_OK;
}
