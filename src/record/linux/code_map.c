#include "record/linux/code_map.h"

#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/cursor.h"
#include "base/lines.h"
#include "base/pattern.h"
#include "decode/files/perf_file.h"
#include "model/stacks.h"
#include "os/file.h"
#include "record/assembly_lines.h"
#include "symbols/windows/pe_file.h"

CodeMap *code_map_new(Arena *arena, const Session *session) {
    CodeMap *code = ARENA_NEW(arena, CodeMap);
    Pass *pass = standalone_pass_new(arena, (Blob){""}, 0, &session->request->symbols);
    *code = (CodeMap){arena,
                      session,
                      pass,
                      pass->symbolizer.binaries,
                      .file_indexes.arena = arena,
                      .process_indexes.arena = arena,
                      .tids.arena = arena,
                      .seen.arena = arena};
    return code;
}

CodeProcess *code_map_process(CodeMap *code, int32_t pid) {
    uint32_t *index = map_at(&code->process_indexes, 0, (uint32_t)pid);
    if (*index == NONE) *index = (uint32_t)code->processes.count;
    CodeProcess *process = VEC_AT(code->arena, &code->processes, *index);
    process->pid = pid;
    return process;
}

/* How many ranges end at or before the address. */
static size_t ranges_before(const CodeProcess *process, uint64_t address) {
    size_t low = 0;
    for (size_t high = process->ranges.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (process->ranges.at[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* It takes the place of whatever it covers. */
static void range_add(CodeMap *code, CodeProcess *process, MappedRange range) {
    VEC_RESERVE(code->arena, &process->ranges, process->ranges.count + 2);
    MappedRange *at = process->ranges.at, pieces[3];
    size_t first = ranges_before(process, range.start), end = first, count = 0;
    while (end < process->ranges.count && at[end].start < range.end) end++;
    if (first < end && at[first].start < range.start) pieces[count] = at[first], pieces[count++].end = range.start;
    pieces[count++] = range;
    if (first < end && at[end - 1].end > range.end)
        pieces[count++] = (MappedRange){range.end, at[end - 1].end,
                                        at[end - 1].offset + (range.end - at[end - 1].start), at[end - 1].file};
    memmove(at + first + count, at + end, (process->ranges.count - end) * sizeof *at);
    memcpy(at + first, pieces, count * sizeof *at);
    process->ranges.count += count - (end - first);
}

/* V8 maps its jitdump file, so that a profiler learns of it. */
static void runtime_note(CodeProcess *process, const char *path) {
    enum { FIRST_WITH_NAMES = 12 };
    const char *module = text_file_name(path);
    if (process->runtime == RUNTIME_NODE && pattern_matches("jit-*.dump", module)) process->jitdump = path;
    ScriptRuntime runtime = script_runtime_of(module);
    if (runtime == RUNTIME_NONE) return;
    process->runtimes |= 1u << (process->runtime = runtime);
    const char *version = runtime == RUNTIME_PYTHON ? strpbrk(module, "23") : NULL;
    if (version && version[1] == '.' && (*version == '2' || strtol(version + 2, NULL, 10) < FIRST_WITH_NAMES))
        process->old_python = version;
}

static void mapping_take(CodeMap *code, CodeProcess *process, Cursor in, bool has_build_id) {
    Trace *trace = code->pass->trace;
    PerfMapping mapping = perf_mapping_read(&in, true, has_build_id);
    Text hex = {.arena = arena_new(code->pass->arena)};
    text_add_hex(&hex, mapping.build_id);
    Str path_id = strings_add(&trace->strings, mapping.path), build_id = trace_intern(trace, text_string(&hex));
    arena_free(hex.arena);
    uint32_t *file = map_at(&code->file_indexes, path_id, build_id);
    if (*file == NONE) {
        *file = (uint32_t)code->files.count;
        *VEC_ADD(code->arena, &code->files) =
            (CodeFile){trace_text(trace, path_id), trace_text(trace, build_id), process->pid};
    }
    process->is_dotnet |= text_ends_with(trace_text(trace, path_id), "/libcoreclr.so");
    runtime_note(process, trace_text(trace, path_id));
    range_add(code, process, (MappedRange){mapping.start, mapping.start + mapping.size, mapping.offset, *file});
}

static void thread_note(CodeMap *code, CodeProcess *process, uint32_t tid, bool lives) {
    uint32_t *known = map_at(&code->tids, 0, tid);
    process->threads += lives - (*known != NONE);
    *known = lives ? 0 : NONE;
    if (process->threads > 0 || !process->ranges.at) return;
    arena_release(code->arena, process->ranges.at);
    memset(&process->ranges, 0, sizeof process->ranges);
}

static void fork_take(CodeMap *code, int32_t pid, int32_t parent_pid, uint32_t tid) {
    CodeProcess parent = *code_map_process(code, parent_pid), *process = code_map_process(code, pid);
    thread_note(code, process, tid, true);
    if (pid == parent_pid || parent.ranges.count == 0) return;
    memcpy(VEC_RESERVE(code->arena, &process->ranges, parent.ranges.count), parent.ranges.at,
           parent.ranges.count * sizeof(MappedRange));
    process->ranges.count = parent.ranges.count;
    process->parent_pid = parent_pid;
    process->runtimes |= 1u << (process->runtime = parent.runtime);
}

void code_map_take(CodeMap *code, const struct perf_event_header *record) {
    Cursor in = cursor_of((Bytes){(const uint8_t *)(record + 1), record->size - sizeof *record});
    int32_t pid = (int32_t)cursor_u32(&in);
    uint32_t second = cursor_u32(&in);
    if (record->type == PERF_RECORD_MMAP2) {
        mapping_take(code, code_map_process(code, pid), in, record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID);
    } else if (record->type == PERF_RECORD_COMM) {
        CodeProcess *process = code_map_process(code, pid);
        thread_note(code, process, second, true);
        if (!(record->misc & PERF_RECORD_MISC_COMM_EXEC)) return;
        process->ranges.count = 0;
        process->parent_pid = 0;
        process->runtime = RUNTIME_NONE;
        process->jvm = NULL;
    } else if (record->type == PERF_RECORD_FORK) {
        fork_take(code, pid, (int32_t)second, cursor_u32(&in));
    } else if (record->type == PERF_RECORD_EXIT) {
        thread_note(code, code_map_process(code, pid), cursor_u32(&in), false);
    }
}

/* The kernel gives every process of one kind the same, so this one's serves. */
static Binary *vdso_open(CodeMap *code) {
    const char *path = text_format(code->arena, "%s/.vdso", code->session->folder);
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    FILE *file = image && image->e_ident[EI_CLASS] == ELFCLASS64 ? fopen(path, "we") : NULL;
    if (!file) return NULL;
    fwrite(image, 1, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize, file);
    fclose(file);
    return binaries_find(code->binaries, trace_intern(code->pass->trace, path), STR_NULL);
}

/* A process in a container has files of its own. */
static Binary *binary_open(CodeMap *code, int32_t pid, const char *path, const char *build_id) {
    Trace *trace = code->pass->trace;
    if (!path_is_binary(bytes_of(path))) return NULL;
    if (*path == '[') return vdso_open(code);
    const char *its_own =
        text_format(code->arena, "/proc/%" PRId32 "/root%s", process_live_thread(code->arena, pid), path);
    if (os_is_file(its_own) && !os_same_file(its_own, path)) path = its_own;
    return binaries_find(code->binaries, trace_intern(trace, path),
                         *build_id ? trace_intern(trace, build_id) : STR_NULL);
}

const char *code_map_build_id(CodeMap *code, int32_t pid, const char *path) {
    const Binary *binary = *path == '/' ? binary_open(code, pid, path, "") : NULL;
    return binary ? binary_build_id(binary) : "";
}

/* NULL if there is no code at the address. */
static CodeFile *file_at(CodeMap *code, const CodeProcess *process, uint64_t address, uint64_t *offset) {
    size_t index = ranges_before(process, address);
    if (index == process->ranges.count || process->ranges.at[index].start > address) return NULL;
    const MappedRange *range = &process->ranges.at[index];
    CodeFile *file = &code->files.at[range->file];
    if (!file->is_sought) file->binary = binary_open(code, file->pid, file->path, file->build_id);
    file->is_sought = true;
    *offset = address - range->start + range->offset;
    return file;
}

bool code_map_find(CodeMap *code, const CodeProcess *process, uint64_t address, UnwindRules **rules) {
    uint64_t offset;
    const CodeFile *file = file_at(code, process, address, &offset);
    if (rules)
        *rules = file && file->binary ? binary_unwind_rules(file->binary, binary_address_in_file(file->binary, offset))
                                      : NULL;
    return file;
}

Bytes code_map_bytes(CodeMap *code, const CodeProcess *process, uint64_t address) {
    uint64_t offset;
    const CodeFile *file = file_at(code, process, address, &offset);
    const ElfFile *elf = file && file->binary ? binary_elf(file->binary) : NULL;
    return elf && offset < elf->image.size ? bytes_after(elf->image, offset) : (Bytes){0};
}

uint64_t code_map_function_start(CodeMap *code, const CodeProcess *process, uint64_t address) {
    uint64_t offset;
    const CodeFile *file = file_at(code, process, address, &offset);
    if (!file || !file->binary) return address;
    uint64_t linked = binary_address_in_file(file->binary, offset);
    ListedFunction function;
    return binary_function(file->binary, linked, &function) ? address - (uint64_t)(function_key(linked) - function.key)
                                                            : address;
}

int64_t code_file_into_precompiled(CodeMap *code, CodeFile *file, uint64_t offset) {
    if (!text_ends_with(file->path, ".dll")) return -1;
    if (!file->image.at) file->image = file_read(code->arena, file->path);
    PeFile pe;
    bool is_inside = false;
    int64_t address = pe_file_open(file->image, &pe) ? pe_file_address(&pe, offset) : -1,
            start = address < 0 ? -1 : pe_file_function_before(&pe, (uint64_t)address, &is_inside);
    return is_inside ? address - start : -1;
}

int64_t code_map_into_precompiled(CodeMap *code, const CodeProcess *process, uint64_t address) {
    uint64_t offset;
    CodeFile *file = file_at(code, process, address, &offset);
    return file ? code_file_into_precompiled(code, file, offset) : -1;
}

uint64_t code_map_variable(CodeMap *code, const CodeProcess *process, const char *library, const char *name) {
    VEC_EACH(const MappedRange, range, process->ranges) {
        if (strcmp(text_file_name(code->files.at[range->file].path), library) != 0) continue;
        uint64_t offset = 0;
        const Binary *binary = file_at(code, process, range->start, &offset)->binary;
        uint64_t linked = binary && binary_elf(binary) ? elf_file_variable(binary_elf(binary), name) : 0;
        return linked ? range->start - binary_address_in_file(binary, offset) + linked : 0;
    }
    return 0;
}

bool code_map_may_be_root(CodeMap *code, const CodeProcess *process, uint64_t address) {
    uint64_t offset;
    const CodeFile *file = file_at(code, process, address, &offset);
    if (!file || !file->binary) return true;
    uint64_t linked = binary_address_in_file(file->binary, offset);
    ListedFunction function;
    binary_function(file->binary, linked, &function);
    Bytes name = function.name;
    /* A stripped C library has no names for the functions that call main() and a thread's start. */
    if (name.size == 0 && pattern_matches("libc.so*,libc-*,libpthread*,ld-*", text_file_name(file->path))) return true;
    return function_starts_thread(name) || !binary_unwind_rules(file->binary, linked);
}

void code_map_see(CodeMap *code, CodeProcess *process, uint64_t address, uint64_t callee, int64_t ns) {
    uint64_t offset = 0;
    CodeFile *file = process ? file_at(code, process, address, &offset) : NULL;
    bool is_in_binary = file && file->binary;
    uint32_t owner = is_in_binary ? 2 * (uint32_t)(file - code->files.at) + 2
                     : process    ? 2 * (uint32_t)process->pid + 1
                                  : 0,
             *seen = map_at(&code->seen, owner, is_in_binary ? offset : address);
    if (process && !is_in_binary && callee && *seen < process->made.count) process->made.at[*seen].callee = callee;
    if (*seen != NONE) return;
    *seen = process ? (uint32_t)process->made.count : 0;
    if (is_in_binary)
        *VEC_ADD(code->arena, &file->offsets) = (int64_t)offset;
    else if (process)
        *VEC_ADD(code->arena, &process->made) =
            (SeenAddress){ns, address, file ? (uint32_t)(file - code->files.at) : NONE, offset, callee};
    else
        *VEC_ADD(code->arena, &code->kernel) = (int64_t)address;
}
