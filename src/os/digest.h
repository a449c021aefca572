/* The checksums by which debug information identifies a source file. */
#pragma once

#include <stddef.h>

typedef enum { DIGEST_MD5, DIGEST_SHA1, DIGEST_SHA256 } DigestKind;

enum { DIGEST_TEXT_BYTES = 65 };

/* Spells it in lower-case hexadecimal. */
void os_digest(DigestKind kind, const void *bytes, size_t size, char text[DIGEST_TEXT_BYTES]);
