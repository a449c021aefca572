#include "os/digest.h"

#include "os/windows/win32.h"

/* after windows.h */
#include <bcrypt.h>

void os_digest(DigestKind kind, const void *bytes, size_t size, char text[DIGEST_TEXT_BYTES]) {
    static const struct {
        const wchar_t *name;
        ULONG size;
    } kinds[] = {{BCRYPT_MD5_ALGORITHM, 16}, {BCRYPT_SHA1_ALGORITHM, 20}, {BCRYPT_SHA256_ALGORITHM, 32}};
    BCRYPT_ALG_HANDLE algorithm;
    uint8_t digest[DIGEST_TEXT_BYTES / 2];
    *text = '\0';
    if (BCryptOpenAlgorithmProvider(&algorithm, kinds[kind].name, NULL, 0) != 0) return;
    if (BCryptHash(algorithm, NULL, 0, (UCHAR *)bytes, (ULONG)size, digest, kinds[kind].size) == 0)
        for (size_t i = 0; i < kinds[kind].size; i++) snprintf(text + 2 * i, 3, "%02x", digest[i]);
    BCryptCloseAlgorithmProvider(algorithm, 0);
}
