#include "base/container.h"

#include <archive.h>
#include <zstd.h>

#include "base/pattern.h"

static bool is_tar(Bytes bytes) { return bytes.size >= 512 && memcmp(bytes.at + 257, "ustar", 5) == 0; }

static bool is_zstd_skippable(Bytes bytes) {
    return bytes.size >= 4 && (load_u32(bytes.at) & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

/* After the block size comes the mark of a block, or of the end. */
static bool is_bzip2(Bytes bytes) {
    return bytes.size >= 10 && (memcmp(bytes.at + 4, "1AY&SY", 6) == 0 || memcmp(bytes.at + 4, "\x17rE8P\x90", 6) == 0);
}

/* The size of the dictionary is a power of two, that of the data is unknown or possible, and the data starts with 0. */
static bool is_lzma(Bytes bytes) {
    return bytes.size > 13 && __builtin_popcount(load_u32(bytes.at + 1)) == 1 && bytes.at[13] == 0 &&
           (load_u64(bytes.at + 5) == UINT64_MAX || load_u64(bytes.at + 5) >> 40 == 0);
}

static bool is_cpio(Bytes bytes) {
    enum { HEADER_DIGITS = 76 };
    for (size_t i = 0; i < HEADER_DIGITS; i++)
        if (i == bytes.size || !bytes.at[i] || !strchr("0123456789abcdefABCDEF", bytes.at[i])) return false;
    return true;
}

/* The third byte has the width of its codes. */
static bool is_compress(Bytes bytes) {
    return bytes.size > 2 && (bytes.at[2] & 0x7f) >= 9 && (bytes.at[2] & 0x7f) <= 16;
}

/* It ends in the record that closes a zip, with a disk's number that is not the first. */
static bool is_last_of_split_zip(Bytes bytes) {
    enum { END_BYTES = 22 };
    const uint8_t *end = bytes.size >= END_BYTES ? bytes.at + bytes.size - END_BYTES : NULL;
    return end && memcmp(end, "PK\5\6", 4) == 0 && load_u16(end + 4) > 0 && load_u16(end + 4) < UINT16_MAX;
}

#define MAGIC(text) text, sizeof(text) - 1

/* A tar archive starts with a member's name, which may be anything, so it is tried first. */
static const Container containers[] = {
    {"tar", CONTAINER_ARCHIVE, MAGIC(""), .support_format = archive_read_support_format_tar, is_tar},
    {"gzip", CONTAINER_GZIP, MAGIC("\x1f\x8b\x08")},
    {"zstd", CONTAINER_ZSTD, MAGIC("\x28\xb5\x2f\xfd")},
    {"zstd", CONTAINER_ZSTD, MAGIC(""), .confirm = is_zstd_skippable},
    {"xz", CONTAINER_FILTER, MAGIC("\3757zXZ\0"), ARCHIVE_FILTER_XZ},
    {"lzma", CONTAINER_FILTER, MAGIC("\x5d\0\0"), ARCHIVE_FILTER_LZMA, .confirm = is_lzma},
    {"lzip", CONTAINER_FILTER, MAGIC("LZIP\1"), ARCHIVE_FILTER_LZIP},
    {"bzip2", CONTAINER_FILTER, MAGIC("BZh"), ARCHIVE_FILTER_BZIP2, .confirm = is_bzip2},
    {"lz4", CONTAINER_FILTER, MAGIC("\x04\x22\x4d\x18"), ARCHIVE_FILTER_LZ4},
    {"lz4", CONTAINER_FILTER, MAGIC("\x02\x21\x4c\x18"), ARCHIVE_FILTER_LZ4},
    {"compress", CONTAINER_FILTER, MAGIC("\x1f\x9d"), ARCHIVE_FILTER_COMPRESS, .confirm = is_compress},
    {"a part of a split zip", CONTAINER_REFUSED, MAGIC(""), .confirm = is_last_of_split_zip},
    {"zip", CONTAINER_ARCHIVE, MAGIC("PK\3\4"), .support_format = archive_read_support_format_zip},
    {"zip", CONTAINER_ARCHIVE, MAGIC("PK\5\6"), .support_format = archive_read_support_format_zip},
    {"7z", CONTAINER_ARCHIVE, MAGIC("7z\xbc\xaf\x27\x1c"), .support_format = archive_read_support_format_7zip},
    {"rar", CONTAINER_ARCHIVE, MAGIC("Rar!\x1a\x07\0"), .support_format = archive_read_support_format_rar},
    {"rar", CONTAINER_ARCHIVE, MAGIC("Rar!\x1a\x07\1\0"), .support_format = archive_read_support_format_rar5},
    {"cab", CONTAINER_ARCHIVE, MAGIC("MSCF\0\0\0\0"), .support_format = archive_read_support_format_cab},
    {"cpio", CONTAINER_ARCHIVE, MAGIC("07070"), .support_format = archive_read_support_format_cpio, is_cpio},
    {"a part of a split zip", CONTAINER_REFUSED, MAGIC("PK\7\x08")},
    {"an lzop stream", CONTAINER_REFUSED, MAGIC("\x89LZO\0")},
    {"an lrzip stream", CONTAINER_REFUSED, MAGIC("LRZI\0")},
    {"a Snappy stream", CONTAINER_REFUSED, MAGIC("\xff\6\0\0sNaPpY")},
    {"a ZPAQ archive", CONTAINER_REFUSED, MAGIC("7kSt\xa0\x31\x83\xd3")},
    {"a WIM archive", CONTAINER_REFUSED, MAGIC("MSWIM\0\0\0")},
    {"a SquashFS image", CONTAINER_REFUSED, MAGIC("hsqs")},
    {"a file encrypted by OpenSSL", CONTAINER_REFUSED, MAGIC("Salted__")},
    {"a file encrypted by age", CONTAINER_REFUSED, MAGIC("age-encryption.org/")},
    {"a file encrypted by PGP", CONTAINER_REFUSED, MAGIC("-----BEGIN PGP MESSAGE-----")},
};

const Container *container_of(Bytes bytes) {
    for (const Container *container = containers; container < containers + COUNT_OF(containers); container++)
        if (bytes.size > 0 &&
            bytes_start_with(bytes, (Bytes){(const uint8_t *)container->magic, container->magic_size}) &&
            (!container->confirm || container->confirm(bytes)))
            return container;
    return NULL;
}

bool container_has_extension(const char *extension) {
    return pattern_matches(".gz,.zst,.xz,.lzma,.lz,.bz2,.lz4,.br,.z,.zip,.7z,.rar,.cab", extension);
}
