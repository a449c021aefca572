#include "record/workplace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/temporary.h"
#include "decode/manifest.h"
#include "record/archive.h"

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
    const char *parent = temporary_folder();
    char whole[PATH_MAX]; /* the command may change its folder */
    char *folder = text_format(session->arena, "%s/weft-XXXXXX", realpath(parent, whole) ? whole : parent);
    void **handle = arena_defer(session->arena, folder_remove);
    if (!mkdtemp(folder))
        return error_set(error, STATUS_OUTPUT, "%s: cannot hold temporary files: %s; set TMPDIR to another folder",
                         parent, strerror(errno));
    session->folder = *handle = folder;
    return folder_make(session_path(session, STORED_FOLDER), error);
}

typedef struct {
    const Session *session;
    pid_t pid;
    int ends[2];
    Error error;
} Insurer;

static Status insurer_save(void *argument) {
    Insurer *insurer = argument;
    return archive_save(insurer->session, &(bool){false}, &insurer->error);
}

static void insurer_dismiss(void *handle) {
    Insurer *insurer = handle;
    kill(insurer->pid, SIGKILL);
    waitpid(insurer->pid, NULL, 0);
    close(insurer->ends[1]);
}

/* It has a session of its own, so that what kills the whole group spares it. */
void folder_insure(Session *session) {
    Insurer *insurer = ARENA_NEW(session->arena, Insurer);
    void **handle = arena_defer(session->arena, insurer_dismiss);
    insurer->session = session;
    if (pipe2(insurer->ends, O_CLOEXEC) != 0) return;
    if ((insurer->pid = fork()) == 0) {
        char nothing;
        setsid();
        close(insurer->ends[1]);
        if (read(insurer->ends[0], &nothing, 1) == 0) guard_call(&insurer->error, insurer_save, insurer);
        folder_remove((char *)session->folder);
        _exit(0);
    }
    close(insurer->ends[0]);
    if (insurer->pid > 0)
        *handle = insurer;
    else
        close(insurer->ends[1]);
}
