#include "os/digest.h"

#include <md5.h>
#include <sha1.h>
#include <sha2.h>

void os_digest(DigestKind kind, const void *bytes, size_t size, char text[DIGEST_TEXT_BYTES]) {
    (kind == DIGEST_MD5 ? MD5Data : kind == DIGEST_SHA1 ? SHA1Data : SHA256Data)(bytes, size, text);
}
