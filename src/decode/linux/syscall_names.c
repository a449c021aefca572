#include "decode/linux/syscall_names.h"

#include "base/status.h"
#include "base/text.h"

#ifdef WEFT_WITHOUT_LIBSECCOMP
char *syscall_name(UNUSED const char *arch, UNUSED int number) { return NULL; }
#else
#include <seccomp.h>

/* Returns libseccomp's number for an architecture, or 0. A 32-bit Arm kernel calls itself `armv7l` or `armv8l`. */
static uint32_t arch_token(const char *arch) {
    return seccomp_arch_resolve_name(strcmp(arch, "x64") == 0         ? "x86_64"
                                     : strcmp(arch, "arm64") == 0     ? "aarch64"
                                     : text_starts_with(arch, "armv") ? "arm"
                                                                      : arch);
}

char *syscall_name(const char *arch, int number) {
    uint32_t token = arch_token(arch);
    return token && number >= 0 ? seccomp_syscall_resolve_num_arch(token, number) : NULL;
}
#endif
