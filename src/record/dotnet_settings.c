/* The environment of a command, as far as .NET reads it. */
#include <inttypes.h>

#include "base/environment.h"
#include "record/dotnet.h"
#include "symbols/stored_names.h"

/* NULL unless the user has set it, under either of the runtime's prefixes. */
static const char *setting_of(Arena *arena, const char *name) {
    const char *value = environment_get(arena, text_format(arena, "DOTNET_%s", name));
    return value ? value : environment_get(arena, text_format(arena, "COMPlus_%s", name));
}

static bool setting_is_off(Arena *arena, const char *name) {
    const char *value = setting_of(arena, name);
    return value && strcmp(value, "0") == 0;
}

static void setting_add(Arena *arena, PathVec *settings, const char *name, const char *value) {
    const char *setting = text_format(arena, "DOTNET_%s=%s", name, value);
    *VEC_ADD(arena, settings) = setting;
}

/* The environment has room for one trace. */
static bool user_traces_too(Arena *arena) {
    static const char *const names[] = {"EnableEventPipe", "EventPipeConfig", "EventPipeOutputPath",
                                        "EventPipeOutputStreaming", "EventPipeRundown"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (setting_of(arena, names[i])) return true;
    return false;
}

static bool user_maps_too(Arena *arena) {
    return setting_of(arena, "PerfMapEnabled") || setting_of(arena, "PerfMapJitDumpPath");
}

/* DOTNET_EventPipeConfig ends a provider's arguments at a colon or a comma, and has no way to quote one. A trace that
 * it starts cannot be stopped, either, which a duration calls for. The hook for a last snapshot lies beside the port.
 */
Status dotnet_choose_port(Session *session, bool *needs_port, Error *error) {
    Arena *arena = session->arena;
    const Provider *cut = NULL;
    for (size_t i = 0; i < session->providers.count; i++)
        if (strpbrk(session->providers.at[i].arguments, ":,")) cut = &session->providers.at[i];
    const char *closed_by = setting_is_off(arena, "EnableDiagnostics")       ? "DOTNET_EnableDiagnostics=0"
                            : setting_is_off(arena, "EnableDiagnostics_IPC") ? "DOTNET_EnableDiagnostics_IPC=0"
                                                                             : NULL;
    *needs_port =
        !closed_by && (cut || session->request->dur || session->request->takes_heap || user_traces_too(arena));
    if (closed_by && cut)
        return error_set(
            error, STATUS_USAGE,
            "--providers: the arguments of %s have a colon or a comma, which only the runtime's diagnostics "
            "port takes, and %s closes that; unset it",
            cut->name, closed_by);
    if (closed_by && user_traces_too(arena))
        session_lack(session,
                     "no .NET events: EventPipe has settings of your own, and %s allows no second trace; unset either",
                     closed_by);
    return STATUS_OK;
}

static void file_settings_add(const Session *session, PathVec *settings) {
    Arena *arena = session->arena;
    Text config = {.arena = arena};
    for (size_t i = 0; i < session->providers.count; i++) {
        Provider provider = session->providers.at[i];
        text_addf(&config, "%s%s:0x%" PRIx64 ":%" PRIu32 "%s%s", i ? "," : "", provider.name, provider.keywords,
                  provider.level, *provider.arguments ? ":" : "", provider.arguments);
    }
    setting_add(arena, settings, "EnableEventPipe", "1");
    setting_add(arena, settings, "EventPipeOutputStreaming", "1");
    setting_add(arena, settings, "EventPipeRundown", "1");
    setting_add(arena, settings, "EventPipeConfig", text_string(&config));
    setting_add(arena, settings, "EventPipeOutputPath", session_path(session, NETTRACE_PREFIX "{pid}" NETTRACE_SUFFIX));
}

/* Each managed sample stops every thread, which at the runtime's own rate of one a millisecond costs a tenth or more.
 * Few are needed beside the kernel's. */
static int sample_ms(const Session *session) {
    return session->request->profile == PROFILE_ALL ? 1 : session->kernel_samples ? 100 : 15;
}

void dotnet_settings_add(Session *session, bool writes_own_file, const char *port_path, const char *hook_path,
                         PathVec *settings) {
    Arena *arena = session->arena;
    const char *ports = setting_of(arena, "DiagnosticPorts"), *hooks = environment_get(arena, "DOTNET_STARTUP_HOOKS");
    if (hook_path)
        setting_add(arena, settings, "STARTUP_HOOKS",
                    hooks ? text_format(arena, "%s:%s", hooks, hook_path) : hook_path);
    if (port_path)
        setting_add(arena, settings, "DiagnosticPorts",
                    ports ? text_format(arena, "%s;%s", ports, port_path) : port_path);
    if (writes_own_file && !user_traces_too(arena)) file_settings_add(session, settings);
    if (!setting_of(arena, "EventPipeThreadSamplingRate"))
        setting_add(arena, settings, "EventPipeThreadSamplingRate", text_format(arena, "%x", sample_ms(session)));
    if (session->kernel_samples && !providers_name_compiled_code(session->providers) && !user_maps_too(arena)) {
        setting_add(arena, settings, "PerfMapEnabled", "3"); /* the map, and no jitdump */
        setting_add(arena, settings, "PerfMapJitDumpPath", session_path(session, STORED_FOLDER));
    }
}

const char *dotnet_map_path(Arena *arena, const Session *session, int32_t pid) {
    const char *member = stored_names_of_process(arena, pid), *folder = setting_of(arena, "PerfMapJitDumpPath"),
               *own = text_format(arena, "%s/%s", session->folder, member),
               *chosen = folder ? text_format(arena, "%s/%s", folder, text_file_name(member)) : own;
    return file_stamp(chosen, &(FileStamp){0}) ? chosen : text_format(arena, "/tmp/%s", text_file_name(member));
}
