#include "record/assembly_lines.h"

#include <inttypes.h>

#include "analysis/dotnet/dotnet.h"
#include "base/pattern.h"
#include "import/formats.h"
#include "record/dotnet.h"
#include "symbols/stored_lines.h"
#include "symbols/stored_names.h"

Pass *standalone_pass_new(Arena *arena, Blob blob, Parts parts, const SymbolPlaces *places) {
    Trace *trace = trace_new(arena);
    ReadOptions *options = ARENA_NEW(arena, ReadOptions);
    options->symbols = *places;
    uint32_t source = source_add(&trace->source);
    trace->source.recording_id[source] = source;
    *VEC_AT(arena, &trace->blobs, source) = blob;
    return pass_new(arena, trace, source, parts, options, NULL);
}

Pass *runtime_trace_read(Arena *arena, const Session *session, const char *path, bool names_stacks) {
    BlobVec blobs = {0};
    Error ignored;
    if (!os_is_file(path) || blob_open(arena, path, &(Progress){0}, &blobs, &ignored) != STATUS_OK) return NULL;
    Pass *pass = standalone_pass_new(arena, blobs.at[0], PART(BASE) | PART(STACKS), &session->request->symbols);
    dotnet_listen(pass);
    if (format_named("nettrace")->read(pass, &ignored) != STATUS_OK || pass->trace->process.table.count == 0)
        return NULL;
    if (!names_stacks) pass->stacks.raw.count = 0;
    pass_finish(pass);
    return pass;
}

/* Adds to a process's main trace the stacks of its requests, which only that one can name. */
static void windows_read(Pass *main_pass, PathVec paths) {
    Trace *trace = main_pass->trace;
    const char *pattern = text_format(main_pass->arena, REQUESTS_PREFIX "%" PRId64 "-*", trace->process.pid[0]);
    code_ranges_finish(&main_pass->code);
    VEC_EACH(const char *const, path, paths) {
        BlobVec blobs = {0};
        Error ignored;
        if (!pattern_matches(pattern, text_file_name(*path)) ||
            blob_open(trace->arena, *path, &(Progress){0}, &blobs, &ignored) != STATUS_OK)
            continue;
        uint32_t source = source_add(&trace->source);
        trace->source.recording_id[source] = main_pass->source;
        *VEC_AT(trace->arena, &trace->blobs, source) = blobs.at[0];
        Pass *pass = pass_new(arena_new(main_pass->arena), trace, source, main_pass->parts, main_pass->options, NULL);
        pass->code.earlier = &main_pass->code;
        if (format_named("nettrace")->read(pass, &ignored) == STATUS_OK) pass_finish(pass);
        arena_free(pass->arena);
    }
}

/* The lines of one assembly, which may have run in several processes. */
typedef struct {
    Text text;
    StoredLineWriter writer;
} AssemblyLines;

typedef struct {
    Arena *arena;
    const Session *session;
} LineJob;

static Status line_job_run(void *job) {
    Arena *arena = ((LineJob *)job)->arena;
    const Session *session = ((LineJob *)job)->session;
    PathVec paths = {0};
    Interner members = {arena};
    VEC(AssemblyLines *) assemblies = {0};
    Map written = {arena};
    folder_list(arena, session->folder, &paths);
    VEC_EACH(const char *const, path, paths) {
        Arena *scratch = arena_new(arena);
        Pass *pass = text_starts_with(text_file_name(*path), NETTRACE_PREFIX)
                         ? runtime_trace_read(scratch, session, *path, true)
                         : NULL;
        if (pass) windows_read(pass, paths);
        for (uint32_t row = 0; pass && row < pass->trace->location.table.count; row++) {
            const Trace *trace = pass->trace;
            SymbolFile file = locations_get(trace, row).symbols;
            if (file.address_kind != ADDRESS_IN_IL || !trace->location.file[row]) continue;
            uint32_t index = intern_add(&members, bytes_of(stored_names_of_file(scratch, trace_text(trace, file.path),
                                                                                trace_text(trace, file.build_id))));
            if (index == assemblies.count) {
                AssemblyLines *lines = *VEC_ADD(arena, &assemblies) = ARENA_NEW(arena, AssemblyLines);
                *lines = (AssemblyLines){{arena}, {&lines->text, {arena}}};
            }
            if (*map_at(&written, index, managed_address(file)) != NONE) continue;
            *map_at(&written, index, managed_address(file)) = true;
            SourceFrameVec lines = {0};
            images_managed_lines(pass->symbolizer.images, file, &lines);
            stored_lines_add(&assemblies.at[index]->writer, managed_address(file), lines);
        }
        arena_free(scratch);
    }
    for (size_t i = 0; i < assemblies.count; i++)
        session_write(session, (const char *)members.items.at[i].at, text_bytes(&assemblies.at[i]->text));
    return STATUS_OK;
}

/* A recording is worth keeping without them. */
void assembly_lines_store(Arena *arena, const Session *session) {
    guard_call(&(Error){0}, line_job_run, &(LineJob){arena, session});
}
