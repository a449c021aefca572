/* Uses weft/record.h on Windows, as C or as C++: zones MODE PATH. With LIBRARY defined, it is the DLL that this loads.
 * With AS_MSVC, the header takes the compiler for that one. */
#ifndef HEADER_FIRST
#include <windows.h>
#endif
#ifdef AS_MSVC
#include <errno.h>
#include <intrin.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#undef __GNUC__
#undef __clang__
#undef __forceinline
#undef __declspec
#pragma GCC poison __attribute__ __builtin_expect __atomic_load_n __atomic_store_n __thread __asm__ __extension__
#endif
#include <weft/record.h>
#include <windows.h>

#ifdef LIBRARY
#ifdef __cplusplus
extern "C"
#endif
    __declspec(dllexport) void library_work(void) {
    WEFT_ZONE_BEGIN("in the library");
    WEFT_ZONE_END();
}
#else

enum { THREADS = 4, ROUNDS = 20000 };

static void expect(int holds, const char *what) {
    if (holds) return;
    perror(what);
    exit(1);
}

static DWORD WINAPI work(void *name) {
    WEFT_THREAD_NAME((const char *)name);
    for (int round = 0; round < ROUNDS; round++) {
#if defined(AS_MSVC) && !defined(__cplusplus)
        WEFT_ZONE_BEGIN("outer");
#else
        WEFT_ZONE("outer");
#endif
        SetLastError(ERROR_CRC);
        WEFT_ZONE_BEGIN("inner");
        WEFT_ZONE_END();
        expect(GetLastError() == ERROR_CRC, "the last error was changed");
#if defined(AS_MSVC) && !defined(__cplusplus)
        WEFT_ZONE_END();
#endif
    }
    return 0;
}

/* The second two take over the buffers of the first two. */
static void threads_run(void) {
    static char names[THREADS][8] = {"one", "two", "three", "four"};
    for (int i = 0; i < THREADS; i += 2) {
        HANDLE pair[2] = {CreateThread(NULL, 0, work, names[i], 0, NULL),
                          CreateThread(NULL, 0, work, names[i + 1], 0, NULL)};
        WaitForMultipleObjects(2, pair, TRUE, INFINITE);
    }
}

static void frame_run(void) {
    HMODULE library = LoadLibraryA("library.dll");
    expect(library != NULL, "library.dll");
    WEFT_FRAME_BEGIN();
    WEFT_TASK_BEGIN(WEFT_TASK_NEW("job"));
    ((void (*)(void))GetProcAddress(library, "library_work"))();
    FreeLibrary(library);
    WEFT_COUNTER("level", 7);
    WEFT_MARKER("caf\xc3\xa9");
    Sleep(50);
    WEFT_ZONE_END();
    WEFT_FRAME_END();
}

int main(int count, char **words) {
    expect(count == 3, "two arguments are needed");
    int is_ring = strcmp(words[1], "ring") == 0;
    char path[MAX_PATH];
    snprintf(path, sizeof path, "%s\xe2\x82\xac", words[2]);
    expect((is_ring ? weft_record_ring(8 << 20) : weft_record_stream(path)) == 0, "starting");
    threads_run();
    frame_run();
    if (is_ring) expect(weft_record_dump(path) == 0, "dumping");
    if (strcmp(words[1], "kill") == 0) TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
    weft_record_stop();
    expect(getenv("WEFT_RECORD_DIR") || (weft_record_stream("no/such/folder") != 0 && errno == ENOENT), "a wrong path");
    return 0;
}
#endif
