/* A V8 profile by itself, as Node.js and Chrome's tools save it. */
#include "decode/chrome/v8_profile.h"
#include "import/profiles/profiles.h"
#include "model/clock.h"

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

Status cpuprofile_read(Pass *pass, Error *error) {
    if (!cpuprofile_probe(pass->blob->bytes))
        return error_set(error, STATUS_INPUT,
                         "%s: is not a V8 profile of the CPU: expected a JSON object with \"nodes\" or \"head\"",
                         pass->blob->name);
    int64_t offset_ns = clock_start_unbounded(pass->trace, pass->source, "its own");
    V8Profile *profile = v8_profile_new(pass, profile_thread(pass, 0));
    Span seen = SPAN_UNSEEN;
    pass_note(pass, HEALTH_TRUNCATED, !v8_profile_add(profile, bytes_without_bom(pass->blob->bytes), (Bytes){0}), NULL);
    v8_profile_finish(profile, offset_ns, &seen);
    pass_sum_up(pass, seen, (int64_t)profile->nodes.count);
    return STATUS_OK;
}
