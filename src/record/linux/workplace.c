#include "record/linux/workplace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/file.h"
#include "record/archive.h"
#include "symbols/stored_names.h"

static int entry_remove(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

/* Children of the command may live on and add files, so the folder is first taken from under them. */
static void folder_remove(void *folder) {
    char moved[PATH_MAX + 8];
    snprintf(moved, sizeof moved, "%s.done", (const char *)folder);
    nftw(rename(folder, moved) == 0 ? moved : folder, entry_remove, 4, FTW_DEPTH | FTW_PHYS);
}

Status folder_open(Session *session, Error *error) {
    const char *parent = TEMPORARY_FOLDER();
    char whole[PATH_MAX]; /* the command may change its folder */
    char *folder = text_format(session->arena, "%s/weft-XXXXXX", realpath(parent, whole) ? whole : parent);
    void **handle = arena_defer(session->arena, folder_remove);
    if (!mkdtemp(folder))
        return error_set(error, STATUS_OUTPUT, "%s: cannot hold temporary files: %s; set TMPDIR to another folder",
                         parent, strerror(errno));
    session->folder = *handle = folder;
    return folder_make(session->arena, session_path(session, STORED_FOLDER), error);
}

typedef struct {
    const Session *session;
    pid_t pid;
    int ends[2];
    Error error;
} CleanupProcess;

static Status cleanup_save(void *argument) {
    CleanupProcess *cleanup = argument;
    return archive_save(cleanup->session, &(bool){false}, &cleanup->error);
}

static void cleanup_process_stop(void *handle) {
    CleanupProcess *cleanup = handle;
    kill(cleanup->pid, SIGKILL);
    waitpid(cleanup->pid, NULL, 0);
    close(cleanup->ends[1]);
}

/* It has a session of its own, so that what kills the whole group spares it. */
void cleanup_process_start(Session *session) {
    CleanupProcess *cleanup = ARENA_NEW(session->arena, CleanupProcess);
    void **handle = arena_defer(session->arena, cleanup_process_stop);
    cleanup->session = session;
    if (pipe2(cleanup->ends, O_CLOEXEC) != 0) return;
    if ((cleanup->pid = fork()) == 0) {
        char nothing;
        setsid();
        close(cleanup->ends[1]);
        if (read(cleanup->ends[0], &nothing, 1) == 0) guard_call(&cleanup->error, cleanup_save, cleanup);
        folder_remove((char *)session->folder);
        _exit(0);
    }
    close(cleanup->ends[0]);
    if (cleanup->pid > 0)
        *handle = cleanup;
    else
        close(cleanup->ends[1]);
}
