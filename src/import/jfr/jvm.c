/* The JVM that a chunk is of: its machine, its process, its threads, its compilations, and how it was recorded. */
#include "base/number.h"
#include "base/pattern.h"
#include "import/jfr/reader.h"

/* A kernel's trace in the same recording knows more of threads and their waits. */
static bool is_first_to_know(const JfrReader *reader) {
    return recording_of(reader->trace, reader->pass->source) == reader->pass->source;
}

/* The main class without its package, the jar or the source file. */
static Str program_name(Trace *trace, Bytes arguments) {
    Bytes word = word_take(&arguments), name = word;
    for (size_t i = 0; i < word.size; i++)
        if (word.at[i] == '/' || word.at[i] == '\\') name = bytes_after(word, i + 1);
    if (bytes_find(name, ".launcher.Main") || bytes_find(name, ".launcher.SourceLauncher"))
        name = word_take(&arguments);
    bool is_file = bytes_cut_suffix(&(Bytes){name.at, name.size}, ".jar") || bytes_cut_suffix(&name, ".java");
    for (Bytes rest = name; rest.size > 0 && !is_file;) name = bytes_split(&rest, '.');
    return name.size ? trace_intern(trace, text_file_name(trace_text(trace, strings_add(&trace->strings, name))))
                     : STR_NULL;
}

/* The JDK says `OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE ...`, and async-profiler `17.0.15+6`. */
static void jvm_describe(JfrReader *reader, JfrStruct event) {
    Trace *trace = reader->trace;
    ProcessTable *processes = &trace->process;
    const char *about = jfr_struct_string(reader, event, "jvmVersion"), *open = strchr(about, '('),
               *version = open ? open + 1 : about, *platform = strstr(about, " for "),
               *arguments = jfr_struct_string(reader, event, "javaArguments");
    if (pattern_matches("25.*-b*", text_format(reader->chunk->arena, "%.*s", (int)strcspn(version, ")"), version)))
        version = "8"; /* which gives the version of HotSpot */
    int size = (int)MIN(strspn(version, "0123456789._"), (size_t)20);
    processes->runtime[reader->upid] =
        trace_intern(trace, text_format(reader->chunk->arena, JAVA_RUNTIME "%s%.*s", size ? " " : "", size, version));
    Str name = program_name(trace, bytes_of(arguments));
    if (name) processes->name[reader->upid] = name;
    if (*arguments && !processes->cmdline[reader->upid])
        processes->cmdline[reader->upid] = trace_intern(trace, text_format(reader->chunk->arena, "java %s", arguments));
    Bytes rest = bytes_of(platform ? platform + strlen(" for ") : ""), arch = word_take(&rest);
    bytes_split(&arch, '-');
    if (arch.size) source_set_arch(trace, reader->source, strings_add(&trace->strings, arch));
}

static void process_take(JfrReader *reader, JfrStruct event) {
    int64_t pid = jfr_struct_int(event, "pid");
    reader->upid = process_untimed(reader->trace, reader->pass->source, pid > 0 ? pid : NULL_INT);
    if (reader->pass->parts & PART(BASE)) jvm_describe(reader, event);
}

/* On Unix the text has lines about the distribution, and then `uname: Linux 6.1.0 #1 SMP ...`. */
static void os_take(JfrReader *reader, JfrStruct event) {
    const char *about = jfr_struct_string(reader, event, "osVersion"), *uname = strstr(about, "uname:");
    Bytes rest = bytes_of(uname ? uname + strlen("uname:") : about), name = word_take(&rest),
          version = word_take(&rest);
    if (!uname && strstr(about, "Windows")) name = version = bytes_of("Windows");
    if (name.size)
        reader->trace->source.os[reader->source] = strings_add(
            &reader->trace->strings, version.size ? bytes_between(name.at, version.at + version.size) : name);
}

/* `20 ms`, or a bare number of nanoseconds. 0 for anything else. */
static int64_t setting_ns(const char *value) {
    Bytes rest = bytes_of(value);
    int decimals = bytes_cut_suffix(&rest, "ns")   ? 0
                   : bytes_cut_suffix(&rest, "us") ? 3
                   : bytes_cut_suffix(&rest, "ms") ? 6
                   : bytes_cut_suffix(&rest, "s")  ? 9
                                                   : 0;
    int64_t ns = parse_scaled(bytes_trim(rest), decimals);
    return ns > 0 && ns <= 3600LL * NS_PER_SECOND ? ns : 0;
}

static void threshold_note(JfrReader *reader, const char *type, int64_t ns) {
    static const char *const nouns[][2] = {{"jdk.JavaMonitorEnter", "waits for monitors"},
                                           {"jdk.ThreadPark", "parks"},
                                           {"jdk.SocketRead", "socket reads"},
                                           {"jdk.Compilation", "compilations"}};
    for (size_t i = 0; i < COUNT_OF(nouns) && ns > 0 && (reader->pass->parts & PART(BASE)) && is_first_to_know(reader);
         i++)
        if (strcmp(type, nouns[i][0]) == 0)
            health_note_once(reader->trace, reader->pass->source, HEALTH_BELOW_THRESHOLD,
                             trace_intern(reader->trace, nouns[i][1]),
                             text_format(reader->chunk->arena, "%s under %s", nouns[i][1], label_dur(ns).text));
}

/* async-profiler says `interval` 0 for its usual one, and names what it samples by in `event`. */
static void setting_take(JfrReader *reader, JfrStruct event) {
    JfrSettings *settings = &reader->settings;
    const JfrType *subject = jfr_metadata_type(&reader->chunk->metadata, (uint64_t)jfr_struct_int(event, "id"));
    const char *type = subject ? subject->name : "", *name = jfr_struct_string(reader, event, "name"),
               *value = jfr_struct_string(reader, event, "value");
    bool is_of_samples = strcmp(type, "jdk.ExecutionSample") == 0;
    if (strcmp(name, "threshold") == 0 || strcmp(name, "lock") == 0) threshold_note(reader, type, setting_ns(value));
    if (is_of_samples && pattern_matches("period,interval", name)) settings->sample_period_ns = setting_ns(value);
    if (is_of_samples && strcmp(name, "interval") == 0 && setting_ns(value) == 0) settings->has_usual_interval = true;
    if (strcmp(type, "jdk.NativeMethodSample") == 0 && strcmp(name, "period") == 0)
        settings->native_period_ns = setting_ns(value);
    if (strcmp(name, "wall") == 0 && is_digit((uint8_t)*value))
        settings->has_wall_samples = true, settings->wall_period_ns = setting_ns(value);
    if (strcmp(name, "event") != 0 || !*value) return;
    settings->has_wall_samples |= strcmp(value, "wall") == 0;
    settings->has_cpu_samples = strcmp(value, "wall") != 0;
    settings->sample_kind =
        pattern_matches("cpu,cpu-clock,itimer,ctimer,wall", value) ? STR_NULL : trace_intern(reader->trace, value);
}

static Str role_of(Trace *trace, const char *name, bool is_java) {
    if (strcmp(name, "main") == 0) return trace_intern(trace, "main");
    if (strcmp(name, "Finalizer") == 0) return trace_intern(trace, "finalizer");
    if (pattern_matches("C? CompilerThre*,JVMCI*CompilerThread*", name)) return trace_intern(trace, "jit");
    return !is_java && pattern_matches("GC Thread*,G1 *,ZWorker*,ZDriver*,XWorker*,Shenandoah*,VM Thread", name)
               ? trace_intern(trace, "gc")
               : STR_NULL;
}

/* Whether an earlier Java thread had this id of the system's, as is common on Windows. Beside the kernel's events, the
 * two must stay one, since those have only that id. */
static bool tid_is_reused(JfrReader *reader, int64_t tid, int64_t java_id) {
    const Trace *trace = reader->trace;
    uint32_t *first = map_at(&reader->first_java_ids, reader->upid, (uint64_t)tid),
             recording = trace->process.source_id[reader->upid];
    if (*first == NONE) *first = (uint32_t)java_id;
    if (*first == (uint32_t)java_id) return false;
    for (uint32_t i = 0; i < recording_size(trace, recording); i++)
        if (strcmp(trace_text(trace, trace->source.format[recording + i]), "jfr") != 0) return false;
    return true;
}

/* The system's thread that ran `main` goes on as DestroyJavaVM. A virtual thread has no id of the system's. */
static void thread_take(JfrReader *reader, Constant *constant) {
    Trace *trace = reader->trace;
    JfrStruct value = constant_struct(constant);
    int64_t tid = jfr_struct_int(value, "osThreadId"), java_id = jfr_struct_int(value, "javaThreadId");
    if (tid <= 0 || jfr_struct_int(value, "virtual") > 0) tid = java_id > 0 ? -java_id : 0;
    if (tid == 0) return;
    Str name = jfr_struct_text(reader, value, "javaName");
    if (strcmp(trace_text(trace, name), "DestroyJavaVM") == 0) name = trace_intern(trace, "main");
    bool is_reused =
        tid > 0 && java_id > 0 && strcmp(trace_text(trace, name), "main") != 0 && tid_is_reused(reader, tid, java_id);
    uint32_t utid = constant->row = thread_untimed(trace, reader->upid, is_reused ? -java_id : tid);
    if (!(reader->pass->parts & PART(BASE))) return;
    trace->thread.tid[utid] = tid;
    if (tid < 0 && health_count(trace, reader->pass->source, HEALTH_VIRTUAL_THREADS) == 0)
        pass_note(reader->pass, HEALTH_VIRTUAL_THREADS, 1, NULL);
    if (!*trace_text(trace, name)) name = jfr_struct_text(reader, value, "osName");
    if (!*trace_text(trace, name)) name = tid < 0 ? trace_intern(trace, "virtual") : STR_NULL;
    if (!name) return;
    trace->thread.name[utid] = name;
    trace->thread.role[utid] = role_of(trace, trace_text(trace, name), java_id > 0);
    uint32_t launcher = thread_find(trace, reader->upid, trace->process.pid[reader->upid], reader->seen.start_ts);
    if (launcher != NONE && launcher != utid && trace->thread.role[launcher] == trace->thread.role[utid])
        trace->thread.role[launcher] = STR_NULL;
}

void jvm_find(JfrReader *reader) {
    VEC_EACH(const SetupEvent, setup, reader->scan->setup) {
        if (strcmp(setup->type->name, "jdk.JVMInformation") == 0)
            process_take(reader, (JfrStruct){setup->type, setup->body});
    }
}

void jvm_set_up(JfrReader *reader) {
    Trace *trace = reader->trace;
    jvm_find(reader);
    bool is_first_pass = reader->pass->parts & PART(BASE);
    VEC_EACH(const SetupEvent, setup, reader->scan->setup) {
        JfrStruct event = {setup->type, setup->body};
        const char *name = setup->type->name;
        if (strcmp(name, "jdk.ActiveSetting") == 0) setting_take(reader, event);
        if (strcmp(name, "jdk.OSInformation") == 0 && is_first_pass) os_take(reader, event);
        if (strcmp(name, "jdk.CPUInformation") == 0 && is_first_pass && jfr_struct_int(event, "hwThreads") > 0)
            trace->source.cpu_count[reader->source] = MIN(jfr_struct_int(event, "hwThreads"), (int64_t)LIMIT_CORES);
    }
    if (reader->upid == NONE) reader->upid = process_untimed(trace, reader->pass->source, NULL_INT);
    if (!trace->process.runtime[reader->upid]) trace->process.runtime[reader->upid] = trace_intern(trace, JAVA_RUNTIME);
    if (!trace->process.name[reader->upid]) trace->process.name[reader->upid] = trace_intern(trace, "java");
    VEC_EACH(Constant, constant, reader->chunk->constants) {
        if (constant->type == reader->chunk->thread_type) thread_take(reader, constant);
    }
}

/* The JVM also tells of a start as `main` becomes DestroyJavaVM, and of the ends of both. */
static void thread_start_take(JfrReader *reader, const JfrEvent *event) {
    ThreadTable *threads = &reader->trace->thread;
    uint32_t utid = jfr_slot_thread(reader, event, SLOT_THREAD);
    if (utid == NONE || !is_first_to_know(reader) || thread_has_role(reader->trace, utid, "main")) return;
    threads->start_ts[utid] = MIN(int_or(threads->start_ts[utid], event->ts), event->ts);
    thread_seen(reader->trace, utid, event->ts, event->ts);
}

static void thread_end_take(JfrReader *reader, const JfrEvent *event) {
    ThreadTable *threads = &reader->trace->thread;
    uint32_t utid = jfr_slot_thread(reader, event, SLOT_THREAD);
    if (utid == NONE || !is_first_to_know(reader)) return;
    threads->end_ts[utid] = MAX(threads->end_ts[utid], event->ts);
    thread_seen(reader->trace, utid, event->ts, event->ts);
}

static void loss_take(JfrReader *reader, const JfrEvent *event) {
    uint32_t row = health_add_loss(reader->trace, reader->source, event->ts, event->ts);
    reader->trace->loss.buffers[row] = 1;
    pass_note_in(reader->pass, reader->source, HEALTH_BUFFERS_LOST, 1,
                 "Java's -XX:FlightRecorderOptions:memorysize gives more");
}

/* Levels 1 to 3 are the quick compiler's, and 4 is the optimising one's. Callers go on in the interpreter meanwhile. */
static void compilation_take(JfrReader *reader, const JfrEvent *event) {
    static const char *const tiers[] = {NULL, "C1", "C1 counting", "C1 profiling", "C2"};
    JitTable *rows = &reader->trace->jit;
    JavaMethod method = jfr_method_take(reader, slot_constant(reader, event, SLOT_CLASS));
    int64_t level = slot_int(event, SLOT_AMOUNT);
    const char *compiler = trace_text(reader->trace, jfr_slot_text(reader, event, SLOT_TEXT));
    uint32_t row = jit_add(rows);
    rows->ts[row] = event->ts;
    rows->dur[row] = rows->self_dur[row] = event->dur;
    rows->utid[row] = event->utid;
    rows->method[row] = method.function;
    rows->module[row] = method.module;
    rows->tier[row] = trace_intern(reader->trace, strcmp(compiler, "jvmci") == 0                  ? "JVMCI"
                                                  : level > 0 && level < (int64_t)COUNT_OF(tiers) ? tiers[level]
                                                                                                  : NULL);
    rows->background[row] = true;
    rows->native_size[row] = slot_bytes(event, SLOT_SIZE);
}

const JfrHandler jfr_jvm_handlers[] = {
    {"jdk.ThreadStart", PART(BASE), thread_start_take, {[SLOT_THREAD] = "thread"}},
    {"jdk.ThreadEnd", PART(BASE), thread_end_take, {[SLOT_THREAD] = "thread"}},
    {"jdk.DataLoss", PART(BASE), loss_take},
    {"jdk.Compilation",
     PART(JIT),
     compilation_take,
     {[SLOT_CLASS] = "method", [SLOT_SIZE] = "codeSize", [SLOT_AMOUNT] = "compileLevel", [SLOT_TEXT] = "compiler"},
     true},
    {0}};
