#include "symbols/source_file.h"

#include "base/limits.h"
#include "base/lines.h"
#include "base/number.h"
#include "base/pattern.h"
#include "base/text.h"
#include "os/digest.h"
#include "os/path.h"

/* The headers of C++'s own library have no extension. */
static bool is_source_name(const char *path) {
    static const char extensions[] =
        "*.c,*.h,*.cc,*.cpp,*.cxx,*.c++,*.cppm,*.ixx,*.hh,*.hpp,*.hxx,*.h++,*.inl,*.inc,*.ipp,*.tcc,*.tpp,*.def,*.s,*.asm,*.m,*.mm,"
        "*.cu,*.cuh,*.ispc,*.rs,*.go,*.zig,*.d,*.nim,*.swift,*.f,*.for,*.f9?,*.f0?,*.adb,*.ads,*.pas,*.ml,*.hs,*.jl,*.l,*.y,"
        "*.cs,*.fs,*.fsx,*.vb,*.razor,*.cshtml,*.java,*.kt,*.scala,*.js,*.mjs,*.cjs,*.jsx,*.ts,*.mts,*.tsx,*.py,*.pyx,*.rb,*.php,"
        "*.lua,*.pl,*.pm,*.dart,*.ex,*.erl";
    return pattern_matches(extensions, path) ||
           (strstr(path, "/include/c++/") && !strstr(strstr(path, "/include/c++/"), "..") &&
            !strchr(text_file_name(path), '.'));
}

static bool digest_agrees(Bytes kind, Bytes wanted, Bytes text) {
    char digest[DIGEST_TEXT_BYTES];
    os_digest(bytes_are(kind, "md5")    ? DIGEST_MD5
              : bytes_are(kind, "sha1") ? DIGEST_SHA1
                                        : DIGEST_SHA256,
              text.at, text.size, digest);
    return bytes_are(wanted, digest);
}

/* A checkout on another system has other line endings, and an editor may add a byte order mark or drop one. */
static SourceMatch match_of(Arena *arena, const char *path, Bytes text, const char *checksum) {
    Bytes wanted = bytes_of(checksum), kind = bytes_split(&wanted, ':');
    if (wanted.size == 0) return SOURCE_UNCHECKED;
    if (bytes_are(kind, "before"))
        return os_path_info(path).changed_ns > parse_scaled(wanted, 0) ? SOURCE_NEWER : SOURCE_UNCHECKED;
    if (digest_agrees(kind, wanted, text)) return SOURCE_SAME;
    for (int has_returns = false; has_returns <= true; has_returns++) {
        Text other = {.arena = arena};
        text_add(&other, "\xef\xbb\xbf");
        for (Bytes rest = bytes_without_bom(text); rest.size > 0;) {
            size_t size = rest.size;
            Bytes line = bytes_split(&rest, '\n');
            bool is_ended = line.size < size;
            bytes_cut_suffix(&line, "\r");
            text_add_bytes(&other, line);
            if (is_ended) text_add(&other, has_returns ? "\r\n" : "\n");
        }
        if (digest_agrees(kind, wanted, text_bytes(&other)) ||
            digest_agrees(kind, wanted, bytes_without_bom(text_bytes(&other))))
            return SOURCE_SAME;
    }
    return SOURCE_DIFFERS;
}

static SourceFile file_try(Arena *arena, const char *path, const char *checksum) {
    FileInfo info = os_path_info(path);
    if (info.kind == FILE_ABSENT) return (SourceFile){0};
    if (info.kind != FILE_REGULAR) return (SourceFile){.problem = "is not a regular file"};
    const char *target = link_target(arena, path);
    if (!target || (os_is_link(path) && !is_source_name(target)))
        return (SourceFile){.problem = "is a link to something that is no source file"};
    if (info.size_bytes > LIMIT_SOURCE_BYTES) return (SourceFile){.problem = "is larger than a source file may be"};
    Bytes bytes = info.size_bytes ? file_read(arena, path) : (Bytes){0};
    Text text = {.arena = arena};
    text_add_file(&text, bytes);
    if (text.size == 0 || memchr(text.at, 0, text.size)) return (SourceFile){.problem = "cannot be read as text"};
    return (SourceFile){path, text_bytes(&text), match_of(arena, path, bytes, checksum)};
}

SourceFile source_file_find(Arena *arena, SourcePlaces places, const char *path, const char *checksum) {
    char *plain = arena_copy(arena, bytes_of(path));
    for (char *at = plain; (at = strchr(at, '\\'));) *at = '/';
    if (!is_source_name(plain)) return (SourceFile){.problem = "is not named as a source file is, and so is not shown"};
    PathVec paths = {0};
    VEC_EACH(const char *const, folder, places.folders) {
        for (const char *ending = plain; ending; ending = strchr(ending + 1, '/'))
            if (!strstr(ending, "../"))
                *VEC_ADD(arena, &paths) = text_format(arena, "%s/%s", *folder, ending + (*ending == '/'));
    }
    if (os_path_is_local(plain)) *VEC_ADD(arena, &paths) = plain;
    SourceFile best = {.problem =
                           places.is_confined
                               ? "is not under the folders that may be read, to which its project's must be added"
                               : "is not on this machine; --source DIR says where to look"};
    for (size_t i = 0; i < paths.count && !(best.path && best.match != SOURCE_DIFFERS); i++) {
        if (places.is_confined && !path_is_within(paths.at[i], places.folders)) continue;
        SourceFile found = file_try(arena, paths.at[i], checksum);
        if (found.path ? !best.path || found.match == SOURCE_SAME : !best.path && found.problem) best = found;
    }
    return best;
}
