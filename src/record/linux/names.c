/* The names that a recording needs, so that it reads the same on a machine without its programs. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/dotnet/dotnet.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/sort.h"
#include "import/formats.h"
#include "model/threads.h"
#include "os/file.h"
#include "os/search.h"
#include "record/assembly_lines.h"
#include "record/dotnet.h"
#include "record/linux/code_map.h"
#include "symbols/kernel_symbols.h"
#include "symbols/stored_names.h"
#include "symbols/v8_dump.h"

static void line_add(Text *text, uint64_t start, uint64_t size, Bytes name) {
    text_addf(text, "%" PRIx64 " %" PRIx64 " ", start, size);
    text_add_printable(text, name);
    text_add_char(text, '\n');
}

/* An address may be a return address, which is looked up one byte earlier. */
static void file_names_store(CodeMap *code, Arena *scratch, const CodeFile *file) {
    Text text = {.arena = scratch}, lines = {.arena = scratch};
    StoredLineWriter writer = {&lines, {scratch}};
    SourceFrameVec frames = {0};
    int64_t last_key = 0;
    uint64_t next = 0;
    sort_ints(scratch, file->offsets.at, file->offsets.count);
    VEC_EACH(const int64_t, seen, file->offsets) {
        for (uint64_t offset = MAX(next + 1, (uint64_t)*seen) - 1; offset <= (uint64_t)*seen; next = ++offset) {
            uint64_t address = binary_address_in_file(file->binary, offset);
            ListedFunction function;
            if (binary_function(file->binary, address, &function) && function.key != last_key)
                line_add(&text, offset - (uint64_t)(function_key(address) - (last_key = function.key)), function.size,
                         function.name);
            frames.count = 0;
            binary_frames(file->binary, address, true, &frames);
            bool adds_to_name = frames.count > 1 || (frames.count == 1 && (frames.at->file || function.name.size == 0));
            if (!adds_to_name) continue;
            if (function.name.size > 0) frames.at[frames.count - 1].function.size = 0;
            stored_lines_add(&writer, offset, frames);
        }
    }
    text_add_bytes(&text, text_bytes(&lines));
    session_write(code->session, stored_names_of_file(scratch, file->path, file->build_id), text_bytes(&text));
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
    session_write(code->session, STORED_KERNEL_NAMES, text_bytes(&text));
}

/* As the runtime's own maps spell it: `RESULT [Module] Type::Method(Parameters)`. */
static const char *method_label(Arena *arena, const Trace *trace, StackFrame frame, bool is_replacement) {
    const char *name = trace_text(trace, frame.function), *dot = os_memrchr(name, '.', strcspn(name, "("));
    if (!frame.module || !dot || !strchr(name, '(')) return name;
    return text_format(arena, "? [%s] %.*s::%s%s", trace_text(trace, frame.module), (int)(dot - name), name, dot + 1,
                       is_replacement ? "[OSR]" : "");
}

/* Of a precompiled method only the entry may be known. The code after it is its own function, and then those of its
 * exception handlers; but after the trace's last event it may be a method whose entry was not written in time. */
static bool entry_holds(CodeMap *code, const CodeRange *method, const SeenAddress *seen, int64_t last_event_ns) {
    int64_t into =
        seen->file == NONE ? -1 : code_file_into_precompiled(code, &code->files.at[seen->file], seen->offset);
    return into >= 0 && ((uint64_t)into == seen->address - method->start || seen->ns <= last_event_ns);
}

static SourceFrameVec source_of(const Trace *trace, uint32_t row, SourceFrame *frame) {
    Location location = locations_get(trace, row);
    *frame = (SourceFrame){.file = trace_text(trace, location.file),
                           location.line,
                           location.checksum ? trace_text(trace, location.checksum) : NULL};
    return (SourceFrameVec){frame, location.file != STR_NULL};
}

/* From the process's own EventPipe file, if it has one. */
static void methods_add(CodeMap *code, const CodeProcess *process, Text *text) {
    Arena *arena = text->arena;
    Pass *pass = runtime_trace_read(arena, code->session, dotnet_trace_path(arena, code->session, process->pid), false);
    if (!pass) return;
    code_ranges_finish(&pass->code);
    Map written = {arena};
    StoredLineWriter writer = {text, {arena}};
    VEC_EACH(const SeenAddress, seen, process->made) {
        const CodeRange *method = range_list_find(&pass->code.functions, 0, seen->ns, seen->address, &(bool){false});
        bool is_entry = method && method->tag == DOTNET_END_UNKNOWN;
        if (!method || (is_entry && !entry_holds(code, method, seen, pass->trace->source.end_ts[pass->source])))
            continue;
        StackFrame frame = code_ranges_name(
            &pass->code, (CodeAddress){0, seen->ns, seen->address, .callee = seen->callee}, &(bool){false});
        stored_lines_add(&writer, seen->address, source_of(pass->trace, frame.location_plus_1 - 1, &(SourceFrame){0}));
        uint64_t start = is_entry ? seen->address : method->start, size = is_entry ? 1 : method->end - start;
        if (*map_at(&written, 0, start) != NONE) continue;
        *map_at(&written, 0, start) = true;
        line_add(text, start, size,
                 bytes_of(method_label(arena, pass->trace, frame, method->tag == DOTNET_REPLACEMENT)));
    }
}

/* A runtime's map names all its code, of which little was seen. */
static void seen_lines_add(const CodeProcess *process, Bytes map, Text *text) {
    IntVec seen = {0};
    VEC_EACH(const SeenAddress, made, process->made) *VEC_ADD(text->arena, &seen) = (int64_t)made->address;
    sort_ints(text->arena, seen.at, seen.count);
    Lines lines = lines_of(map);
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes rest = line;
        uint64_t start, size;
        if (!parse_hex(word_take(&rest), &start) || !parse_hex(word_take(&rest), &size)) continue;
        size_t first = sort_lower_bound(seen.at, seen.count, (int64_t)start);
        if (first < seen.count && (uint64_t)seen.at[first] - start < size)
            text_add_bytes(text, line), text_add_char(text, '\n');
    }
}

static void v8_lines_add(const CodeProcess *process, Text *text) {
    const V8Dump *dump = v8_dump_read(text->arena, file_read(text->arena, process->jitdump));
    StoredLineWriter writer = {text, {text->arena}};
    SourceFrameVec frames = {0};
    VEC_EACH(const SeenAddress, seen, process->made) {
        frames.count = 0;
        v8_dump_frames(dump, seen->ns, seen->address, &frames);
        stored_lines_add(&writer, seen->address, frames);
    }
}

/* Other JIT compilers, and .NET for its stubs, can be told to write a map. A child has its parent's code too. */
static void process_names_store(CodeMap *code, Arena *scratch, const CodeProcess *process) {
    const int32_t pids[] = {process->parent_pid, process->pid};
    Text text = {.arena = scratch};
    for (size_t i = pids[0] == 0; i < COUNT_OF(pids); i++)
        seen_lines_add(process, file_read(scratch, dotnet_map_path(scratch, code->session, pids[i])), &text);
    text_add_bytes(&text, text_bytes(&process->method_names));
    if (process->jitdump) v8_lines_add(process, &text);
    methods_add(code, process, &text);
    session_write(code->session, stored_names_of_process(scratch, process->pid), text_bytes(&text));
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
