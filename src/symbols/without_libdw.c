/* A build without libdw reads no ELF file, so no call but the first is ever made. */
#include "base/status.h"
#include "symbols/download.h"
#include "symbols/elf_file.h"
#include "symbols/unwind_step.h"

const bool reads_elf_files = false;

const char *elf_file_open(UNUSED Arena *arena, UNUSED const char *path, UNUSED ElfFile *file) {
    return "cannot be read, since this Weft reads no ELF files; the one for Linux does, with libdw";
}

uint64_t elf_file_variable(UNUSED const ElfFile *file, UNUSED const char *name) { return 0; }

void elf_file_list_functions(UNUSED const ElfFile *file, UNUSED FunctionList *functions) {}

bool elf_file_function_bounds(UNUSED const ElfFile *file, UNUSED uint64_t address, UNUSED uint64_t *start,
                              UNUSED uint64_t *size) {
    return false;
}

const char *elf_file_frames(UNUSED ElfFile *file, UNUSED uint64_t address, UNUSED SourceFrameVec *frames) {
    return NULL;
}

Download debuginfod_download(UNUSED Arena *arena, UNUSED const char *build_id, UNUSED bool wants_executable,
                             UNUSED const Progress *progress, UNUSED const char *doing) {
    return (Download){DOWNLOAD_FAILED, "this Weft was built without libdw"};
}

UnwindRules *elf_file_unwind_rules(UNUSED const ElfFile *file, UNUSED uint64_t address) { return NULL; }

bool step_by_rules(UNUSED UnwindStep *step, UNUSED UnwindRules *rules, UNUSED bool *is_signal) { return false; }
