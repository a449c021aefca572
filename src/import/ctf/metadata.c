#include "import/ctf/metadata.h"

static uint32_t word_at(const uint8_t *at, bool swapped) {
    return swapped ? __builtin_bswap32(load_u32(at)) : load_u32(at);
}

/* The text of metadata in packets, as far as it goes. */
static Bytes packets_join(Arena *arena, Bytes file, bool swapped) {
    enum { CONTENT_BITS_AT = 24, PACKET_BITS_AT = 28, MAJOR_AT = 35, HEADER_BYTES = 37, HEADER_2_BYTES = 44 };
    Text text = {.arena = arena};
    while (file.size >= HEADER_BYTES && word_at(file.at, swapped) == METADATA_MAGIC) {
        size_t header = file.at[MAJOR_AT] == 2 ? HEADER_2_BYTES : HEADER_BYTES;
        size_t content = MIN(word_at(file.at + CONTENT_BITS_AT, swapped) / 8, file.size),
               size = MIN(word_at(file.at + PACKET_BITS_AT, swapped) / 8, file.size);
        if (content < header || size < content) break;
        text_add_bytes(&text, (Bytes){file.at + header, content - header});
        file = (Bytes){file.at + size, file.size - size};
    }
    return text_bytes(&text);
}

void metadata_parse(Metadata *metadata, Bytes file) {
    uint32_t first = file.size >= 4 ? load_u32(file.at) : 0;
    if (first == METADATA_MAGIC || __builtin_bswap32(first) == METADATA_MAGIC)
        file = packets_join(metadata->arena, file, first != METADATA_MAGIC);
    Text text = {.arena = metadata->arena};
    text_add_file(&text, file);
    const char *string = text_string(&text);
    metadata->version = string[strspn(string, " \t\r\n")] == '\x1e' ? 2 : 1;
    if (metadata->version == 2)
        json_metadata_parse(metadata, string);
    else
        tsdl_parse(metadata, string);
    arena_release(metadata->arena, text.at);
    if (metadata->streams.count == 0) *VEC_ADD(metadata->arena, &metadata->streams) = (StreamClass){0};
}

const char *metadata_setting(const Metadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->environment.count; i++)
        if (strcmp(metadata->environment.at[i].name, name) == 0) return metadata->environment.at[i].value;
    return "";
}
