#include "base/system.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

unsigned system_core_count(void) {
    cpu_set_t allowed;
    long count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)MAX(count, 1);
}

/* The first bytes of a small file, or "". */
static char *text_read(const char *path, char *text, size_t room) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = file < 0 ? 0 : read(file, text, room - 1);
    if (file >= 0) close(file);
    text[MAX(size, 0)] = '\0';
    return text;
}

/* Over a group and those above it. In a container only the topmost of them may be there. */
static size_t group_limit(const char *root, char *group, const char *file) {
    size_t least = SIZE_MAX;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char path[PATH_MAX], text[32];
        *slash = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        size_t limit = strtoull(text_read(path, text, sizeof text), NULL, 10);
        if (limit > 0) least = MIN(least, limit);
    }
    return least;
}

size_t system_memory_bytes(void) {
    size_t least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    struct rlimit data;
    if (getrlimit(RLIMIT_DATA, &data) == 0) least = MIN(least, data.rlim_cur);
    char text[4096];
    for (char *rest = text_read("/proc/self/cgroup", text, sizeof text), *line; (line = strsep(&rest, "\n"));) {
        char *old = strstr(line, ":memory:");
        size_t limit = old ? group_limit("/sys/fs/cgroup/memory", old + strlen(":memory:"), "memory.limit_in_bytes")
                       : strncmp(line, "0::", 3) == 0 ? group_limit("/sys/fs/cgroup", line + 3, "memory.max")
                                                      : SIZE_MAX;
        least = MIN(least, limit);
    }
    return least;
}

size_t system_resident_bytes(void) {
    char text[128];
    const char *second = strchr(text_read("/proc/self/statm", text, sizeof text), ' ');
    return second ? strtoull(second, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE) : 0;
}

void system_supply_pages(Bytes memory, bool for_writing) {
    size_t into_page = (uintptr_t)memory.at % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(memory.at - into_page), memory.size + into_page,
            for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

int64_t system_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void system_sleep(int64_t ns) { nanosleep(&(struct timespec){ns / NS_PER_SECOND, ns % NS_PER_SECOND}, NULL); }

bool system_utc_to_ns(const int year_to_second[6], int64_t *ns) {
    const int *part = year_to_second;
    struct tm utc = {.tm_year = part[0] - 1900,
                     .tm_mon = part[1] - 1,
                     .tm_mday = part[2],
                     .tm_hour = part[3],
                     .tm_min = part[4],
                     .tm_sec = part[5]};
    if (part[0] < 1970 || part[0] > 2100) return false;
    *ns = (int64_t)timegm(&utc) * NS_PER_SECOND;
    return utc.tm_year == part[0] - 1900 && utc.tm_mon == part[1] - 1 && utc.tm_mday == part[2];
}

bool system_is_terminal(FILE *file) { return isatty(fileno(file)); }

size_t system_terminal_width(FILE *file) {
    struct winsize size;
    return ioctl(fileno(file), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

bool system_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool system_is_file(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode);
}

MachineNames system_names(void) {
    struct utsname given;
    MachineNames names = {0};
    if (uname(&given) != 0) return names;
    snprintf(names.host, sizeof names.host, "%s", given.nodename);
    snprintf(names.release, sizeof names.release, "%s", given.release);
    return names;
}

bool system_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The browser gets a session of its own, so that Ctrl-C here does not close it. */
bool system_open_url(const char *url) {
    const char *browser = getenv("BROWSER");
    if (!browser && !getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY")) return false;
    char *const words[] = {(char *)(browser ? browser : "xdg-open"), (char *)url, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int file = 0; file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    int failure = posix_spawnp(NULL, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure == 0;
}
