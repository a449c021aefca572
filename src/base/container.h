/* The kinds of compressed stream and archive, known by their first bytes. */
#pragma once

#include "base/bytes.h"

struct archive;

typedef enum {
    CONTAINER_GZIP,
    CONTAINER_ZSTD,
    CONTAINER_FILTER,  /* any other compressed stream that libarchive reads */
    CONTAINER_ARCHIVE, /* of named members */
    CONTAINER_REFUSED, /* known only so that it can be named */
} ContainerKind;

typedef struct {
    const char *name;
    ContainerKind kind;
    const char *magic;
    size_t magic_size;
    int filter_code;                         /* libarchive's, for CONTAINER_FILTER */
    int (*support_format)(struct archive *); /* for CONTAINER_ARCHIVE */
    bool (*confirm)(Bytes bytes);            /* for a magic that other files may start with; may be NULL */
} Container;

/* NULL if the bytes are no container. */
const Container *container_of(Bytes bytes);

/* Whether an extension, with its dot, is that of a compressed stream or an archive. */
bool container_has_extension(const char *extension);
