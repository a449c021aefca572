#include "symbols/fetch.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <time.h>

#include "base/units.h"
#include "os/path.h"
#include "os/search.h"
#include "os/system.h"
#include "symbols/download.h"
#include "symbols/elf_file.h"
#include "symbols/windows/pdb.h"
#include "symbols/windows/portable_pdb.h"

/* How long a server is not asked again for a file that it lacks, and for any file once it has not answered. */
enum { ABSENT_SECONDS = 60 * 60, UNREACHABLE_SECONDS = 5 * 60 };

typedef struct {
    Arena *arena;
    const SymbolPlaces *places;
    const Progress *progress;
    const char *doing, *id;
    bool is_elf;
    Text answers;
} Fetch;

bool symbol_file_can_be_fetched(const Trace *trace, SymbolFile file) {
    bool has_pdb = file.address_kind == ADDRESS_IN_PE || file.address_kind == ADDRESS_IN_IL;
    return symbol_id_is_safe(trace_text(trace, file.build_id)) &&
           ((symbol_file_is_elf(file) && reads_elf_files) ||
            (has_pdb && symbol_name_is_safe(text_file_name(trace_text(trace, file.debug_name)))));
}

static void folders_make(Arena *arena, const char *file) {
    for (const char *end = file + 1; *end; end++)
        if (os_is_separator(*end)) os_make_folder(text_format(arena, "%.*s", (int)(end - file), file));
}

/* A miss is an empty file, and lapses by its age. NULL if there is no cache. */
static const char *miss_path(const Fetch *fetch, const char *request) {
    const char *cache = fetch->places->cache;
    return cache ? text_format(fetch->arena, "%s/misses/%016" PRIx64, cache, checksum_of(bytes_of(request))) : NULL;
}

static bool was_missed(const Fetch *fetch, const char *request, int64_t within_seconds) {
    FileStamp stamp;
    const char *path = miss_path(fetch, request);
    return path && file_stamp(path, &stamp) && imaxabs(time(NULL) - stamp.changed_ns / NS_PER_SECOND) < within_seconds;
}

static void miss_remember(const Fetch *fetch, const char *request) {
    const char *path = miss_path(fetch, request);
    if (!path) return;
    folders_make(fetch->arena, path);
    os_remove_file(path);
    FILE *file = os_stream_create(path, path);
    if (file) fclose(file);
}

/* A server may answer with a page for signing in, or with another build. */
static bool file_is_wanted(const Fetch *fetch, const char *path) {
    Arena *scratch = arena_new(fetch->arena);
    BlobVec blobs = {0};
    const char *id = "";
    if (fetch->is_elf) {
        ElfFile *elf = ARENA_NEW(scratch, ElfFile);
        if (!elf_file_open(scratch, path, elf)) id = elf->build_id;
    } else if (blob_open(scratch, path, &(Progress){0}, &blobs, &(Error){0}) == STATUS_OK && blobs.count > 0) {
        const Pdb *pdb = pdb_open(scratch, blobs.at[0].bytes);
        const PortablePdb *portable = portable_pdb_open(scratch, blobs.at[0].bytes);
        id = pdb ? pdb_own_key(pdb) : portable ? portable_pdb_key(portable) : "";
    }
    bool is_wanted = *id && text_starts_with(fetch->id, id);
    arena_free(scratch);
    return is_wanted;
}

static const char wrong_file[] = "it sent a file that is damaged, or of another build";

/* The file gets its name only once it is whole and right. */
static Download file_download(const Fetch *fetch, const char *url, const char *path) {
    uint64_t unique = 0;
    os_random(&unique, sizeof unique);
    const char *part = text_format(fetch->arena, "%s.%" PRIx64 ".part", path, unique);
    folders_make(fetch->arena, part);
    FILE *file = os_stream_create(part, part);
    if (!file)
        return (Download){DOWNLOAD_FAILED,
                          text_format(fetch->arena, "%s cannot be written: %s", path, strerror(errno))};
    Download download = url_download(fetch->arena, url, file, fetch->progress, fetch->doing);
    bool is_written = fclose(file) == 0;
    if (download.kind == DOWNLOAD_DONE && is_written && !file_is_wanted(fetch, part))
        download = (Download){DOWNLOAD_FAILED, wrong_file};
    else if (download.kind == DOWNLOAD_DONE && !(is_written && os_rename(part, path)))
        download = (Download){DOWNLOAD_FAILED, strerror(errno)};
    os_remove_file(part);
    return download;
}

/* libdebuginfod keeps whatever it is sent, and would give that ever after. */
static Download checked_debuginfod_download(const Fetch *fetch, const char *file) {
    Download download =
        debuginfod_download(fetch->arena, fetch->id, text_ends_with(file, "executable"), fetch->progress, fetch->doing);
    if (download.kind != DOWNLOAD_DONE || file_is_wanted(fetch, download.path)) return download;
    os_remove_file(download.path);
    return (Download){DOWNLOAD_FAILED, wrong_file};
}

static const char *url_escaped(Arena *arena, const char *path) {
    Text url = {.arena = arena};
    for (const char *at = path; *at; at++)
        text_addf(&url, isalnum((unsigned char)*at) || strchr("/._-", *at) ? "%c" : "%%%02X", (unsigned char)*at);
    return text_string(&url);
}

/* A URL may hold a password, which must reach no output. */
static const char *server_name(Arena *arena, const SymbolServer *server) {
    if (!server) return "DEBUGINFOD_URLS";
    const char *host = strstr(server->url, "://") + strlen("://"),
               *after_user = os_memrchr(host, '@', strcspn(host, "/"));
    if (after_user) host = after_user + 1;
    return text_format(arena, "%.*s", (int)strcspn(host, "/?"), host);
}

/* `server` is NULL for those of DEBUGINFOD_URLS. `file` is its path there, and in the cache. */
static bool server_ask(Fetch *fetch, const SymbolServer *server, const char *file) {
    Arena *arena = fetch->arena;
    const char *base = server ? server->url : fetch->places->debuginfod_urls,
               *cache = server && server->cache ? server->cache : fetch->places->cache,
               *url = text_format(arena, "%s/%s", base, url_escaped(arena, file));
    Download download = {DOWNLOAD_FAILED, "there is no folder for a cache; set HOME or XDG_CACHE_HOME"};
    const char *path = server && cache ? text_format(arena, "%s/%s", cache, file) : NULL;
    if (path && os_is_file(path) && file_is_wanted(fetch, path)) return true; /* a .weft file has not looked there */
    if (was_missed(fetch, base, UNREACHABLE_SECONDS)) {
        download = (Download){DOWNLOAD_UNREACHABLE, "it did not answer a few minutes ago"};
    } else if (was_missed(fetch, url, ABSENT_SECONDS)) {
        download = (Download){DOWNLOAD_ABSENT};
    } else if (!server || path) {
        download = server ? file_download(fetch, url, path) : checked_debuginfod_download(fetch, file);
        if (download.kind == DOWNLOAD_UNREACHABLE) miss_remember(fetch, base);
        /* libdebuginfod remembers what its servers lack. */
        if ((download.kind == DOWNLOAD_ABSENT && server) || download.cause == wrong_file) miss_remember(fetch, url);
    }
    if (download.kind == DOWNLOAD_CANCELLED) guard_raise(STATUS_CANCELLED, "cancelled");
    if (download.kind == DOWNLOAD_DONE) return true;
    text_addf(&fetch->answers, "%s%s", fetch->answers.size ? "; " : "", server_name(arena, server));
    text_add(&fetch->answers, download.kind == DOWNLOAD_ABSENT ? " does not have it"
                                                               : text_format(arena, " failed: %s", download.cause));
    return false;
}

static bool servers_ask(Fetch *fetch, const char *file) {
    VEC_EACH(const SymbolServer, server, fetch->places->servers) {
        if ((!fetch->is_elf || server->serves_elf) && server_ask(fetch, server, file)) return true;
    }
    return fetch->is_elf && fetch->places->debuginfod_urls && server_ask(fetch, NULL, file);
}

const char *symbol_file_fetch(Arena *arena, const SymbolPlaces *places, const Trace *trace, SymbolFile file,
                              bool wants_executable, const Progress *progress) {
    const char *name = text_file_name(trace_text(trace, symbol_file_is_elf(file) ? file.path : file.debug_name)),
               *id = trace_text(trace, file.build_id);
    Text doing = {.arena = arena};
    text_add(&doing, "fetching the symbols of ");
    text_add_printable(&doing, bytes_of(text_file_name(trace_text(trace, file.path))));
    Fetch fetch = {arena, places, progress, text_string(&doing), id, symbol_file_is_elf(file), {arena}};
    bool is_there = servers_ask(&fetch, fetch.is_elf ? text_format(arena, "buildid/%s/debuginfo", id)
                                                     : text_format(arena, "%s/%s/%s", name, id, name));
    const char *answers = arena_copy(arena, text_bytes(&fetch.answers));
    if (fetch.is_elf && wants_executable)
        is_there |= servers_ask(&fetch, text_format(arena, "buildid/%s/executable", id));
    return is_there ? NULL : answers;
}
