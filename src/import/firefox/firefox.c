/* Finds a profile's processes and threads, and has each thread read. Members may come in any order, so those of an
 * object are first found and then read in place. The version is seldom asked: the members that are there say enough. */
#include "import/firefox/firefox.h"

#include "base/pattern.h"
#include "import/firefox/reader.h"
#include "model/threads.h"

enum { NAME = CODE_MEMBER_COUNT, PID, TID, PROCESS_NAME, PROCESS_TYPE, SITE, SAMPLES, MARKERS, THREAD_MEMBER_COUNT };

typedef struct {
    Profile *profile;
    Bytes shared;
    size_t first_thread, end_thread;
    unsigned depth;
    Bytes text;
} ProfileEntry;

typedef struct {
    Reader reader;
    VEC(ProfileEntry) profiles;
    VEC(Bytes) threads;
    Map made_up_ids; /* by the text of an id that is no number */
    int64_t made_up_count;
    int64_t wall_ns, offset_ns; /* of the first profile */
} Document;

static bool meta_is_firefox(Bytes meta) {
    static const char *const names[] = {"preprocessedProfileVersion", "version", "interval"};
    Bytes fields[COUNT_OF(names)];
    json_pick(meta, names, fields, COUNT_OF(names));
    return cell_index(fields[0]) != NONE || (cell_index(fields[1]) != NONE && cell_ns(fields[2]) != NULL_INT);
}

/* It gives up at a large member that no profile has, so as not to read through the files of other formats. */
bool firefox_probe(Bytes bytes) {
    enum { MOST_UNKNOWN_BYTES = 64 << 10 };
    static const char *const large[] = {"meta",     "libs",  "threads", "shared",           "processes",
                                        "counters", "pages", "sources", "profilerOverhead", "profilingLog"};
    Json json = json_of(bytes_without_bom(bytes));
    bool has_meta = false, has_threads = false;
    if (json_peek(&json) != '{' || !json_enter(&json, '{')) return false;
    for (Bytes name; json_next_member(&json, &name); json_take(&json)) {
        Json value = json;
        if (bytes_are(name, "meta")) has_meta = meta_is_firefox(bytes_between(json.at, json.end));
        has_threads |= bytes_are(name, "threads") && json_peek(&value) == '[';
        if (has_meta && has_threads) return true;
        if (bytes_are(name, "traceEvents")) return false;
        size_t known = 0;
        while (known < COUNT_OF(large) && !bytes_are(name, large[known])) known++;
        value.end = value.at + MIN(value.end - value.at, MOST_UNKNOWN_BYTES);
        if (known == COUNT_OF(large) && !has_meta && json_take(&value).size == 0) return false;
    }
    return has_meta && json.failed;
}

static void categories_read(Reader *reader, Profile *profile, Bytes list) {
    JSON_EACH_ELEMENT(text, list) {
        Category category = {reader_intern(reader, json_member(text, "name"))};
        const char *name = trace_text(reader->trace, category.name);
        category.is_idle = pattern_matches("Idle,Blocked,Off-CPU,Stalled", name);
        profile->has_idle_category |= category.is_idle;
        profile->is_gecko |= strcmp(name, "Layout") == 0;
        *VEC_ADD(reader->pass->arena, &profile->categories) = category;
    }
}

/* Each process of a raw profile counts time from its own start. */
static void meta_read(Document *document, Profile *profile, Bytes meta, bool is_first) {
    enum { START, INTERVAL, PROCESSED_VERSION, UNITS, CATEGORIES, SCHEMAS, TOOLKIT, SYSTEM, FIELD_COUNT };
    enum { FIRST_VERSION_WITH_CALL_ADDRESSES = 38 };
    static const char *const names[] = {"startTime",   "interval",   "preprocessedProfileVersion",
                                        "sampleUnits", "categories", "markerSchema",
                                        "toolkit",     "oscpu"};
    Reader *reader = &document->reader;
    Bytes fields[FIELD_COUNT];
    json_pick(meta, names, fields, FIELD_COUNT);
    int64_t wall_ns = cell_ns(fields[START]);
    if (wall_ns < 0 || wall_ns >= TS_LIMIT) wall_ns = NULL_INT;
    if (is_first) {
        document->wall_ns = wall_ns;
        document->offset_ns = clock_start(reader->trace, reader->pass->source, "its own", NS_PER_SECOND, 0,
                                          wall_ns > 0 ? wall_ns : NULL_INT)
                                  .offset_ns;
    }
    pass_note(reader->pass, HEALTH_TIME_CLAMPED, !is_first && (wall_ns == NULL_INT || document->wall_ns == NULL_INT),
              "a process has no start time");
    profile->offset_ns = clock_shift(
        wall_ns != NULL_INT && document->wall_ns != NULL_INT ? wall_ns - document->wall_ns : 0, document->offset_ns);
    profile->interval_ns = MIN(MAX(cell_ns(fields[INTERVAL]), 0), TS_LIMIT);
    Bytes unit = json_member(fields[UNITS], "threadCPUDelta");
    profile->cpu_decimals = bytes_find(unit, "cycles")  ? -1
                            : bytes_are(unit, "\"ns\"") ? 0
                            : bytes_are(unit, "\"ms\"") ? 6
                                                        : 3;
    profile->has_return_addresses = json_to_scaled(fields[PROCESSED_VERSION], 0) < FIRST_VERSION_WITH_CALL_ADDRESSES;
    profile->is_macos = bytes_find(fields[SYSTEM], "Mac OS") || bytes_find(fields[SYSTEM], "macOS");
    profile->is_gecko = fields[TOOLKIT].size > strlen("\"\"") && fields[TOOLKIT].at[0] == '"';
    categories_read(reader, profile, fields[CATEGORIES]);
    marker_schemas_read(reader, profile, fields[SCHEMAS]);
}

/* Gives the next element of a list, or what is left of one that is cut short. */
static bool element_next(Json *list, Bytes *element) {
    if (!json_next_element(list)) return false;
    const uint8_t *start = list->at;
    json_take(list);
    *element = bytes_between(start, list->at);
    return true;
}

static void child_add(Document *document, unsigned depth, Bytes text) {
    Reader *reader = &document->reader;
    if (depth < LIMIT_PROFILE_DEPTH)
        *VEC_ADD(reader->pass->arena, &document->profiles) =
            (ProfileEntry){.depth = depth, reader_unquote(reader, text)};
    else
        pass_note(reader->pass, HEALTH_DAMAGED, 1, "processes are nested too deeply");
}

/* Lists a profile's threads, and adds its children to the end of the profiles. */
static void profile_survey(Document *document, size_t index) {
    enum { META, LIBRARIES, SHARED, COUNTERS, THREADS, PROCESSES, FIELD_COUNT };
    static const char *const names[] = {"meta", "libs", "shared", "counters", "threads", "processes"};
    Reader *reader = &document->reader;
    Arena *arena = reader->pass->arena;
    ProfileEntry entry = document->profiles.at[index];
    Bytes fields[FIELD_COUNT];
    reader->is_cut |= !json_pick(entry.text, names, fields, FIELD_COUNT);
    entry.profile = ARENA_NEW(arena, Profile);
    *entry.profile = (Profile){.counters = fields[COUNTERS], NONE};
    meta_read(document, entry.profile, fields[META], index == 0);
    libraries_read(reader, entry.profile, &entry.profile->libraries, fields[LIBRARIES]);
    entry.shared = fields[SHARED];
    entry.first_thread = document->threads.count;
    for (int field = THREADS; field <= PROCESSES; field++) {
        Json list = json_of(fields[field]);
        if (!json_enter(&list, '[')) continue;
        for (Bytes text; element_next(&list, &text);) {
            bool is_object = text.size && text.at[0] == '{';
            if (is_object && field == THREADS)
                *VEC_ADD(arena, &document->threads) = text;
            else if (is_object || (text.size && text.at[0] == '"'))
                child_add(document, entry.depth + 1, text);
        }
    }
    entry.end_thread = document->threads.count;
    document->profiles.at[index] = entry;
}

/* samply writes `12.1` for the program that process 12 runs next. An id that is no number gets one below 0, as does 0,
 * which in other traces is the idle thread's. */
static int64_t id_of(Document *document, Bytes value) {
    Bytes text = json_bare(value);
    int64_t id = json_to_scaled(bytes_split(&text, '.'), 0);
    if (id > 0) return id;
    uint32_t *known = map_at(&document->made_up_ids, 0, reader_intern(&document->reader, value));
    if (*known == NONE) *known = (uint32_t)++document->made_up_count;
    return -(int64_t)*known;
}

static uint32_t process_of(Document *document, const Profile *profile, Bytes pid) {
    if (pid.size == 0 && profile->upid != NONE) return profile->upid;
    Trace *trace = document->reader.trace;
    int64_t id = pid.size ? id_of(document, pid) : -++document->made_up_count;
    uint32_t upid = process_untimed(trace, document->reader.pass->source, id);
    if (id < 0) trace->process.pid[upid] = NULL_INT;
    return upid;
}

/* Firefox has a process for each site. */
static Str process_name_of(Reader *reader, const Profile *profile, const Bytes *members) {
    Trace *trace = reader->trace;
    Str name = json_bare(members[PROCESS_NAME]).size ? reader_intern(reader, members[PROCESS_NAME]) : STR_NULL,
        site = reader_intern(reader, members[SITE]);
    if (name && site)
        return trace_intern(
            trace, text_format(reader->pass->arena, "%s (%s)", trace_text(trace, name), trace_text(trace, site)));
    if (name || !profile->is_gecko) return name;
    return bytes_are(members[PROCESS_TYPE], "\"default\"") ? trace_intern(trace, "Parent Process")
           : bytes_are(members[PROCESS_TYPE], "\"tab\"")   ? trace_intern(trace, "Web Content")
                                                           : reader_intern(reader, members[PROCESS_TYPE]);
}

/* Where a process runs one program after another, it and its main thread take the names of the last that did anything.
 */
static void thread_settle(Reader *reader, const ProfileThread *thread, const Bytes *members) {
    Trace *trace = reader->trace;
    bool is_seen = thread->seen.start_ts <= thread->seen.end_ts;
    Str *name = &trace->thread.name[thread->utid],
        *process_name = &trace->process.name[trace->thread.upid[thread->utid]];
    Str given = reader_intern(reader, members[NAME]), process_given = process_name_of(reader, thread->profile, members);
    if (given && (is_seen || !*name)) *name = given;
    if (process_given && (!*process_name || (is_seen && members[PROCESS_NAME].size))) *process_name = process_given;
    if (is_seen) thread_seen(trace, thread->utid, thread->seen.start_ts, thread->seen.end_ts);
    reader->seen = span_join(reader->seen, thread->seen);
}

static void thread_read(Document *document, Code *shared, Bytes text) {
    static const char *const names[] = {CODE_MEMBER_NAMES, "name",   "pid",     "tid",    "processName",
                                        "processType",     "eTLD+1", "samples", "markers"};
    Reader *reader = &document->reader;
    Pass *pass = reader->pass;
    Profile *profile = shared->profile;
    Bytes members[THREAD_MEMBER_COUNT];
    json_pick(text, names, members, THREAD_MEMBER_COUNT);
    /* With --per-cpu-threads, samply repeats each sample on a thread that stands for its core. */
    if (bytes_are(members[PROCESS_NAME], "\"CPU\"") && json_to_scaled(members[PID], 0) == 0) return;
    uint32_t upid = process_of(document, profile, members[PID]);
    if (profile->upid == NONE) profile->upid = upid;
    int64_t tid = json_to_scaled(members[TID], 0) > 0 ? id_of(document, members[TID]) : -++document->made_up_count;
    ProfileThread thread = {
        thread_untimed(reader->trace, upid, tid), NONE, profile, shared, shared->strings, SPAN_UNSEEN};
    if (tid < 0) reader->trace->thread.tid[thread.utid] = NULL_INT;
    Arena *arena = arena_new(pass->arena);
    if (members[CODE_STRING_ARRAY].size || members[CODE_STRING_TABLE].size)
        thread.strings = strings_read(arena, members);
    if (pass->parts & (PART(BASE) | PARTS_WITH_STACKS)) {
        if (members[CODE_STACKS].size) thread.code = code_read(reader, arena, profile, thread.strings, members);
        samples_read(reader, &thread, members[SAMPLES]);
    }
    if (pass->parts & (PART(BASE) | PART(SLICES))) markers_read(reader, &thread, members[MARKERS]);
    if (pass->parts & PART(BASE)) thread_settle(reader, &thread, members);
    arena_free(arena);
}

static void profile_read(Document *document, const ProfileEntry *entry) {
    static const char *const names[] = {CODE_MEMBER_NAMES};
    Reader *reader = &document->reader;
    Pass *pass = reader->pass;
    Profile *profile = entry->profile;
    Bytes members[CODE_MEMBER_COUNT];
    json_pick(entry->shared, names, members, CODE_MEMBER_COUNT);
    Arena *arena = arena_new(pass->arena);
    Code *shared = code_read(reader, arena, profile, strings_read(arena, members), members);
    for (size_t i = entry->first_thread; i < entry->end_thread; i++) {
        Bytes text = document->threads.at[i];
        thread_read(document, shared, text);
        if (reader_is_in_file(reader, text)) pass_advance(pass, text.at, text.at + text.size);
    }
    arena_free(arena);
    if ((pass->parts & PART(BASE)) && profile->upid != NONE)
        libraries_add_modules(reader, &profile->libraries, profile->upid);
    JSON_EACH_ELEMENT(counter, profile->counters) {
        counter_read(reader, profile, process_of(document, profile, json_member(counter, "pid")), counter);
    }
}

Status firefox_read(Pass *pass, Error *error) {
    Trace *trace = pass->trace;
    Arena *arena = pass->arena;
    if (!firefox_probe(pass->blob->bytes))
        return error_set(error, STATUS_INPUT,
                         "%s: is not a Firefox profile: expected a JSON object with \"meta\" and \"threads\"",
                         pass->blob->name);
    Document document = {{pass,
                          trace,
                          {arena},
                          {arena},
                          {arena},
                          {arena},
                          {arena},
                          .args_type = events_add_args_type(trace, pass->source, FIELD_JSON),
                          .seen = SPAN_UNSEEN},
                         .made_up_ids.arena = arena};
    Reader *reader = &document.reader;
    child_add(&document, 0, bytes_without_bom(pass->blob->bytes));
    for (size_t i = 0; i < document.profiles.count; i++) profile_survey(&document, i);
    for (size_t i = 0; i < document.threads.count && (pass->parts & PART(SAMPLES)) && !reader->has_cpu_deltas; i++)
        reader->has_cpu_deltas = samples_have_cpu_deltas(json_member(document.threads.at[i], "samples"));
    VEC_EACH(const ProfileEntry, entry, document.profiles) profile_read(&document, entry);
    pass_note(pass, HEALTH_TRUNCATED, reader->is_cut, NULL);
    if (pass->parts & PART(BASE)) processes_name_by_threads(trace, pass->source);
    pass_set_totals(pass, reader->seen, reader->record_count);
    return STATUS_OK;
}
