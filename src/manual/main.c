/* weft_write_manual FOLDER */
#include "base/folder.h"
#include "manual/manual.h"

typedef struct {
    const char *folder;
    Arena *arena;
    Error error;
} Work;

static Status files_write(void *argument) {
    static const struct {
        const char *name;
        void (*write)(Text *text);
    } files[] = {{"weft.1", man_page_write},
                 {"weft.bash", bash_write},
                 {"_weft", zsh_write},
                 {"weft.fish", fish_write},
                 {"weft-completion.ps1", powershell_write},
                 {"rules.tsv", rule_list_write}};
    Work *work = argument;
    Arena *arena = work->arena = arena_new(NULL);
    Status status = folder_make(work->arena, work->folder, &work->error);
    for (size_t i = 0; i < COUNT_OF(files) && status == STATUS_OK; i++) {
        Text text = {.arena = arena};
        Outfile *file;
        files[i].write(&text);
        status = outfile_open(arena, text_format(arena, "%s/%s", work->folder, files[i].name), &file, &work->error);
        if (status == STATUS_OK) outfile_write(file, text_bytes(&text)), status = outfile_commit(file, &work->error);
    }
    return status;
}

int main(int count, char **words) {
    Work work = {count > 1 ? words[1] : "."};
    Status status = guard_call(&work.error, files_write, &work);
    arena_free(work.arena);
    if (status != STATUS_OK) fprintf(stderr, "%s\n", work.error.message);
    return status != STATUS_OK;
}
