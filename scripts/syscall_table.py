"""Prints C source for the two functions of libseccomp that Weft calls, for a system that lacks the library.

The names and numbers come from this machine's libseccomp."""
import ctypes

ARCHITECTURES = "x86 x86_64 arm aarch64 ppc ppc64 ppc64le s390 s390x riscv64".split()
NUMBERS = [*range(1024), *range(0xf0000, 0xf0010)]  # Arm has calls of its own far above the rest

FUNCTIONS = """
uint32_t seccomp_arch_resolve_name(const char *name) {
    for (uint32_t i = 0; i < sizeof architectures / sizeof *architectures; i++)
        if (strcmp(architectures[i], name) == 0) return i + 1;
    return 0;
}

char *seccomp_syscall_resolve_num_arch(uint32_t architecture, int number) {
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (calls[i].architecture == architecture && calls[i].number == number) return strdup(calls[i].name);
    return NULL;
}"""


def main() -> None:
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_syscall_resolve_num_arch.restype = ctypes.c_char_p
    print("#include <stdint.h>\n#include <string.h>")
    print("static const char *const architectures[] = {%s};" % ", ".join(f'"{name}"' for name in ARCHITECTURES))
    print("static const struct { uint32_t architecture; int number; const char *name; } calls[] = {")
    for index, architecture in enumerate(ARCHITECTURES, 1):
        token = library.seccomp_arch_resolve_name(architecture.encode())
        for number in NUMBERS:
            if name := library.seccomp_syscall_resolve_num_arch(token, number):
                print(f'    {{{index}, {number}, "{name.decode()}"}},')
    print("};" + FUNCTIONS)


if __name__ == "__main__":
    main()
