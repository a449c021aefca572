#include "load/origin.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/lines.h"
#include "base/pattern.h"
#include "decode/files/capture_file.h"
#include "decode/files/weft_file.h"
#include "os/search.h"

/* After it come numbers in hexadecimal: the generation, 1 if partial, the offset, and each original's size and hash. */
#define STAMP_START "weft-origin:"

static uint64_t file_hash(const Blob *blob, Bytes bytes) {
    enum { STEP_BYTES = 4 << 20 };
    uint64_t hash = 0;
    for (size_t at = 0; at < bytes.size; at += STEP_BYTES) {
        Bytes step = {bytes.at + at, MIN(bytes.size - at, STEP_BYTES)};
        hash = checksum_extend(hash, step);
        blob_release_bytes(blob, step.at, step.at + step.size);
    }
    return hash;
}

/* An archive may have the files of a bundle in any order, so their hashes are added. */
Fingerprint input_fingerprint(Input *input) {
    const Blob *blob = &input->blob;
    if (!input->hash) {
        for (size_t i = 0; i < blob->member_count; i++) input->hash += file_hash(blob, blob->members[i].bytes);
        if (blob->member_count == 0) input->hash = file_hash(blob, blob->bytes);
    }
    return (Fingerprint){blob_size(blob), input->hash};
}

const char *origin_stamp(Arena *arena, const Origin *origin, uint64_t offset) {
    Text text = {.arena = arena};
    text_addf(&text, STAMP_START " %x %d %" PRIx64, origin->generation, origin->is_partial, offset);
    for (size_t i = 0; i < origin->originals.count; i++)
        text_addf(&text, " %" PRIx64 " %016" PRIx64, origin->originals.at[i].size_bytes, origin->originals.at[i].hash);
    return text_string(&text);
}

/* Takes a space and a number off the text. */
static bool number_take(Bytes *text, uint64_t *number) {
    char digits[17] = {0}, *end;
    if (!bytes_skip(text, " ")) return false;
    memcpy(digits, text->at, MIN(text->size, sizeof digits - 1));
    *number = strtoull(digits, &end, 16);
    *text = bytes_after(*text, (size_t)(end - digits));
    return end > digits;
}

/* `stamp` lies in `file`, and may go on past its own end. */
static Origin stamp_parse(Arena *arena, Bytes file, Bytes stamp) {
    enum { MOST_FRAMING_BYTES = 48, MOST_GENERATIONS = 1000 };
    Origin origin = {0};
    uint64_t generation, is_partial, offset, place = (uint64_t)(stamp.at - file.at);
    if (!bytes_skip(&stamp, STAMP_START) || !number_take(&stamp, &generation) || !number_take(&stamp, &is_partial) ||
        !number_take(&stamp, &offset) || (offset > 0 && place - offset > MOST_FRAMING_BYTES))
        return origin;
    origin = (Origin){.generation = (unsigned)MIN(generation, MOST_GENERATIONS), .is_partial = is_partial};
    for (Fingerprint one; number_take(&stamp, &one.size_bytes) && number_take(&stamp, &one.hash);)
        *VEC_ADD(arena, &origin.originals) = one;
    /* Something was added after a stamp that was at the end. */
    return offset > 0 && stamp.size > MOST_FRAMING_BYTES ? (Origin){0} : origin;
}

/* From the last stamp in the text to its end; empty if there is none. */
static Bytes last_stamp(Bytes text) {
    Bytes found = {0};
    for (const uint8_t *at; (at = bytes_find(text, STAMP_START)); text = bytes_after(found, 1))
        found = bytes_between(at, text.at + text.size);
    return found;
}

/* A stamp has only one colon, which spares a search through the whole file. */
static Bytes stamp_at_end(Bytes file) {
    const uint8_t *colon = os_memrchr(file.at, ':', file.size);
    size_t size = colon ? (size_t)(colon + 1 - file.at) : 0;
    return size >= strlen(STAMP_START) ? bytes_after(file, size - strlen(STAMP_START)) : (Bytes){0};
}

/* The texts are the first section of a .weft file. */
static Bytes saved_texts(Bytes file) {
    SavedTrailer trailer;
    SavedSection first;
    if (file.size < sizeof trailer + sizeof first) return (Bytes){0};
    memcpy(&trailer, file.at + file.size - sizeof trailer, sizeof trailer);
    if (trailer.directory_offset > file.size - sizeof first) return (Bytes){0};
    memcpy(&first, file.at + trailer.directory_offset, sizeof first);
    return first.offset <= file.size && first.size_bytes <= file.size - first.offset
               ? (Bytes){file.at + first.offset, first.size_bytes}
               : (Bytes){0};
}

static Bytes stamp_find(const Input *input) {
    Bytes file = input->blob.bytes;
    CaptureFile capture;
    if (input->format == format_named("weft")) return last_stamp(saved_texts(file));
    if (input->format == format_named("capture") && !capture_parse(file, &capture))
        return last_stamp((Bytes){capture.description.at, CAPTURE_DESCRIPTION_BYTES});
    return pattern_matches("chrome,speedscope,perfetto,pprof", input->format->name) ? stamp_at_end(file) : (Bytes){0};
}

bool input_has_stamp(const Input *input) { return bytes_start_with(stamp_find(input), bytes_of(STAMP_START)); }

Origin input_origin(Arena *arena, const Input *input) {
    Bytes stamp = stamp_find(input);
    return stamp.size > 0 ? stamp_parse(arena, input->blob.bytes, stamp) : (Origin){0};
}

/* A counter log is left out unless there is nothing else, so that a conversion is known beside the trace alone. */
Origin loader_origin(Arena *arena, const Loader *loader) {
    Origin all = {0};
    for (int companions = false; companions <= true && all.originals.count == 0; companions++)
        for (Input *input = loader->inputs.at; input < loader->inputs.at + loader->inputs.count; input++) {
            if (input->source == NONE || input->format->companion != companions) continue;
            Origin own = input_origin(arena, input);
            all.generation = MAX(all.generation, own.generation);
            if (own.originals.count == 0 || own.is_partial)
                *VEC_ADD(arena, &all.originals) = input_fingerprint(input);
            else
                for (size_t i = 0; i < own.originals.count; i++) *VEC_ADD(arena, &all.originals) = own.originals.at[i];
        }
    return all;
}
