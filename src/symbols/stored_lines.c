#include "symbols/stored_lines.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/number.h"

/* Returns its number, which counts from 1. */
static uint32_t file_write(StoredLineWriter *writer, const SourceFrame *frame) {
    size_t count = writer->files.items.count;
    uint32_t index = intern_add(&writer->files, bytes_of(frame->file));
    if (index == count) {
        text_addf(writer->text, "source %s ", frame->checksum ? frame->checksum : "-");
        text_add_printable(writer->text, bytes_of(frame->file));
        text_add_char(writer->text, '\n');
    }
    return index + 1;
}

void stored_lines_add(StoredLineWriter *writer, uint64_t address, SourceFrameVec frames) {
    VEC_EACH(const SourceFrame, frame, frames) {
        uint32_t file = frame->file ? file_write(writer, frame) : 0;
        text_addf(writer->text, "@ %" PRIx64 " %" PRIu32 " %" PRIu32 " ", address, file, frame->line);
        text_add_printable(writer->text, frame->function);
        text_add_char(writer->text, '\n');
    }
}

StoredLines stored_lines_read(Arena *arena, Bytes text) {
    StoredLines stored = {arena, {arena}};
    SourceFrameVec files = {0};
    Lines lines = lines_of(text);
    for (Bytes line; lines_next(&lines, &line);) {
        Bytes kind = word_take(&line), first = word_take(&line);
        uint64_t address;
        if (bytes_are(kind, "source"))
            *VEC_ADD(arena, &files) =
                (SourceFrame){.file = arena_copy(arena, bytes_trim(line)),
                              .checksum = bytes_are(first, "-") ? NULL : arena_copy(arena, first)};
        if (!bytes_are(kind, "@") || !parse_hex(first, &address)) continue;
        uint64_t file = (uint64_t)parse_scaled(word_take(&line), 0) - 1,
                 number = (uint64_t)parse_scaled(word_take(&line), 0);
        SourceFrame frame = file < files.count ? files.at[file] : (SourceFrame){0};
        frame.line = number <= INT32_MAX ? (uint32_t)number : 0;
        frame.function = bytes_trim(line);
        uint32_t *index = map_at(&stored.firsts, 0, address);
        *index = MIN(*index, (uint32_t)stored.frames.count);
        *VEC_ADD(arena, &stored.frames) = frame;
        *VEC_ADD(arena, &stored.addresses) = address;
    }
    return stored;
}

void stored_lines_find(const StoredLines *lines, uint64_t address, SourceFrameVec *frames) {
    for (size_t i = map_get(&lines->firsts, 0, address); i < lines->frames.count && lines->addresses.at[i] == address;
         i++)
        *VEC_ADD(lines->arena, frames) = lines->frames.at[i];
}
