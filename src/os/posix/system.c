#include "os/system.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

extern char **environ; // NOLINT(readability-redundant-declaration): macOS declares it nowhere

const ShellKind os_shell = SHELL_POSIX;
const char os_home_variable[] = "HOME";

char **os_program_start(char **words) { return words; }

ptrdiff_t os_variable(const char *name, char *value, size_t room_bytes) {
    const char *found = getenv(name);
    return found ? snprintf(value, room_bytes, "%s", found) : -1;
}

bool os_is_terminal(FILE *file) { return isatty(fileno(file)); }

size_t os_terminal_width(FILE *file) {
    struct winsize size;
    return ioctl(fileno(file), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

MachineNames os_machine_names(void) {
    struct utsname given;
    MachineNames names = {0};
    if (uname(&given) != 0) return names;
    snprintf(names.host, sizeof names.host, "%s", given.nodename);
    snprintf(names.release, sizeof names.release, "%s", given.release);
    return names;
}

bool os_random(void *bytes, size_t size_bytes) { return getentropy(bytes, size_bytes) == 0; }

/* The browser gets a session of its own, so that Ctrl-C here does not close it. */
bool os_open_url(const char *url) {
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
