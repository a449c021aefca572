/* Which events a .NET program is asked for. */
#include <inttypes.h>
#include <strings.h>

#include "base/lines.h"
#include "base/number.h"
#include "record/dotnet.h"
#include "record/perf_open.h"

static const char *const profiles[] = {
    /* GC 0x1, loader 0x8, JIT 0x10, contention 0x4000, exceptions 0x8000; allocation ticks come with level 5 */
    [PROFILE_CPU] = "Microsoft-Windows-DotNETRuntime:0xC019:5,Microsoft-DotNETCore-SampleProfiler:0:5",
    [PROFILE_GC] = "Microsoft-Windows-DotNETRuntime:0x1:4",
    /* the unbiased allocation samples of .NET 10 are 0x80000000000 */
    [PROFILE_ALLOC] = "Microsoft-Windows-DotNETRuntime:0x80000000019:5",
    /* also the thread pool 0x10000, tiered compilation 0x1000000000 and wait handles 0x40000000000 */
    [PROFILE_ALL] = "Microsoft-Windows-DotNETRuntime:0xC100001C019:5,Microsoft-DotNETCore-SampleProfiler:0:5"};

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
    *provider = (Provider){name, arena_copy(arena, text), UINT64_MAX, 5};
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

static Status providers_add(Arena *arena, const char *text, ProviderVec *providers, Error *error) {
    for (Bytes rest = bytes_of(text); rest.size > 0;) {
        Provider provider;
        if (provider_parse(arena, bytes_split(&rest, ','), &provider, error) != STATUS_OK) return STATUS_USAGE;
        size_t place = 0;
        while (place < providers->count && strcasecmp(providers->at[place].name, provider.name) != 0) place++;
        if (place < providers->count) provider.name = providers->at[place].name;
        *VEC_AT(arena, providers, place) = provider;
    }
    return STATUS_OK;
}

Status providers_choose(Arena *arena, DotnetProfile profile, const char *text, ProviderVec *providers, Error *error) {
    providers_add(arena, profiles[profile], providers, error);
    return text ? providers_add(arena, text, providers, error) : STATUS_OK;
}

/* Each managed sample stops every thread, which at the runtime's own rate of one a millisecond costs a tenth or more.
 * Few are needed beside the kernel's. */
static int sample_ms(const Session *session) {
    PerfAttributes clock = perf_attributes(session, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    return session->request->profile == PROFILE_ALL ? 1 : perf_try(session, &clock) == 0 ? 100 : 15;
}

void dotnet_settings_add(const Session *session, PathVec *settings) {
    Arena *arena = session->arena;
    Text config = {.arena = arena};
    for (size_t i = 0; i < session->request->providers.count; i++) {
        Provider provider = session->request->providers.at[i];
        text_addf(&config, "%s%s:0x%" PRIx64 ":%" PRIu32 "%s%s", i ? "," : "", provider.name, provider.keywords,
                  provider.level, *provider.arguments ? ":" : "", provider.arguments);
    }
    const char *const all[] = {"DOTNET_EnableEventPipe=1",
                               "DOTNET_EventPipeOutputStreaming=1",
                               "DOTNET_EventPipeRundown=1",
                               text_format(arena, "DOTNET_EventPipeConfig=%s", text_string(&config)),
                               text_format(arena, "DOTNET_EventPipeOutputPath=%s",
                                           session_path(session, NETTRACE_PREFIX "{pid}" NETTRACE_SUFFIX)),
                               text_format(arena, "DOTNET_EventPipeThreadSamplingRate=%x", sample_ms(session))};
    for (size_t i = 0; i < COUNT_OF(all); i++) *VEC_ADD(arena, settings) = all[i];
}
