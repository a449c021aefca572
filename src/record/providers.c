/* Which events a .NET program is asked for. */
#include <strings.h>

#include "base/lines.h"
#include "base/number.h"
#include "record/dotnet.h"

#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define HOSTING_PROVIDER "Microsoft.AspNetCore.Hosting"
#define SAMPLER_PROVIDER "Microsoft-DotNETCore-SampleProfiler"

enum { VERBOSE = 5 };

static const char *const profiles[] = {
    /* GC 0x1, loader 0x8, JIT 0x10, contention 0x4000, exceptions 0x8000; allocation ticks come with level 5 */
    [PROFILE_CPU] = RUNTIME_PROVIDER ":0xC019:5",
    [PROFILE_GC] = RUNTIME_PROVIDER ":0x1:4",
    /* the unbiased allocation samples of .NET 10 are 0x80000000000 */
    [PROFILE_ALLOC] = RUNTIME_PROVIDER ":0x80000000019:5",
    /* also the thread pool 0x10000, tiered compilation 0x1000000000 and wait handles 0x40000000000 */
    [PROFILE_ALL] = RUNTIME_PROVIDER ":0xC100001C019:5"};

static bool level_parse(const char *word, uint32_t *level) {
    static const char *const names[] = {"LogAlways", "Critical", "Error", "Warning", "Informational", "Verbose"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(word, names[i]) == 0 || (word[0] == (char)('0' + i) && !word[1])) return *level = i, true;
    return !*word;
}

/* NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]]. What is left out is taken to be everything. */
static Status provider_parse(Arena *arena, Bytes text, Provider *provider, Error *error) {
    const char *whole = arena_copy(arena, text), *name = arena_copy(arena, bytes_trim(bytes_split(&text, ':')));
    Bytes keywords = bytes_trim(bytes_split(&text, ':'));
    const char *level = arena_copy(arena, bytes_trim(bytes_split(&text, ':')));
    *provider = (Provider){name, arena_copy(arena, text), UINT64_MAX, VERBOSE};
    if (!*name)
        return error_set(
            error, STATUS_USAGE,
            "--providers takes NAME[:KEYWORDS[:LEVEL[:KEY=VALUE]]] with commas between, and '%s' has no name", whole);
    if (keywords.size > 0 && !bytes_are(keywords, "*") && !parse_hex(keywords, &provider->keywords))
        return error_set(error, STATUS_USAGE,
                         "--providers: the keywords in '%s' must be hexadecimal, such as 0x1F, or *", whole);
    if (!level_parse(level, &provider->level))
        return error_set(error, STATUS_USAGE,
                         "--providers: the level in '%s' must be 0 to 5, or a name such as Informational", whole);
    return STATUS_OK;
}

/* Takes off what comes before the first comma that is not between double quotes. */
static Bytes provider_take(Bytes *rest) {
    size_t size = 0;
    for (bool is_quoted = false; size < rest->size && (is_quoted || rest->at[size] != ','); size++)
        is_quoted ^= rest->at[size] == '"';
    Bytes text = {rest->at, size};
    *rest = bytes_after(*rest, MIN(size + 1, rest->size));
    return text;
}

static size_t provider_place(ProviderVec providers, const char *name) {
    size_t place = 0;
    while (place < providers.count && strcasecmp(providers.at[place].name, name) != 0) place++;
    return place;
}

static Status providers_add(Arena *arena, const char *text, ProviderVec *providers, Error *error) {
    for (Bytes rest = bytes_of(text); rest.size > 0;) {
        Provider provider;
        if (provider_parse(arena, provider_take(&rest), &provider, error) != STATUS_OK) return STATUS_USAGE;
        size_t place = provider_place(*providers, provider.name);
        if (place < providers->count) provider.name = providers->at[place].name;
        *VEC_AT(arena, providers, place) = provider;
    }
    return STATUS_OK;
}

Status providers_choose(Arena *arena, DotnetProfile profile, const char *text, ProviderVec *providers, Error *error) {
    providers_add(arena, profiles[profile], providers, error);
    return text ? providers_add(arena, text, providers, error) : STATUS_OK;
}

/* The runtime's sampler stops every thread for each sample, and some versions take one each millisecond whatever they
 * are told. A runtime that a signal ends does not list its methods, so a command's are to tell of precompiled ones as
 * they come into use. */
ProviderVec providers_complete(const Session *session) {
    const uint64_t loader = 0x8, precompiled_entries = 0x2000000000;
    const RecordRequest *request = session->request;
    ProviderVec providers = {0};
    for (size_t i = 0; i < request->providers.count; i++)
        *VEC_ADD(session->arena, &providers) = request->providers.at[i];
    if (!session_is_attached(session))
        providers.at[provider_place(providers, RUNTIME_PROVIDER)].keywords |= loader | precompiled_entries;
    bool wants_samples = request->profile == PROFILE_CPU || request->profile == PROFILE_ALL;
    if (wants_samples && !session->kernel_samples && provider_place(providers, SAMPLER_PROVIDER) == providers.count)
        *VEC_ADD(session->arena, &providers) = (Provider){SAMPLER_PROVIDER, "", 0, VERBOSE};
    return providers;
}

/* Of the runtime, waits for handles; of tasks, their ids, their queue, their waits and the ends of their continuations.
 */
ProviderVec providers_of_requests(Arena *arena) {
    ProviderVec providers = {0};
    providers_add(
        arena,
        RUNTIME_PROVIDER
        ":0x40000000000:5,System.Threading.Tasks.TplEventSource:0x1C3:5,System.Net.Http:0x1:4," HOSTING_PROVIDER ":0:4",
        &providers, &(Error){0});
    return providers;
}

/* Only the server's metrics have the templates. Their session is shared with any other tool's. */
ProviderVec providers_of_routes(Arena *arena) {
    ProviderVec providers = {0};
    providers_add(
        arena,
        "System.Diagnostics.Metrics:0x2:4:SessionId=SHARED;ClientId=weft;RefreshInterval=0.5;Metrics=" HOSTING_PROVIDER
        "\\http.server.request.duration",
        &providers, &(Error){0});
    return providers;
}

/* Types, the dump, and a collection for it. */
ProviderVec providers_of_heap(Arena *arena) {
    ProviderVec providers = {0};
    providers_add(arena, RUNTIME_PROVIDER ":0x1980000:5", &providers, &(Error){0});
    return providers;
}

ProviderVec providers_of_nothing(Arena *arena) {
    ProviderVec providers = {0};
    providers_add(arena, RUNTIME_PROVIDER ":0:1", &providers, &(Error){0});
    return providers;
}

bool providers_leave_requests(const Session *session) {
    DotnetProfile profile = session->request->profile;
    return (profile == PROFILE_CPU || profile == PROFILE_ALL) &&
           provider_place(session->providers, HOSTING_PROVIDER) == session->providers.count;
}

bool providers_name_compiled_code(ProviderVec providers) {
    enum { JIT = 0x10 };
    const Provider *runtime = &providers.at[provider_place(providers, RUNTIME_PROVIDER)];
    return (runtime->keywords & JIT) && runtime->level == VERBOSE;
}

void providers_add_requests(Session *session) {
    if (!providers_leave_requests(session)) return;
    ProviderVec more = {0}, *providers = &session->providers;
    if (session->request->profile == PROFILE_ALL)
        more = providers_of_requests(session->arena);
    else /* their starts and ends, with the ids that pair them */
        providers_add(session->arena, "System.Threading.Tasks.TplEventSource:0x80:4," HOSTING_PROVIDER ":0:4", &more,
                      &(Error){0});
    VEC_EACH(const Provider, provider, more) {
        if (provider_place(*providers, provider->name) == providers->count)
            *VEC_ADD(session->arena, providers) = *provider;
    }
}
