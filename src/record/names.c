/* The names that a recording needs, so that it reads the same on a machine without its programs. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/dotnet/dotnet.h"
#include "base/sort.h"
#include "import/formats.h"
#include "model/threads.h"
#include "os/file.h"
#include "record/code_map.h"
#include "record/dotnet.h"
#include "symbols/kernel_symbols.h"
#include "symbols/pe_functions.h"
#include "symbols/stored_names.h"

/* One that cannot be written is sought on the reader's machine instead. */
static void member_write(const CodeMap *code, const char *member, Text *text) {
    const char *path = text_format(text->arena, "%s/%s", code->session->folder, member);
    FILE *file = fopen(path, "we");
    if (!file) return;
    bool is_whole = fwrite(text_string(text), 1, text->size, file) == text->size;
    if (fclose(file) != 0 || !is_whole) remove(path);
}

static void line_add(Text *text, uint64_t start, uint64_t size, Bytes name) {
    text_addf(text, "%" PRIx64 " %" PRIx64 " ", start, size);
    text_add_printable(text, name);
    text_add_char(text, '\n');
}

static void file_names_store(CodeMap *code, Arena *scratch, const CodeFile *file) {
    Text text = {.arena = scratch};
    const ListedFunction *last = NULL;
    sort_ints(scratch, file->offsets.at, file->offsets.count);
    for (size_t i = 0; i < file->offsets.count; i++) {
        uint64_t offset = (uint64_t)file->offsets.at[i], address = binary_address_in_file(file->binary, offset);
        const ListedFunction *function = binary_function(file->binary, address);
        if (function && function != last)
            line_add(&text, offset - (uint64_t)(function_key(address) - function->key), function->size, function->name);
        last = function;
    }
    member_write(code, stored_names_of_file(scratch, file->path, file->build_id), &text);
}

static void kernel_names_store(CodeMap *code, Arena *scratch) {
    KernelSymbols symbols = {scratch, .build_id = "", .is_local = true};
    Text text = {.arena = scratch};
    const ListedFunction *last = NULL;
    kernel_symbols_load(&symbols);
    if (symbols.stext) text_addf(&text, "%016" PRIx64 " T _stext\n", symbols.stext);
    sort_ints(scratch, code->kernel.at, code->kernel.count);
    for (size_t i = 0; i < code->kernel.count; i++) {
        const ListedFunction *function = function_list_find(&symbols.functions, (uint64_t)code->kernel.at[i]);
        if (function && function != last)
            text_addf(&text, "%016" PRIx64 " T %.*s\n", (uint64_t)function_key((uint64_t)function->key),
                      (int)function->name.size, function->name.at);
        last = function;
    }
    member_write(code, STORED_KERNEL_NAMES, &text);
}

/* As the runtime's own maps spell it: `RESULT [Module] Type::Method(Parameters)`. */
static const char *method_label(Arena *arena, const Trace *trace, StackFrame frame) {
    const char *name = trace_text(trace, frame.function), *dot = memrchr(name, '.', strcspn(name, "("));
    if (!frame.module || !dot || !strchr(name, '(')) return name;
    return text_format(arena, "? [%s] %.*s::%s", trace_text(trace, frame.module), (int)(dot - name), name, dot + 1);
}

/* Of a precompiled method only the entry may be known. The code after it is its own function, and then those of its
 * exception handlers; but after the trace's last event it may be a method whose entry was not written in time. */
static bool entry_holds(CodeMap *code, const CodeRange *method, const SeenAddress *seen, int64_t last_event_ns) {
    CodeFile *file = seen->file == NONE ? NULL : &code->files.at[seen->file];
    if (!file || !text_ends_with(file->path, ".dll")) return false;
    if (!file->image.at) file->image = file_read(code->arena, file->path);
    int64_t offset = pe_offset_in_function(file->image, seen->offset);
    return offset >= 0 && ((uint64_t)offset == seen->address - method->start || seen->ns <= last_event_ns);
}

/* From the process's own EventPipe file, if it has one. */
static void methods_add(CodeMap *code, const CodeProcess *process, Text *text) {
    Arena *arena = text->arena;
    const char *path = dotnet_trace_path(arena, code->session, process->pid);
    BlobVec blobs = {0};
    Error ignored;
    if (!os_is_file(path) || blob_open(arena, path, &(Progress){0}, &blobs, &ignored) != STATUS_OK) return;
    Pass *pass = standalone_pass_new(arena, blobs.at[0], PART(BASE) | PART(STACKS), NULL);
    dotnet_listen(pass);
    if (format_named("nettrace")->read(pass, &ignored) != STATUS_OK || pass->trace->process.table.count == 0) return;
    pass->stacks.raw.count = 0;
    pass_finish(pass);
    code_ranges_finish(&pass->code);
    Map written = {arena};
    for (const SeenAddress *seen = process->made.at; seen < process->made.at + process->made.count; seen++) {
        const CodeRange *method = range_list_find(&pass->code.functions, 0, seen->ns, seen->address, &(bool){false});
        bool is_entry = method && method->tag == DOTNET_END_UNKNOWN;
        if (!method || (is_entry && !entry_holds(code, method, seen, pass->trace->source.end_ts[pass->source])))
            continue;
        uint64_t start = is_entry ? seen->address : method->start, size = is_entry ? 1 : method->end - start;
        if (*map_at(&written, 0, start) != NONE) continue;
        *map_at(&written, 0, start) = true;
        StackFrame frame = code_ranges_name(&pass->code, 0, seen->ns, seen->address, &(bool){false});
        line_add(text, start, size, bytes_of(method_label(arena, pass->trace, frame)));
    }
}

/* Other JIT compilers, and .NET for its stubs, can be told to write a map. */
static void process_names_store(CodeMap *code, Arena *scratch, const CodeProcess *process) {
    const char *member = stored_names_of_process(scratch, process->pid);
    Text text = {.arena = scratch};
    text_add_bytes(&text, file_read(scratch, dotnet_map_path(scratch, code->session, process->pid)));
    if (text.size > 0) text_add_char(&text, '\n');
    methods_add(code, process, &text);
    member_write(code, member, &text);
}

void names_store(CodeMap *code) {
    for (const CodeFile *file = code->files.at; file < code->files.at + code->files.count; file++)
        if (file->offsets.count > 0) file_names_store(code, code->arena, file);
    if (code->kernel.count > 0) kernel_names_store(code, code->arena);
    for (size_t i = 0; i < code->processes.count; i++) {
        Arena *scratch = arena_new(code->arena);
        if (code->processes.at[i].made.count > 0) process_names_store(code, scratch, &code->processes.at[i]);
        arena_free(scratch);
    }
}
