#include "record/linux/flight_recorder.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/lines.h"
#include "os/file.h"

/* The archive leaves out names that start with a dot. */
#define SETTINGS_MEMBER ".settings.jfc"
#define REPOSITORY_MEMBER ".repository"
#define RECORDING_MEMBER "java.jfr"

/* Before 17, nothing keeps the JVM from saying on the program's standard output that it records. From 25 on, it can be
 * told to record only so many exceptions a second. */
enum { LEAST_VERSION = 17, THROTTLING_VERSION = 25 };

/* Java's own settings would also record the environment, system properties and the command lines of other processes. */
static const struct {
    const char *names, *settings;
    int least_version;
} events[] = {
    {"JVMInformation OSInformation CPUInformation", "period=beginChunk"},
    {"ActiveSetting DataLoss ThreadStart ThreadEnd GarbageCollection GCPhasePause GCHeapSummary Compilation", ""},
    {"ExecutionSample", "period=10ms"},
    {"NativeMethodSample", "period=20ms"},
    {"ExceptionStatistics", "period=1s"},
    {"ObjectAllocationSample", "throttle=300/s stackTrace=true"},
    {"JavaMonitorEnter JavaMonitorWait ThreadPark ThreadSleep SocketRead SocketWrite FileRead FileWrite FileForce "
     "ZAllocationStall SystemGC",
     "threshold=1ms stackTrace=true"},
    {"JavaExceptionThrow", "throttle=300/s stackTrace=true", THROTTLING_VERSION}};

static void settings_write(const Session *session, int version) {
    Text text = {.arena = session->arena};
    text_add(&text, "<configuration version=\"2.0\">\n");
    for (size_t i = 0; i < COUNT_OF(events); i++)
        for (Bytes names = bytes_of(events[i].names); names.size > 0 && version >= events[i].least_version;) {
            Bytes name = word_take(&names);
            text_addf(&text, "<event name=\"jdk.%.*s\"><setting name=\"enabled\">true</setting>", (int)name.size,
                      name.at);
            for (Bytes rest = bytes_of(events[i].settings); rest.size > 0;) {
                Bytes value = word_take(&rest), key = bytes_split(&value, '=');
                text_addf(&text, "<setting name=\"%.*s\">%.*s</setting>", (int)key.size, key.at, (int)value.size,
                          value.at);
            }
            text_add(&text, "</event>\n");
        }
    text_add(&text, "</configuration>\n");
    session_write(session, SETTINGS_MEMBER, text_bytes(&text));
}

/* As execvp() would find it, with links followed. */
static bool program_find(Arena *arena, const char *program, char *whole) {
    if (strchr(program, '/')) return realpath(program, whole);
    const char *folders = getenv("PATH");
    for (Bytes rest = bytes_of(folders ? folders : "/bin:/usr/bin"); rest.size > 0;) {
        const char *folder = arena_copy(arena, bytes_split(&rest, ':')),
                   *path = path_join(arena, *folder ? folder : ".", program);
        if (access(path, X_OK) == 0) return realpath(path, whole);
    }
    return false;
}

/* A runtime lists its version and its modules in the file `release`, beside `bin`. 0 if it has no flight recorder. */
static int recorder_version(Arena *arena, const char *program) {
    char whole[PATH_MAX];
    if (!program_find(arena, program, whole)) return 0;
    const char *release = arena_copy(arena, file_read(arena, text_format(arena, "%.*s../release",
                                                                         (int)(text_file_name(whole) - whole), whole))),
               *version = strstr(release, "JAVA_VERSION=\"");
    return version && strstr(release, " jdk.jfr") ? (int)MIN(strtol(strchr(version, '"') + 1, NULL, 10), (long)INT_MAX)
                                                  : 0;
}

/* Two recordings in one JVM share their events, so ours would change what the user's holds. */
static bool user_has_options(Arena *arena, const char *const *command) {
    static const char *const variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"};
    Text options = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        text_add(&options, getenv(variables[i]) ? getenv(variables[i]) : "");
    for (const char *const *word = command + 1; *word; word++) {
        text_add(&options, *word);
        if (**word == '@' && os_is_file(*word + 1)) text_add_bytes(&options, file_read(arena, *word + 1));
    }
    return bytes_find(text_bytes(&options), "FlightRecord") || bytes_find(text_bytes(&options), "--limit-modules");
}

const char *const *flight_recorder_set_up(Session *session) {
    Arena *arena = session->arena;
    const char *const *command = session->request->command;
    if (session->request->skips_jfr || strcmp(text_file_name(command[0]), "java") != 0) return command;
    int version = recorder_version(arena, command[0]);
    const char *obstacle =
        version < LEAST_VERSION ? "this java is not known to be of version 17 or later, with the module jdk.jfr"
        : user_has_options(arena, command) ? "the command has its own options for the flight recorder or for modules"
        : strpbrk(session->folder, ",%\"'= ")
            ? "Java cannot be told the name of the temporary folder; set TMPDIR to a plain one"
            : NULL;
    if (obstacle) {
        session_lack(session, "no flight recording: %s", obstacle);
        return command;
    }
    settings_write(session, version);
    const char *added[] = {command[0], "-Xlog:jfr+startup=off",
                           text_format(arena, "-XX:FlightRecorderOptions=stackdepth=256,repository=%s",
                                       session_path(session, REPOSITORY_MEMBER)),
                           text_format(arena, "-XX:StartFlightRecording=maxsize=0,settings=%s,filename=%s",
                                       session_path(session, SETTINGS_MEMBER),
                                       session_path(session, RECORDING_MEMBER))};
    PathVec words = {0};
    for (size_t i = 0; i < COUNT_OF(added); i++) *VEC_ADD(arena, &words) = added[i];
    do *VEC_ADD(arena, &words) = *++command;
    while (*command);
    return words.at;
}

/* A JVM that is killed, or halts, leaves its chunks in a folder of the repository. */
void flight_recorder_finish(Session *session) {
    Arena *arena = session->arena;
    PathVec folders = {0}, chunks = {0};
    if (os_path_info(session_path(session, RECORDING_MEMBER)).size_bytes > 0) return;
    folder_list(arena, session_path(session, REPOSITORY_MEMBER), &folders);
    VEC_EACH(const char *const, folder, folders) folder_list(arena, *folder, &chunks);
    VEC_EACH(const char *const, chunk, chunks) os_rename(*chunk, session_path(session, text_file_name(*chunk)));
}
