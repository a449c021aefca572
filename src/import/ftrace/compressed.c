/* The output of `atrace -z`. */
#include "base/inflater.h"
#include "base/lines.h"
#include "import/ftrace/ftrace.h"

/* What `atrace -z` writes after its banner: a zlib stream. Empty if this is not that. */
static Bytes packed_text(Bytes bytes, bool *has_returns) {
    enum { MOST_BANNER_BYTES = 1024, DEFLATE = 0x78, HEADER_CHECK = 31 };
    const uint8_t *mark = bytes_find((Bytes){bytes.at, MIN(bytes.size, MOST_BANNER_BYTES)}, "TRACE:");
    Bytes rest = mark ? bytes_between(mark + strlen("TRACE:"), bytes.at + bytes.size) : (Bytes){0};
    *has_returns = bytes_skip(&rest, "\r");
    bool is_packed = bytes_skip(&rest, "\n") && rest.size > 2 && rest.at[0] == DEFLATE &&
                     (rest.at[0] << 8 | rest.at[1]) % HEADER_CHECK == 0 && !(rest.at[1] & ' ');
    return is_packed ? rest : (Bytes){0};
}

void ftrace_expand(Arena *arena, Blob *blob, const ReadOptions *options) {
    (void)options;
    bool has_returns;
    Bytes packed = packed_text(blob->bytes, &has_returns);
    if (packed.size == 0) return;
    Arena *scratch = arena_new(arena);
    Text mended = {.arena = scratch}, plain = {.arena = scratch};
    /* `adb shell` may have put a CR before every LF, in the stream too. */
    for (size_t i = 0; has_returns && i < packed.size; i++)
        if (packed.at[i] != '\r' || i + 1 == packed.size || packed.at[i + 1] != '\n')
            text_add_char(&mended, (char)packed.at[i]);
    if (!inflater_add_zlib(inflater_new(scratch, blob), has_returns ? text_bytes(&mended) : packed, &plain) &&
        !blob->damage)
        blob->damage = "its compressed text is cut short or damaged";
    Spool *spool = spool_open(scratch);
    spool_write(spool, text_bytes(&plain));
    spool_map(spool, arena, blob);
    arena_free(scratch);
}

bool ftrace_is_compressed(Bytes bytes) { return packed_text(bytes, &(bool){0}).size > 0; }
