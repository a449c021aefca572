#include "model/own_code.h"

#include "base/lines.h"
#include "base/pattern.h"

// clang-format off
static const char *const library_functions[] = {
    /* C and C++, also where they are linked into the program */
    "__*", "_start", "_init", "_fini", "_dl_*", "_IO_*", "_int_*", "_Unwind_*", "*@plt*", "malloc", "calloc", "realloc", "free", "cfree",
    "memcpy", "memmove", "memset", "pthread_*", "start_thread", "clone", "clone3", "operator new*", "operator delete*", "je_*", "mi_*",
    "tcmalloc::*", "std::*", "boost::*", "absl::*", "fmt::*", "tbb::*", "google::protobuf::*",
    /* Rust */
    "core::*", "alloc::*", "<std::*", "<core::*", "<alloc::*", "* as core::iter::*", "hashbrown::*", "tokio::*", "rayon*", "rust_*",
    /* .NET, Java and Android */
    "System.*", "Microsoft.*", "Interop*", "Internal.*", "dynamicClass.*", "mscorlib*", "java.*", "java/*", "javax.*", "jakarta.*",
    "jdk.*", "sun.*", "sun/*", "com.sun.*", "kotlin.*", "kotlinx.*", "scala.*", "org.springframework.*", "org.apache.*", "org.eclipse.*",
    "org.hibernate.*", "io.netty.*", "io/netty/*", "com.google.common.*", "com.fasterxml.*", "android.*", "androidx.*", "com.android.*", "*$$Lambda*",
    "com.mysql.*", "org.postgresql.*", "org.mariadb.*", "org.h2.*", "org.sqlite.*", "oracle.*", "com.microsoft.*", "com.zaxxer.*", "com.mongodb.*", "redis.clients.*",
    "io.lettuce.*", "org.jooq.*", "okhttp3.*", "okio.*", "io.grpc.*", "reactor.*", "io.reactivex.*", "io.vertx.*", "io.undertow.*", "io.quarkus.*", "io.micronaut.*",
    "org.jboss.*", "org.glassfish.*", "org.xnio.*", "akka.*", "clojure.*", "groovy.*", "org.codehaus.*", "ch.qos.*", "org.slf4j.*", "com.google.gson.*",
    "com.google.protobuf.*", "software.amazon.*", "com.amazonaws.*", "io.micrometer.*", "io.opentelemetry.*", "io.prometheus.*", "net.bytebuddy.*", "org.junit.*", "org.openjdk.*",
    /* Go, and the names that profilers make up */
    "runtime.*", "runtime/*", "internal/*", "syscall.*", "sync.*", "sync/*",
    "(program)", "(idle)", "(root)", "(garbage collector)", "[*", "Builtin:*", "RegExp*", NULL};

static const char *const library_files[] = {
    "/usr/include/*", "/usr/lib/*", "/usr/lib64/*", "/usr/bin/../*", "/usr/local/include/*", "/usr/local/lib/*", "/usr/share/*", "*/include/c++/*",
    "*/sysroot/*", "*/sysdeps/*", "/rustc/*", "/rust/deps/*", "/usr/src/rustc-*", "library/std/*", "library/core/*", "*/rustlib/*", "*/.cargo/*",
    "*/pkg/mod/*", "/usr/local/go/*", "*/goroot/*", "*/node_modules/*", "node:*", "<frozen*", "*/lib/python3*", "*-packages/*",
    "*/third_party/*", "*/vendor/*", "*/_deps/*", "*/vcpkg_installed/*", "*/.conan*", "*\\VC\\Tools\\*", "*\\Windows Kits\\*", "*\\vctools\\*",
    /* Firefox's own scripts, and the paths that its profiler gives to sources in repositories */
    "resource://*", "chrome://*", "moz-src://*", "jar:file:*", "moz-extension://*", "self-hosted", "cargo:*", "git:github.com/rust-lang/rust:*", NULL};

static const char *const library_paths[] = {
    "/usr/lib*", "/lib/*", "/lib64/*", "/usr/bin/*", "/bin/*", "/usr/sbin/*", "/sbin/*", "/system/*", "/apex/*", "/vendor/*",
    "*/lib/python3*", "*-packages/*", "*/node_modules/*", "*/jvm/*", "*/shared/Microsoft.*", "*\\Windows\\*", "*\\WINDOWS\\*", "*\\windows\\*", "*\\SystemRoot\\*",
    "/System/Library/*", "*/Firefox*.app/*", "*\\Mozilla Firefox\\*", NULL};

#define SYSTEM_MODULES \
    "[kernel*,[vdso*,[vsyscall*,vmlinux*,*.ko,ld-*,libc.so*,libc-*,libpthread*,libdl.so*,librt.so*,libm.so*,libm-*,libgcc_s*,libstdc++*,libc++*," \
    "ntoskrnl.exe,ntkr*.exe,hal.dll,*.sys,ntdll.dll,kernel32.dll,kernelbase.dll,wow64*.dll,win32u.dll,ucrtbase.dll,msvcr*.dll,msvcp*.dll,vcruntime*.dll"

#define RUNTIME_MODULES \
    "System.*,Microsoft.*,mscor*,clr.dll,*coreclr.*,*clrjit.*,libSystem.*,libhostfxr*,libhostpolicy*,dotnet,weft-hook.dll,libjvm.so,libjli.so,libjava.so,libnio.so," \
    "libnet.so,libzip.so,libjimage.so,java,node,nodejs,libnode*,libuv.*,python,python?,python?.*,libpython*,*.cpython-*,libart*,libgomp*,libomp*," \
    "libz.so*,liblzma*,libbz2*,libzstd*,libcrypto*,libssl*,libsqlite3*,libjemalloc*,libtcmalloc*,libmimalloc*," \
    "Gecko,libxul.so,xul.dll,XUL,*mozglue.*,libnspr4.*,firefox,firefox.exe,firefox-bin"
// clang-format on

bool module_is_system(const char *module) {
    static const char *const of_jdk[] = {"java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*", "[native]", NULL};
    return pattern_matches(SYSTEM_MODULES, module) || name_list_has(of_jdk, module);
}

typedef enum { AS_FUNCTION, AS_MODULE, AS_PATH, AS_FILE, ROLE_COUNT } TextRole;

/* What is known of a text in one role, as bits. */
enum { IS_JUDGED = 1, IS_LIBRARY = 2, IS_WANTED = 4, IS_UNWANTED = 8 };

typedef struct {
    const Trace *trace;
    const char *wanted, *unwanted; /* patterns; each may be NULL */
    uint8_t (*judged)[ROLE_COUNT]; /* by Str */
    Map paths;                     /* by module */
    bool has_java;                 /* so that what is left in a perf map are the JVM's stubs */
} Judge;

static bool text_is_library(const char *text, TextRole role) {
    if (role == AS_MODULE) return module_is_system(text) || pattern_matches(RUNTIME_MODULES, text);
    return name_list_has(role == AS_FUNCTION ? library_functions
                         : role == AS_PATH   ? library_paths
                                             : library_files,
                         text);
}

/* A method also goes by the name that text shows, which lacks its parameters and may lack its namespace. */
static bool method_matches(const char *pattern, const char *text) {
    char name[1024];
    size_t size = strcspn(text, "(");
    if (size >= sizeof name || !memchr(text, '.', size)) return false;
    memcpy(name, text, size);
    name[size] = '\0';
    const char *type = strrchr(name, '.');
    while (type > name && type[-1] != '.') type--;
    return pattern_matches(pattern, name) || (text[size] && pattern_matches(pattern, type));
}

static bool text_matches(const char *pattern, const char *text, TextRole role) {
    return pattern &&
           (pattern_matches(pattern, text) || (role == AS_FILE && pattern_matches(pattern, text_file_name(text))) ||
            (role == AS_FUNCTION && method_matches(pattern, text)));
}

static inline unsigned text_judge(const Judge *judge, Str str, TextRole role) {
    if (!str) return 0;
    uint8_t *judged = &judge->judged[str][role];
    if (*judged) return *judged;
    const char *text = trace_text(judge->trace, str);
    bool is_library =
        text_is_library(text, role) || (role == AS_MODULE && judge->has_java && pattern_matches("perf-*.map", text));
    return *judged = IS_JUDGED | (is_library ? IS_LIBRARY : 0) |
                     (text_matches(judge->wanted, text, role) ? IS_WANTED : 0) |
                     (text_matches(judge->unwanted, text, role) ? IS_UNWANTED : 0);
}

/* Code with no name is not guessed to be own, since it could not be blamed by name. */
static bool code_is_own(const Judge *judge, Str function, Str module, Str path, Str file) {
    Str known_path = path || !module ? path : map_get(&judge->paths, 0, module);
    unsigned all = text_judge(judge, function, AS_FUNCTION) | text_judge(judge, module, AS_MODULE) |
                   text_judge(judge, known_path == NONE ? STR_NULL : known_path, AS_PATH) |
                   text_judge(judge, file, AS_FILE);
    return !(all & IS_UNWANTED) && (judge->wanted ? (all & IS_WANTED) != 0 : function && !(all & IS_LIBRARY));
}

/* Returns the alternatives that start with `!`, without that, or else the others. NULL if there are none. */
static const char *alternatives_of(Arena *arena, const char *pattern, bool are_negated) {
    Text chosen = {.arena = arena};
    for (Bytes rest = bytes_of(pattern ? pattern : ""); rest.size > 0;) {
        Bytes alternative = bytes_split(&rest, ',');
        if (bytes_skip(&alternative, "!") != are_negated) continue;
        text_add(&chosen, chosen.size ? "," : "");
        text_add_bytes(&chosen, alternative);
    }
    return chosen.size ? text_string(&chosen) : NULL;
}

void own_code_mark(Trace *trace, const char *pattern) {
    StackTable *stacks = &trace->stack;
    LocationTable *locations = &trace->location;
    if (stacks->table.count + locations->table.count == 0) return;
    Arena *scratch = arena_new(trace->arena);
    Judge judge = {trace,
                   alternatives_of(scratch, pattern, false),
                   alternatives_of(scratch, pattern, true),
                   arena_alloc(scratch, strings_count(&trace->strings), ROLE_COUNT),
                   {scratch},
                   strings_find(&trace->strings, bytes_of("[java]"))};
    for (uint32_t row = 0; row < trace->module.table.count; row++)
        *map_at(&judge.paths, 0, trace->module.name[row]) = trace->module.path[row];
    for (uint32_t row = 0; row < locations->table.count; row++)
        locations->own[row] = code_is_own(&judge, locations->function[row], locations->module[row],
                                          locations->path[row], locations->file[row]);
    for (uint32_t row = 0; row < stacks->table.count; row++)
        stacks->own[row] = stacks->location_id[row] != NONE
                               ? locations->own[stacks->location_id[row]]
                               : code_is_own(&judge, stacks->function[row], stacks->module[row], STR_NULL, STR_NULL);
    arena_free(scratch);
}
