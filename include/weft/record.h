/* Zones, frames, markers, counters and tasks for C and C++ programs, in a file that Weft reads. Include it anywhere:
 * there is nothing to link and nothing to define. It needs 64-bit Linux or Windows.
 *
 *     while (playing) {
 *         WEFT_FRAME();
 *         WEFT_ZONE("update");
 *         ...
 *     }
 *
 * Run the program under `weft record`, or have it call weft_record_stream() or weft_record_ring(). Until then, each
 * macro costs a load and a branch. With WEFT_RECORD_DISABLED defined it costs nothing, evaluates no argument, and
 * compiles anywhere.
 *
 * A `name` is known by its address, so it must stay as it is while the program runs, as a string literal does. About
 * 30,000 fit. A `text` is copied. Any thread may use all of this, but no signal handler.
 *
 * On Linux, if libraries that use this are loaded by dlopen(), link the program with -rdynamic, so that they share its
 * recording, and them with -Wl,-z,nodelete, so that their names stay. On Windows a program and its DLLs share one, and
 * such a DLL stays loaded. MSVC has the macros for the rest of a block only in C++. Paths are UTF-8. */
#ifndef WEFT_RECORD_H
#define WEFT_RECORD_H

#include <stddef.h>
#include <stdint.h>

/* One piece of work, which may run in several scopes and on several threads. 0 is none. */
typedef uint64_t WeftTask;

#ifndef WEFT_RECORD_DISABLED

/* Times the rest of the enclosing block. */
#define WEFT_ZONE(name) WEFT_SCOPE_(weft_zone_leave_, weft_on_() ? weft_zone_begin_(name) : 0)
/* These two begin and end a zone of one thread that is not a block of code. */
#define WEFT_ZONE_BEGIN(name) ((void)(weft_on_() && weft_zone_begin_(name)))
#define WEFT_ZONE_END() ((void)(weft_on_() && weft_put_(WEFT_END_, 0, NULL, 0)))

/* The rest of the enclosing block is a frame. Frames are numbered from 0, and do not nest. */
#define WEFT_FRAME() WEFT_SCOPE_(weft_frame_leave_, weft_on_() ? weft_frame_begin_() : 0)
#define WEFT_FRAME_BEGIN() ((void)(weft_on_() && weft_frame_begin_()))
#define WEFT_FRAME_END() ((void)(weft_on_() && weft_put_(WEFT_FRAME_END_, 0, NULL, 0)))

/* An instant, with the first 1,000 bytes of a text. */
#define WEFT_MARKER(text) ((void)(weft_on_() && weft_put_text_(WEFT_MARKER_, 0, text)))
#define WEFT_COUNTER(name, value) ((void)(weft_on_() && weft_counter_(name, (double)(value))))
/* Names this thread with the first 31 bytes of a text, also before recording starts. */
#define WEFT_THREAD_NAME(text) weft_thread_name_(text)

/* Gives a new WeftTask, or 0 while nothing is recorded. */
#define WEFT_TASK_NEW(name) (weft_on_() ? weft_task_new_(name) : 0)
/* Says that `task` cannot start until `first` has ended. */
#define WEFT_TASK_AFTER(task, first) ((void)(weft_on_() && weft_task_after_(task, first)))
/* The rest of the enclosing block is work of the task, and a zone with its name. */
#define WEFT_TASK(task) WEFT_SCOPE_(weft_zone_leave_, weft_on_() ? weft_task_begin_(task) : 0)
/* The same until WEFT_ZONE_END(), for a task that is not 0. */
#define WEFT_TASK_BEGIN(task) ((void)(weft_on_() && weft_task_begin_(task)))

/* These three return 0, or -1 with errno set. Under `weft record`, which streams from the start, they and
 * weft_record_stop() do nothing. */

/* Records everything into a new file, which is whole at every moment: a crash or a kill loses nothing. */
static inline int weft_record_stream(const char *path);
/* Keeps each thread's latest events in memory. A zone takes 16 bytes. */
static inline int weft_record_ring(size_t bytes_per_thread);
/* Writes what the rings hold, while recording goes on. */
static inline int weft_record_dump(const char *path);
/* Needed only to start again: a program may simply exit. A child of fork() starts out stopped. */
static inline void weft_record_stop(void);

/* ---- All below is private. docs/record.md describes the file. ---- */

#if !defined(_WIN64) && !(defined(__linux__) && defined(__LP64__) && defined(__GNUC__))
#error \
    "weft/record.h needs 64-bit Windows, or GCC or Clang on 64-bit Linux; define WEFT_RECORD_DISABLED for other builds"
#endif

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#endif

#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
#endif

/* ---- The compiler ---- */

#define WEFT_JOIN_(a, b) a##b
#define WEFT_LOCAL_(number) WEFT_JOIN_(weft_scope_, number)

#if defined(__GNUC__) || defined(__clang__)

#define WEFT_SCOPE_(leave, enter) \
    const uint32_t WEFT_LOCAL_(__COUNTER__) __attribute__((cleanup(leave), unused)) = (enter)
#define WEFT_HOT_ static inline __attribute__((always_inline))
#define WEFT_COLD_ static __attribute__((noinline, cold, unused))
#define WEFT_EXPECT_(condition, value) __builtin_expect(condition, value)
#define WEFT_PEEK_(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WEFT_GET_(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define WEFT_GET_IN_ORDER_(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define WEFT_SET_(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define WEFT_SWAP_(place, value) __atomic_exchange_n(&(place), value, __ATOMIC_SEQ_CST)
#define WEFT_ADD_(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
/* For a pointer. If the place does not hold `expected`, that becomes what it holds. */
#define WEFT_REPLACE_(place, expected, value) \
    __atomic_compare_exchange_n(&(place), &(expected), value, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

#elif defined(_M_X64) /* where MSVC's volatile acquires and releases */

#include <intrin.h>

#ifdef __cplusplus
template <void (*leave)(const uint32_t *)> struct WeftScope_ {
    uint32_t session;
    ~WeftScope_() { leave(&session); }
};
#define WEFT_SCOPE_(leave, enter) const WeftScope_<leave> WEFT_LOCAL_(__COUNTER__) = {(enter)}
#define WEFT_TYPE_(place) decltype(+(place))
#else
#define WEFT_SCOPE_(leave, enter) in_C_under_MSVC_use_the_macros_that_end_in_BEGIN_and_END
#define WEFT_TYPE_(place) __typeof__(place)
#endif
#define WEFT_HOT_ static __forceinline
#define WEFT_COLD_ static inline __declspec(noinline)
#define WEFT_EXPECT_(condition, value) (condition)
#define WEFT_GET_(place) (*(WEFT_TYPE_(place) volatile *)&(place))
#define WEFT_PEEK_ WEFT_GET_
#define WEFT_GET_IN_ORDER_ WEFT_GET_
#define WEFT_SET_(place, value) ((void)(WEFT_GET_(place) = (value)))
#define WEFT_LOCKED_(operation, place, value) \
    ((WEFT_TYPE_(place))(sizeof(place) == 8 ? operation##64((volatile long long *)&(place), (long long)(value)) \
                                            : operation((volatile long *)&(place), (long)(long long)(value))))
#define WEFT_SWAP_(place, value) WEFT_LOCKED_(_InterlockedExchange, place, value)
#define WEFT_ADD_(place, value) WEFT_LOCKED_(_InterlockedExchangeAdd, place, value)
#define WEFT_REPLACE_(place, expected, value) weft_replace_((void **)&(place), (void **)&(expected), (void *)(value))

static inline int weft_replace_(void **place, void **expected, void *value) {
    void *wanted = *expected;
    return (*expected = _InterlockedCompareExchangePointer(place, value, wanted)) == wanted;
}

#else
#error "weft/record.h needs x64 under MSVC; use clang-cl, or define WEFT_RECORD_DISABLED"
#endif

/* ---- The state ---- */

enum {
    WEFT_BEGIN_ = 1,
    WEFT_END_,
    WEFT_FRAME_BEGIN_,
    WEFT_FRAME_END_,
    WEFT_COUNTER_,
    WEFT_TASK_,
    WEFT_AFTER_,
    WEFT_MARKER_,
    WEFT_NAME_
};

enum {
    WEFT_NAME_BITS_ = 15,
    WEFT_NAMES_ = 1 << WEFT_NAME_BITS_,
    WEFT_NANOS_AT_ = 4 + WEFT_NAME_BITS_,
    WEFT_SECONDS_AT_ = WEFT_NANOS_AT_ + 30,
    WEFT_TEXT_WORDS_ = 1 + 1000 / 8,
    WEFT_CHUNK_MARK_ = 0x4b4e4843,
    WEFT_HELPED_BYTES_ = 32 << 10, /* a chunk from this size up is made ready ahead */
    WEFT_MOST_CHUNK_BYTES_ = 1 << 20,
    WEFT_RING_CHUNKS_ = 16
};

typedef struct {
    char magic[8];
    uint32_t version, header_bytes, is_dump, pid;
    uint64_t now_ns, wall_ns, lost;
    char program[32], system[32];
} WeftHeader_;

/* Its records follow it. Only its thread writes to it, and `used` last, so that all before that is whole. */
typedef struct {
    uint32_t mark, size_bytes, tid, session;
    uint64_t start_ns, sequence, used, name[4];
} WeftChunk_;

typedef struct {
    uint32_t session, is_mapped;
    uint64_t used, room, start_s, sequence, name[4];
    WeftChunk_ *chunk;
    struct WeftBuffer_ *buffer;
} WeftThread_;

/* A thread's, and after its end the next one's. Never freed, so that others can walk the list at any time. */
typedef struct WeftBuffer_ {
    struct WeftBuffer_ *next;
    uint32_t is_owned, session, wanted_bytes;
    WeftChunk_ *spare, *spent; /* from and for the helper */
    char *ring;
    uint64_t ring_turns;
#ifdef _WIN32
    void *owner; /* the handle of its thread; NULL while another looks whether that has ended */
    WeftThread_ thread;
#endif
} WeftBuffer_;

typedef struct {
    const char *text;
    uint32_t session; /* the last whose file has it */
} WeftName_;

typedef struct {
    uint32_t session; /* 0 while stopped; it has its cache line to itself */
    char apart[124];
    uint32_t last_session, users, is_locked, is_ready, has_helper, has_failed, ring_chunk_bytes;
    uint64_t file_bytes, frames, tasks;
#ifdef _WIN32
    void *file;
#else
    int file;
    struct stat identity;
#endif
    WeftHeader_ *header; /* NULL until the file is open */
    WeftBuffer_ *buffers;
#ifdef _WIN32
    uint32_t thread_slot;
    uint64_t clock_hz;
    void *work;
    WeftThread_ nobody; /* for threads that there is no memory for */
#else
    pthread_key_t exits;
    sem_t work;
#endif
    char folder[4096]; /* that `weft record` gave */
    WeftName_ names[WEFT_NAMES_];
    char zeros[1 << 16];
} WeftState_;

typedef struct {
    uint64_t seconds, nanos;
} WeftTime_;

static inline uint64_t weft_time_ns_(WeftTime_ time) { return time.seconds * 1000000000u + time.nanos; }

/* Each system's part calls these. */
static inline WeftBuffer_ *weft_buffer_new_(void);
static inline void weft_chunk_drop_(WeftThread_ *self);
static inline void weft_file_close_(void);
static inline void weft_session_begin_(void);
WEFT_COLD_ void weft_helper_run_(void);

#ifdef _WIN32

/* ---- Windows ---- */

/* As windows.h declares them, which would bring its macros into the program. */
#ifdef __cplusplus
extern "C" {
#endif
union _LARGE_INTEGER;
struct _FILETIME;
struct _SECURITY_ATTRIBUTES;
struct HINSTANCE__;
#define WEFT_WIN32_ __declspec(dllimport)
WEFT_WIN32_ int CloseHandle(void *);
WEFT_WIN32_ void *CreateEventW(struct _SECURITY_ATTRIBUTES *, int, int, const wchar_t *);
WEFT_WIN32_ void *CreateFileMappingA(void *, struct _SECURITY_ATTRIBUTES *, unsigned long, unsigned long, unsigned long,
                                     const char *);
WEFT_WIN32_ void *CreateFileW(const wchar_t *, unsigned long, unsigned long, struct _SECURITY_ATTRIBUTES *,
                              unsigned long, unsigned long, void *);
WEFT_WIN32_ void *CreateThread(struct _SECURITY_ATTRIBUTES *, size_t, unsigned long (*)(void *), void *, unsigned long,
                               unsigned long *);
WEFT_WIN32_ int DeleteFileW(const wchar_t *);
WEFT_WIN32_ unsigned long GetCurrentProcessId(void);
WEFT_WIN32_ unsigned long GetCurrentThreadId(void);
WEFT_WIN32_ unsigned long GetEnvironmentVariableW(const wchar_t *, wchar_t *, unsigned long);
WEFT_WIN32_ unsigned long GetLastError(void);
WEFT_WIN32_ unsigned long GetModuleFileNameW(struct HINSTANCE__ *, wchar_t *, unsigned long);
WEFT_WIN32_ int GetModuleHandleExA(unsigned long, const char *, struct HINSTANCE__ **);
WEFT_WIN32_ void GetSystemTimePreciseAsFileTime(struct _FILETIME *);
WEFT_WIN32_ void *MapViewOfFile(void *, unsigned long, unsigned long, unsigned long, size_t);
WEFT_WIN32_ int MultiByteToWideChar(unsigned, unsigned long, const char *, int, wchar_t *, int);
WEFT_WIN32_ void *OpenThread(unsigned long, int, unsigned long);
WEFT_WIN32_ int QueryPerformanceCounter(union _LARGE_INTEGER *);
WEFT_WIN32_ int QueryPerformanceFrequency(union _LARGE_INTEGER *);
WEFT_WIN32_ int SetEvent(void *);
WEFT_WIN32_ void SetLastError(unsigned long);
WEFT_WIN32_ int SwitchToThread(void);
WEFT_WIN32_ unsigned long TlsAlloc(void);
WEFT_WIN32_ void *TlsGetValue(unsigned long);
WEFT_WIN32_ int TlsSetValue(unsigned long, void *);
WEFT_WIN32_ int UnmapViewOfFile(const void *);
WEFT_WIN32_ void *VirtualAlloc(void *, size_t, unsigned long, unsigned long);
WEFT_WIN32_ int VirtualFree(void *, size_t, unsigned long);
WEFT_WIN32_ unsigned long WaitForSingleObject(void *, unsigned long);
WEFT_WIN32_ int WideCharToMultiByte(unsigned, unsigned long, const wchar_t *, int, char *, int, const char *, int *);
#ifdef __cplusplus
}
#endif

enum { WEFT_UTF8_ = 65001, WEFT_READ_WRITE_ = 4, WEFT_MAP_WRITE_ = 2, WEFT_PATH_UNITS_ = 4096 + 64 };
#define WEFT_NO_FILE_ ((void *)(intptr_t)-1) /* NOLINT(performance-no-int-to-ptr) */

/* Each file that includes this finds the process's one state when it first needs it. */
static WeftState_ *weft_state_;
#define weft_all_ (*weft_state_)
#define weft_own_ (*weft_thread_find_())

typedef struct {
    int number;
    unsigned long last;
} WeftErrors_;

static inline WeftErrors_ weft_errors_save_(void) {
    WeftErrors_ errors;
    errors.last = GetLastError();
    errors.number = errno;
    return errors;
}

static inline void weft_errors_restore_(WeftErrors_ errors) { errno = errors.number, SetLastError(errors.last); }

/* Sets errno from the system's last error, and returns it. */
static inline int weft_fail_(void) {
    enum { NO_FILE = 2, NO_FOLDER, DENIED = 5, EXISTS = 80, DISK_FULL = 112 };
    unsigned long last = GetLastError();
    return errno = last == NO_FILE || last == NO_FOLDER ? ENOENT
                   : last == DENIED                     ? EACCES
                   : last == EXISTS                     ? EEXIST
                   : last == DISK_FULL                  ? ENOSPC
                                                        : EIO;
}

/* The clock that ETW and .NET also use. */
WEFT_HOT_ WeftTime_ weft_now_(void) {
    uint64_t ticks, hz = weft_all_.clock_hz;
    QueryPerformanceCounter((union _LARGE_INTEGER *)(void *)&ticks);
    WeftTime_ time = {ticks / hz, ticks % hz * 1000000000u / hz};
    return time;
}

static inline uint64_t weft_wall_ns_(void) {
    uint64_t ticks_since_1601;
    GetSystemTimePreciseAsFileTime((struct _FILETIME *)(void *)&ticks_since_1601);
    return (ticks_since_1601 - 116444736000000000u) * 100;
}

static inline uint32_t weft_pid_(void) { return GetCurrentProcessId(); }
static inline uint32_t weft_tid_(void) { return GetCurrentThreadId(); }

static inline void weft_program_copy_(char *name, size_t size) {
    wchar_t wide[WEFT_PATH_UNITS_];
    char path[3 * WEFT_PATH_UNITS_] = "";
    if (GetModuleFileNameW(NULL, wide, WEFT_PATH_UNITS_))
        WideCharToMultiByte(WEFT_UTF8_, 0, wide, -1, path, sizeof path, NULL, NULL);
    const char *start = strrchr(path, '\\'), *end = start ? strrchr(start, '.') : NULL;
    if (end) snprintf(name, size, "%.*s", (int)(end - start - 1), start + 1);
}

/* Each DLL may have a C library, and so a heap, of its own. */
static inline void *weft_allocate_(size_t size) {
    enum { RESERVE_AND_COMMIT = 0x3000 };
    return VirtualAlloc(NULL, size, RESERVE_AND_COMMIT, WEFT_READ_WRITE_);
}

static inline void weft_free_(void *memory) {
    enum { RELEASE = 0x8000 };
    if (memory) VirtualFree(memory, 0, RELEASE);
}

/* A view of a file starts at a multiple of this. */
static inline size_t weft_page_bytes_(void) { return 64 << 10; }
static inline void weft_unmap_(void *memory, size_t size) { (void)size, UnmapViewOfFile(memory); }

static inline void weft_yield_(void) { SwitchToThread(); }
static inline void weft_work_post_(void) { SetEvent(weft_all_.work); }
static inline void weft_work_await_(void) { WaitForSingleObject(weft_all_.work, ~0u); }

/* One that is too long becomes empty, and so leads nowhere. */
static inline const wchar_t *weft_wide_(const char *path, wchar_t *wide) {
    return MultiByteToWideChar(WEFT_UTF8_, 0, path, -1, wide, WEFT_PATH_UNITS_) ? wide : L"";
}

/* Returns 0 or an errno. */
static inline int weft_file_create_(const char *path) {
    enum { SHARE_ALL = 7, ONLY_NEW = 1 };
    wchar_t wide[WEFT_PATH_UNITS_];
    weft_all_.file =
        CreateFileW(weft_wide_(path, wide), 0xc0000000u /* read and write */, SHARE_ALL, NULL, ONLY_NEW, 0, NULL);
    return weft_all_.file == WEFT_NO_FILE_ ? weft_fail_() : 0;
}

static inline void weft_file_release_(void) { CloseHandle(weft_all_.file); }

static inline FILE *weft_dump_create_(const char *path) {
    wchar_t wide[WEFT_PATH_UNITS_];
    FILE *file;
    return _wfopen_s(&file, weft_wide_(path, wide), L"wbN") == 0 ? file : NULL;
}

static inline void weft_old_file_remove_(const char *path) {
    wchar_t wide[WEFT_PATH_UNITS_];
    DeleteFileW(weft_wide_(path, wide));
}

/* More of the file, mapped. A section makes its file as long as it is, or fails if the disk is full. */
static inline void *weft_file_grow_(size_t size) {
    uint64_t offset = WEFT_ADD_(weft_all_.file_bytes, size), end = offset + size;
    void *section =
             CreateFileMappingA(weft_all_.file, NULL, WEFT_READ_WRITE_, (uint32_t)(end >> 32), (uint32_t)end, NULL),
         *memory =
             section ? MapViewOfFile(section, WEFT_MAP_WRITE_, (uint32_t)(offset >> 32), (uint32_t)offset, size) : NULL;
    if (!memory) weft_fail_();
    if (section) CloseHandle(section);
    for (size_t at = 0; memory && at < size; at += 4096) ((volatile char *)memory)[at] = 0;
    return memory;
}

WEFT_COLD_ unsigned long weft_helper_(void *unused) { return (void)unused, weft_helper_run_(), 0; }

static inline void weft_helper_start_(void) {
    void *helper = CreateThread(NULL, 0, weft_helper_, NULL, 0, NULL);
    if (helper) CloseHandle(helper);
}

/* A thread gets its buffer with its state. */
static inline WeftBuffer_ *weft_buffer_take_(void) { return NULL; }

/* No code runs at a thread's end, so a new thread looks for the buffer of one that has ended. */
WEFT_COLD_ WeftThread_ *weft_thread_new_(void) {
    enum { TO_WAIT_FOR = 0x100000 };
    WeftBuffer_ *buffer = WEFT_GET_(weft_all_.buffers);
    for (; buffer; buffer = buffer->next) {
        void *owner = WEFT_SWAP_(buffer->owner, (void *)NULL);
        if (owner && WaitForSingleObject(owner, 0) == 0 && CloseHandle(owner)) break;
        if (owner) WEFT_SET_(buffer->owner, owner);
    }
    if (!buffer && (buffer = weft_buffer_new_()) == NULL) return &weft_all_.nobody;
    weft_chunk_drop_(&buffer->thread);
    memset(&buffer->thread, 0, sizeof buffer->thread);
    buffer->thread.buffer = buffer;
    WEFT_SET_(buffer->owner, OpenThread(TO_WAIT_FOR, 0, GetCurrentThreadId()));
    TlsSetValue(weft_all_.thread_slot, &buffer->thread);
    return &buffer->thread;
}

WEFT_HOT_ WeftThread_ *weft_thread_find_(void) {
    unsigned long last = GetLastError();
    WeftThread_ *self = (WeftThread_ *)TlsGetValue(weft_all_.thread_slot);
    if (WEFT_EXPECT_(!self, 0)) self = weft_thread_new_();
    SetLastError(last);
    return self;
}

static inline void weft_state_fill_(WeftState_ *state) {
    wchar_t folder[sizeof state->folder];
    unsigned long size = GetEnvironmentVariableW(L"WEFT_RECORD_DIR", folder, sizeof state->folder);
    state->thread_slot = TlsAlloc();
    state->work = CreateEventW(NULL, 0, 0, NULL);
    QueryPerformanceFrequency((union _LARGE_INTEGER *)(void *)&state->clock_hz);
    if (size > 0 && size < sizeof state->folder &&
        WideCharToMultiByte(WEFT_UTF8_, 0, folder, -1, state->folder, sizeof state->folder, NULL, NULL))
        state->session = state->last_session = 1;
    else
        state->folder[0] = '\0';
}

/* The program and its DLLs meet in a section that is named after the process. It holds the state's address, and its
 * number changes with the state's layout. */
WEFT_COLD_ int weft_state_find_(void) {
    enum { PIN_BY_ADDRESS = 5 };
    WeftErrors_ errors = weft_errors_save_();
    char name[48];
    struct HINSTANCE__ *module;
    GetModuleHandleExA(PIN_BY_ADDRESS, (const char *)&weft_state_, &module);
    snprintf(name, sizeof name, "weft-record-1-%lu", GetCurrentProcessId());
    void *section = CreateFileMappingA(WEFT_NO_FILE_, NULL, WEFT_READ_WRITE_, 0, sizeof(void *), name);
    WeftState_ **shared = section ? (WeftState_ **)MapViewOfFile(section, WEFT_MAP_WRITE_, 0, 0, 0) : NULL,
               *state = shared ? WEFT_GET_(*shared) : NULL,
               *fresh = shared && !state ? (WeftState_ *)weft_allocate_(sizeof *state) : NULL;
    if (fresh) weft_state_fill_(fresh);
    if (fresh && WEFT_REPLACE_(*shared, state, fresh))
        state = fresh;
    else
        weft_free_(fresh);
    if (shared) UnmapViewOfFile(shared);
    WEFT_SET_(weft_state_, state);
    weft_errors_restore_(errors);
    return state != NULL;
}

/* Returns 0 if there is no memory for the state. */
WEFT_HOT_ int weft_prepare_(void) { return WEFT_EXPECT_(WEFT_GET_(weft_state_) != NULL, 1) || weft_state_find_(); }

WEFT_HOT_ int weft_on_(void) { return weft_prepare_() && WEFT_EXPECT_(WEFT_PEEK_(weft_all_.session) != 0, 0); }

#else

/* ---- Linux ---- */

/* A strict C dialect hides these, and a header cannot choose the dialect. */
extern int weft_clock_gettime_(int clock, struct timespec *time) __asm__("clock_gettime");
extern long weft_syscall_(long number, ...) __asm__("syscall");
extern int weft_sigmask_(int how, const void *set, void *before) __asm__("pthread_sigmask");
extern char *weft_getenv_(const char *name) __asm__("secure_getenv");
extern char *weft_program_ __asm__("program_invocation_short_name");

/* The number changes with their layout, so that parts of a program may have different releases of this header. */
#define WEFT_SHARED_ __attribute__((weak, visibility("default")))
extern WEFT_SHARED_ WeftState_ weft_state_1_;
extern WEFT_SHARED_ __thread WeftThread_ weft_thread_1_;
WEFT_SHARED_ WeftState_ weft_state_1_ __attribute__((aligned(128)));
WEFT_SHARED_ __thread WeftThread_ weft_thread_1_;
#define weft_all_ weft_state_1_
#define weft_own_ weft_thread_1_

WEFT_HOT_ int weft_on_(void) { return WEFT_EXPECT_(WEFT_PEEK_(weft_all_.session) != 0, 0) != 0; }

WEFT_HOT_ WeftTime_ weft_clock_read_(int clock) {
    struct timespec now;
    weft_clock_gettime_(clock, &now);
    WeftTime_ time = {(uint64_t)now.tv_sec, (uint64_t)now.tv_nsec};
    return time;
}

/* The monotonic clock, which perf and .NET also use. */
WEFT_HOT_ WeftTime_ weft_now_(void) { return weft_clock_read_(1); }
static inline uint64_t weft_wall_ns_(void) { return weft_time_ns_(weft_clock_read_(0)); }

static inline uint32_t weft_pid_(void) { return (uint32_t)getpid(); }
static inline uint32_t weft_tid_(void) { return (uint32_t)weft_syscall_(SYS_gettid); }
static inline void weft_program_copy_(char *name, size_t size) { snprintf(name, size, "%s", weft_program_); }

typedef int WeftErrors_;
static inline WeftErrors_ weft_errors_save_(void) { return errno; }
static inline void weft_errors_restore_(WeftErrors_ errors) { errno = errors; }

static inline void *weft_allocate_(size_t size) { return calloc(1, size); }
static inline void weft_free_(void *memory) { free(memory); }
static inline size_t weft_page_bytes_(void) { return (size_t)sysconf(_SC_PAGESIZE); }
static inline void weft_unmap_(void *memory, size_t size) { munmap(memory, size); }

static inline void weft_yield_(void) { sched_yield(); }
static inline void weft_work_post_(void) { sem_post(&weft_all_.work); }
static inline void weft_work_await_(void) { sem_wait(&weft_all_.work); }

/* Returns 0 or an errno. */
static inline int weft_file_create_(const char *path) {
    if ((weft_all_.file = open(path, O_RDWR | O_CREAT | O_EXCL, 0666)) < 0) return errno;
    fcntl(weft_all_.file, F_SETFD, FD_CLOEXEC);
    fstat(weft_all_.file, &weft_all_.identity);
    return 0;
}

static inline void weft_file_release_(void) { close(weft_all_.file); }
static inline FILE *weft_dump_create_(const char *path) { return fopen(path, "we"); }

/* Writing over a file would crash whoever has it mapped. */
static inline void weft_old_file_remove_(const char *path) {
    struct stat old;
    if (stat(path, &old) == 0 && S_ISREG(old.st_mode)) unlink(path);
}

/* More of the file, mapped. It is written first, so that a full disk is an error here and no SIGBUS later. */
static inline void *weft_file_grow_(size_t size) {
    enum { POPULATE_WRITE = 23 };
    struct stat now;
    if (fstat(weft_all_.file, &now) != 0 || now.st_ino != weft_all_.identity.st_ino ||
        now.st_dev != weft_all_.identity.st_dev)
        return NULL; /* the program has closed it */
    uint64_t offset = WEFT_ADD_(weft_all_.file_bytes, size);
    for (size_t done = 0; done < size;) {
        size_t step = size - done < sizeof weft_all_.zeros ? size - done : sizeof weft_all_.zeros;
        long written = weft_syscall_(SYS_pwrite64, (long)weft_all_.file, weft_all_.zeros, step, offset + done);
        if (written <= 0 && errno != EINTR) return NULL;
        if (written > 0) done += (size_t)written;
    }
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, weft_all_.file, (off_t)offset);
    if (memory == MAP_FAILED) return NULL;
    weft_syscall_(SYS_madvise, memory, size, (long)POPULATE_WRITE);
    return memory;
}

WEFT_COLD_ void *weft_helper_(void *unused) {
    enum { SET_NAME = 15 };
    weft_syscall_(SYS_prctl, (long)SET_NAME, "weft-record");
    weft_helper_run_();
    return unused;
}

/* The helper takes none of the program's signals. */
static inline void weft_helper_start_(void) {
    enum { SET_MASK = 2 };
    uint64_t every[16], before[16];
    pthread_t helper;
    weft_sigmask_(SET_MASK, memset(every, 0xff, sizeof every), before);
    if (pthread_create(&helper, NULL, weft_helper_, NULL) == 0) pthread_detach(helper);
    weft_sigmask_(SET_MASK, before, NULL);
}

static inline WeftBuffer_ *weft_buffer_take_(void) {
    WeftBuffer_ *buffer = WEFT_GET_(weft_all_.buffers);
    while (buffer && WEFT_SWAP_(buffer->is_owned, 1u)) buffer = buffer->next;
    if (!buffer) buffer = weft_buffer_new_();
    pthread_setspecific(weft_all_.exits, buffer);
    return buffer;
}

WEFT_COLD_ void weft_thread_exit_(void *buffer) {
    weft_chunk_drop_(&weft_own_);
    weft_own_.buffer = NULL;
    WEFT_SET_(((WeftBuffer_ *)buffer)->is_owned, 0u);
    if (WEFT_GET_(weft_all_.has_helper)) sem_post(&weft_all_.work); /* it must not outlive the last thread */
}

/* The other threads are gone, and the file is the parent's. */
WEFT_COLD_ void weft_forked_(void) {
    weft_all_.session = weft_all_.users = weft_all_.is_locked = weft_all_.has_helper = 0;
    weft_chunk_drop_(&weft_own_);
    weft_file_close_();
    for (WeftBuffer_ *buffer = weft_all_.buffers; buffer; buffer = buffer->next) {
        buffer->is_owned = buffer == weft_own_.buffer;
        buffer->spare = buffer->spent = NULL; /* their sessions must not be taken for the child's */
    }
    sem_init(&weft_all_.work, 0, 0);
    if (weft_all_.folder[0]) weft_session_begin_();
}

/* Runs before main(), once for each file that includes this. */
static __attribute__((constructor)) void weft_start_up_(void) {
    if (WEFT_SWAP_(weft_all_.is_ready, 1u)) return;
    const char *folder = weft_getenv_("WEFT_RECORD_DIR");
    pthread_key_create(&weft_all_.exits, weft_thread_exit_);
    pthread_atfork(NULL, NULL, weft_forked_);
    sem_init(&weft_all_.work, 0, 0);
    if (!folder || !*folder || strlen(folder) >= sizeof weft_all_.folder) return;
    memcpy(weft_all_.folder, folder, strlen(folder));
    weft_session_begin_();
}

static inline int weft_prepare_(void) { return weft_start_up_(), 1; }

#endif

/* ---- Recording ---- */

static inline uint64_t weft_now_ns_(void) { return weft_time_ns_(weft_now_()); }

static inline WeftBuffer_ *weft_buffer_new_(void) {
    WeftBuffer_ *buffer = (WeftBuffer_ *)weft_allocate_(sizeof *buffer);
    if (!buffer) return NULL;
    buffer->is_owned = 1;
    while (!WEFT_REPLACE_(weft_all_.buffers, buffer->next, buffer)) continue;
    return buffer;
}

static inline void weft_chunk_unmap_(WeftChunk_ *chunk) {
    if (chunk) weft_unmap_(chunk, chunk->size_bytes);
}

static inline void weft_chunk_drop_(WeftThread_ *self) {
    if (self->is_mapped) weft_chunk_unmap_(self->chunk);
    self->chunk = NULL;
    self->room = self->session = 0;
}

static inline void weft_session_begin_(void) {
    weft_all_.has_failed = 0;
    WEFT_SET_(weft_all_.session, ++weft_all_.last_session);
}

static inline void weft_file_close_(void) {
    if (!weft_all_.header) return;
    weft_unmap_(weft_all_.header, weft_all_.header->header_bytes);
    weft_file_release_();
    weft_all_.header = NULL;
}

/* For starting, stopping and dumping. */
static inline void weft_lock_(void) {
    while (WEFT_SWAP_(weft_all_.is_locked, 1u)) weft_yield_();
}

static inline int weft_unlock_(int failure) {
    WEFT_SET_(weft_all_.is_locked, 0u);
    if (failure) errno = failure;
    return failure ? -1 : 0;
}

/* Keeps the session's file and rings in place until weft_leave_(). Returns the session. */
static inline uint32_t weft_enter_(void) {
    WEFT_ADD_(weft_all_.users, 1u);
    return WEFT_GET_IN_ORDER_(weft_all_.session);
}

static inline void weft_leave_(void) { WEFT_ADD_(weft_all_.users, ~0u); }

static inline void weft_header_fill_(WeftHeader_ *header, size_t size) {
    memcpy(header->magic, "WEFTZONE", sizeof header->magic);
    header->version = 1;
    header->header_bytes = (uint32_t)size;
    header->pid = weft_pid_();
    header->now_ns = weft_now_ns_();
    header->wall_ns = weft_wall_ns_();
    weft_program_copy_(header->program, sizeof header->program);
#ifdef _WIN32
    memcpy(header->system, "Windows", sizeof "Windows");
#endif
}

/* Returns 0 or an errno. */
static inline int weft_file_open_(const char *path) {
    int failure = weft_file_create_(path);
    if (failure) return failure;
    weft_all_.file_bytes = 0;
    WeftHeader_ *header = (WeftHeader_ *)weft_file_grow_(weft_page_bytes_());
    if (!header) {
        failure = errno;
        weft_file_release_();
        weft_old_file_remove_(path);
        return failure;
    }
    weft_header_fill_(header, weft_page_bytes_());
    WEFT_SET_(weft_all_.header, header);
    return 0;
}

/* Under `weft record`, a process gets its file when it first has something to put there. */
static inline void weft_file_open_given_(void) {
    char path[sizeof weft_all_.folder + 64];
    int failure = EEXIST;
    weft_lock_();
    for (unsigned i = 1; !weft_all_.header && failure == EEXIST; i++) {
        snprintf(path, sizeof path, "%s/program-%ld-%u.zones", weft_all_.folder, (long)weft_pid_(), i);
        failure = weft_file_open_(path);
    }
    if (!weft_all_.header) WEFT_SET_(weft_all_.session, 0u);
    weft_unlock_(0);
}

static inline WeftChunk_ *weft_chunk_map_(uint32_t session, uint32_t size) {
    WeftChunk_ *chunk = WEFT_GET_(weft_all_.has_failed) ? NULL : (WeftChunk_ *)weft_file_grow_(size);
    if (chunk) {
        chunk->size_bytes = size;
        chunk->session = session;
        WEFT_SET_(chunk->mark, (uint32_t)WEFT_CHUNK_MARK_);
    } else {
        WEFT_SET_(weft_all_.has_failed, 1u);
    }
    return chunk;
}

/* Making a page of a file writable costs as much as hundreds of records, so another thread does it ahead. */
WEFT_COLD_ void weft_helper_run_(void) {
    for (uint32_t is_needed = 1; is_needed;) {
        weft_work_await_();
        uint32_t session = weft_enter_();
        is_needed = 0;
        for (WeftBuffer_ *buffer = WEFT_GET_(weft_all_.buffers); buffer; buffer = buffer->next) {
            uint32_t size = WEFT_SWAP_(buffer->wanted_bytes, 0u);
            if (size && session && weft_all_.header)
                weft_chunk_unmap_(WEFT_SWAP_(buffer->spare, weft_chunk_map_(session, size)));
            weft_chunk_unmap_(WEFT_SWAP_(buffer->spent, (WeftChunk_ *)NULL));
            is_needed |= session && WEFT_GET_(buffer->is_owned);
        }
        weft_leave_();
    }
    WEFT_SET_(weft_all_.has_helper, 0u);
}

static inline void weft_helper_wake_(void) {
    if (!WEFT_SWAP_(weft_all_.has_helper, 1u)) weft_helper_start_();
    weft_work_post_();
}

/* Chunks double in size, so that a quiet thread wastes little. */
static inline WeftChunk_ *weft_stream_next_(WeftBuffer_ *buffer, uint32_t session, WeftChunk_ *full) {
    uint32_t size = weft_all_.header->header_bytes;
    if (full) size = full->size_bytes < WEFT_MOST_CHUNK_BYTES_ ? 2 * full->size_bytes : full->size_bytes;
    WeftChunk_ *chunk = WEFT_SWAP_(buffer->spare, (WeftChunk_ *)NULL);
    if (!chunk || chunk->session != session) {
        weft_chunk_unmap_(chunk);
        chunk = weft_chunk_map_(session, size);
    }
    if (size >= WEFT_HELPED_BYTES_) {
        full = WEFT_SWAP_(buffer->spent, full);
        WEFT_SET_(buffer->wanted_bytes, size);
        weft_helper_wake_();
    }
    weft_chunk_unmap_(full);
    return chunk;
}

static inline WeftChunk_ *weft_ring_chunk_(const WeftBuffer_ *buffer, uint64_t turn) {
    return (WeftChunk_ *)(void *)(buffer->ring + turn % WEFT_RING_CHUNKS_ * weft_all_.ring_chunk_bytes);
}

/* A dump looks at a ring only once the buffer has its session. */
static inline WeftChunk_ *weft_ring_next_(WeftBuffer_ *buffer, uint32_t session) {
    if (buffer->session != session) {
        weft_free_(buffer->ring);
        if (!(buffer->ring = (char *)weft_allocate_((size_t)WEFT_RING_CHUNKS_ * weft_all_.ring_chunk_bytes)))
            return NULL;
        for (uint64_t i = 0; i < WEFT_RING_CHUNKS_; i++)
            weft_ring_chunk_(buffer, i)->size_bytes = weft_all_.ring_chunk_bytes;
        buffer->ring_turns = 0;
        WEFT_SET_(buffer->session, session);
    }
    return weft_ring_chunk_(buffer, buffer->ring_turns);
}

static inline void weft_chunk_name_(WeftThread_ *self) {
    for (int i = 0; i < 4; i++) WEFT_SET_(self->chunk->name[i], self->name[i]);
}

/* Gives this thread an empty chunk. Returns its session, or 0. A dump knows that a chunk was reused by its `start_ns`.
 */
WEFT_COLD_ uint32_t weft_chunk_next_(void) {
    WeftThread_ *self = &weft_own_;
    WeftErrors_ errors = weft_errors_save_();
    if (weft_all_.folder[0] && !WEFT_GET_(weft_all_.header)) weft_file_open_given_();
    uint32_t session = weft_enter_();
    if (session != self->session) weft_chunk_drop_(self), self->sequence = 0;
    if (session && !self->buffer) self->buffer = weft_buffer_take_();
    if (session && self->buffer) {
        self->is_mapped = weft_all_.header != NULL;
        self->chunk = self->is_mapped ? weft_stream_next_(self->buffer, session, self->chunk)
                                      : weft_ring_next_(self->buffer, session);
    }
    WeftChunk_ *chunk = self->chunk;
    self->session = chunk ? session : 0;
    self->room = 0;
    if (chunk) {
        uint64_t now_ns = weft_now_ns_();
        self->start_s = now_ns / 1000000000u;
        self->room = (chunk->size_bytes - sizeof *chunk) / sizeof(uint64_t);
        WEFT_SET_(chunk->used, self->used = 0);
        WEFT_SET_(chunk->start_ns, now_ns);
        WEFT_SET_(chunk->tid, weft_tid_());
        WEFT_SET_(chunk->sequence, self->sequence++);
        weft_chunk_name_(self);
        if (!self->is_mapped) WEFT_ADD_(self->buffer->ring_turns, 1u);
    } else if (session && weft_all_.header) {
        WEFT_ADD_(weft_all_.header->lost, 1u);
    }
    weft_leave_();
    weft_errors_restore_(errors);
    return self->session;
}

/* Writes a record. Returns the session that has it, or 0. The processor can overlap nothing with the steps from a clock
 * read to its store, so all else comes before, and seconds are not multiplied out. */
WEFT_HOT_ uint32_t weft_put_(uint32_t kind, uint32_t name, const uint64_t *more, size_t count) {
    WeftThread_ *self = &weft_own_;
    for (;;) {
        uint32_t session = self->session;
        uint64_t used = self->used, start_s = self->start_s, word = name << 4 | kind;
        if (WEFT_EXPECT_(session == WEFT_GET_(weft_all_.session) && used + count < self->room, 1)) {
            WeftChunk_ *chunk = self->chunk;
            uint64_t *at = (uint64_t *)(chunk + 1) + used;
            self->used = used += 1 + count;
            for (size_t i = 0; i < count; i++) WEFT_SET_(at[1 + i], more[i]);
            WeftTime_ now = weft_now_();
            uint64_t seconds = now.seconds - start_s;
            if (WEFT_EXPECT_(seconds < 1 << (64 - WEFT_SECONDS_AT_), 1)) {
                WEFT_SET_(at[0], seconds << WEFT_SECONDS_AT_ | now.nanos << WEFT_NANOS_AT_ | word);
                WEFT_SET_(chunk->used, used);
                return session;
            }
        }
        if (!weft_chunk_next_()) return 0;
    }
}

/* Copies whole characters, with zeros after them. Returns how many bytes. */
static inline size_t weft_text_copy_(uint64_t *words, size_t most_bytes, const char *text) {
    size_t size = 0;
    while (text && size < most_bytes && text[size]) size++;
    while (size > 0 && (text[size] & 0xc0) == 0x80) size--;
    if (size == 0) return 0;
    words[(size - 1) / 8] = 0;
    memcpy(words, text, size);
    return size;
}

/* Its length, then its bytes. Returns how many words. */
static inline size_t weft_text_pack_(uint64_t *words, const char *text) {
    words[0] = weft_text_copy_(words + 1, (size_t)8 * (WEFT_TEXT_WORDS_ - 1), text);
    return 1 + (words[0] + 7) / 8;
}

static inline uint32_t weft_put_text_(uint32_t kind, uint32_t name, const char *text) {
    uint64_t words[WEFT_TEXT_WORDS_];
    return weft_put_(kind, name, words, weft_text_pack_(words, text));
}

WEFT_COLD_ void weft_name_declare_(uint32_t id) {
    WEFT_SET_(weft_all_.names[id].session, weft_put_text_(WEFT_NAME_, id, WEFT_GET_(weft_all_.names[id].text)));
}

WEFT_HOT_ uint32_t weft_name_declared_(uint32_t id) {
    if (WEFT_EXPECT_(WEFT_GET_(weft_all_.names[id].session) != WEFT_GET_(weft_all_.session), 0)) weft_name_declare_(id);
    return id;
}

/* Number 0 has no text, and stands for those that do not fit. */
WEFT_COLD_ uint32_t weft_name_seek_(const char *name, uint32_t id) {
    enum { MOST_STEPS = 512 };
    for (int step = 0; name && step < MOST_STEPS; step++, id = (id + 1) % WEFT_NAMES_) {
        const char *found = WEFT_GET_(weft_all_.names[id].text);
        if (id && !found && WEFT_REPLACE_(weft_all_.names[id].text, found, name)) return id;
        if (found == name) return id;
    }
    return 0;
}

/* A name's number is its place in a hash table of addresses. */
WEFT_HOT_ uint32_t weft_name_(const char *name) {
    uint32_t id = (uint32_t)((uintptr_t)name * 0x9e3779b97f4a7c15u >> (64 - WEFT_NAME_BITS_));
    if (WEFT_EXPECT_(WEFT_GET_(weft_all_.names[id].text) != name, 0)) id = weft_name_seek_(name, id);
    return weft_name_declared_(id);
}

static inline uint32_t weft_zone_begin_(const char *name) { return weft_put_(WEFT_BEGIN_, weft_name_(name), NULL, 0); }

static inline void weft_scope_end_(uint32_t session, uint32_t kind) {
    if (session == WEFT_GET_(weft_all_.session)) weft_put_(kind, 0, NULL, 0);
}

WEFT_HOT_ void weft_zone_leave_(const uint32_t *session) {
    if (*session) weft_scope_end_(*session, WEFT_END_);
}

WEFT_HOT_ void weft_frame_leave_(const uint32_t *session) {
    if (*session) weft_scope_end_(*session, WEFT_FRAME_END_);
}

static inline uint32_t weft_frame_begin_(void) {
    uint64_t number = WEFT_ADD_(weft_all_.frames, 1u);
    return weft_put_(WEFT_FRAME_BEGIN_, 0, &number, 1);
}

static inline uint32_t weft_counter_(const char *name, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return weft_put_(WEFT_COUNTER_, weft_name_(name), &bits, 1);
}

static inline void weft_thread_name_(const char *text) {
    if (!weft_prepare_()) return;
    WeftThread_ *self = &weft_own_;
    weft_text_copy_((uint64_t *)memset(self->name, 0, sizeof self->name), sizeof self->name - 1, text);
    if (self->chunk) weft_chunk_name_(self);
}

static inline WeftTask weft_task_new_(const char *name) {
    return (WEFT_ADD_(weft_all_.tasks, 1u) + 1) << WEFT_NAME_BITS_ | weft_name_(name);
}

static inline uint32_t weft_task_begin_(WeftTask task) {
    return task ? weft_put_(WEFT_TASK_, weft_name_declared_(task % WEFT_NAMES_), &task, 1) : 0;
}

static inline uint32_t weft_task_after_(WeftTask task, WeftTask first) {
    const uint64_t both[2] = {task, first};
    return task && first ? weft_put_(WEFT_AFTER_, 0, both, 2) : 0;
}

static inline int weft_record_stream(const char *path) {
    if (!weft_prepare_()) return errno = ENOMEM, -1;
    if (weft_all_.folder[0]) return 0;
    weft_lock_();
    if (WEFT_GET_(weft_all_.session)) return weft_unlock_(EBUSY);
    weft_old_file_remove_(path);
    int failure = weft_file_open_(path);
    if (!failure) weft_session_begin_();
    return weft_unlock_(failure);
}

static inline int weft_record_ring(size_t bytes_per_thread) {
    enum { LEAST_BYTES = 2048, MOST_BYTES = 1 << 30 };
    size_t size = bytes_per_thread / WEFT_RING_CHUNKS_ / 8 * 8;
    if (!weft_prepare_()) return errno = ENOMEM, -1;
    if (weft_all_.folder[0]) return 0;
    weft_lock_();
    if (WEFT_GET_(weft_all_.session)) return weft_unlock_(EBUSY);
    if (size > MOST_BYTES) return weft_unlock_(EINVAL);
    weft_all_.ring_chunk_bytes = size < LEAST_BYTES ? (uint32_t)LEAST_BYTES : (uint32_t)size;
    weft_session_begin_();
    return weft_unlock_(0);
}

/* Other threads may be in the middle of a record, so each lets go of its own chunk later. */
static inline void weft_record_stop(void) {
    if (!weft_prepare_() || weft_all_.folder[0]) return;
    weft_lock_();
    WEFT_SWAP_(weft_all_.session, 0u);
    while (WEFT_GET_IN_ORDER_(weft_all_.users)) weft_yield_();
    weft_chunk_drop_(&weft_own_);
    weft_file_close_();
    if (WEFT_GET_(weft_all_.has_helper)) weft_work_post_();
    weft_unlock_(0);
}

static inline size_t weft_chunk_seal_(WeftChunk_ *chunk) {
    chunk->mark = WEFT_CHUNK_MARK_;
    chunk->session = 0;
    return chunk->size_bytes = (uint32_t)(sizeof *chunk + chunk->used * sizeof(uint64_t));
}

/* Copies from the newest chunk back, and stops at one that its thread has reused meanwhile. Returns how many bytes. */
static inline size_t weft_ring_copy_(WeftBuffer_ *buffer, char *copies) {
    uint64_t turns = WEFT_GET_(buffer->ring_turns), later_ns = UINT64_MAX;
    size_t size = 0;
    for (uint64_t back = 1; back <= turns && back <= WEFT_RING_CHUNKS_; back++) {
        WeftChunk_ *chunk = weft_ring_chunk_(buffer, turns - back), *copy = (WeftChunk_ *)(void *)(copies + size);
        copy->start_ns = WEFT_GET_(chunk->start_ns);
        copy->used = WEFT_GET_(chunk->used);
        copy->tid = WEFT_GET_(chunk->tid);
        copy->sequence = WEFT_GET_(chunk->sequence);
        for (int i = 0; i < 4; i++) copy->name[i] = WEFT_GET_(chunk->name[i]);
        for (uint64_t i = 0; i < copy->used; i++) ((uint64_t *)(copy + 1))[i] = WEFT_GET_(((uint64_t *)(chunk + 1))[i]);
        if (WEFT_GET_(chunk->start_ns) != copy->start_ns || copy->start_ns > later_ns) break;
        later_ns = copy->start_ns;
        size += weft_chunk_seal_(copy);
    }
    return size;
}

/* A ring may have lost the record that declared a name. */
static inline void weft_names_write_(FILE *file, WeftChunk_ *room) {
    uint64_t *words = (uint64_t *)(room + 1);
    memset(room, 0, sizeof *room);
    for (uint32_t id = 1; id < WEFT_NAMES_; id++) {
        const char *text = WEFT_GET_(weft_all_.names[id].text);
        if (!text) continue;
        words[0] = id << 4 | WEFT_NAME_;
        room->used = 1 + weft_text_pack_(words + 1, text);
        fwrite(room, 1, weft_chunk_seal_(room), file);
    }
}

static inline int weft_record_dump(const char *path) {
    if (!weft_prepare_()) return errno = ENOMEM, -1;
    if (weft_all_.folder[0]) return 0;
    weft_lock_();
    uint32_t session = WEFT_GET_(weft_all_.session);
    if (!session || weft_all_.header) return weft_unlock_(EINVAL);
    char *copies = (char *)malloc((size_t)WEFT_RING_CHUNKS_ * weft_all_.ring_chunk_bytes);
    weft_old_file_remove_(path);
    FILE *file = copies ? weft_dump_create_(path) : NULL;
    int failure = file ? 0 : errno;
    if (file) {
        WeftHeader_ header;
        weft_header_fill_((WeftHeader_ *)memset(&header, 0, sizeof header), sizeof header);
        header.is_dump = 1;
        fwrite(&header, sizeof header, 1, file);
        for (WeftBuffer_ *buffer = WEFT_GET_(weft_all_.buffers); buffer; buffer = buffer->next)
            if (WEFT_GET_(buffer->session) == session) fwrite(copies, 1, weft_ring_copy_(buffer, copies), file);
        weft_names_write_(file, (WeftChunk_ *)(void *)copies);
        if (ferror(file)) failure = errno;
        if (fclose(file) != 0) failure = errno;
    }
    free(copies);
    return weft_unlock_(failure);
}

#if defined(__cplusplus) && defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

#else /* WEFT_RECORD_DISABLED */

#define WEFT_ZONE(name) ((void)sizeof(name))
#define WEFT_ZONE_BEGIN(name) ((void)sizeof(name))
#define WEFT_ZONE_END() ((void)0)
#define WEFT_FRAME() ((void)0)
#define WEFT_FRAME_BEGIN() ((void)0)
#define WEFT_FRAME_END() ((void)0)
#define WEFT_MARKER(text) ((void)sizeof(text))
#define WEFT_COUNTER(name, value) ((void)sizeof(name), (void)sizeof((double)(value)))
#define WEFT_THREAD_NAME(text) ((void)sizeof(text))
#define WEFT_TASK_NEW(name) ((WeftTask)0 * sizeof(name))
#define WEFT_TASK_AFTER(task, first) ((void)sizeof(task), (void)sizeof(first))
#define WEFT_TASK(task) ((void)sizeof(task))
#define WEFT_TASK_BEGIN(task) ((void)sizeof(task))

#ifdef __GNUC__
#define WEFT_EMPTY_ static inline __attribute__((always_inline))
#else
#define WEFT_EMPTY_ static inline
#endif
WEFT_EMPTY_ int weft_record_stream(const char *path) { return (void)path, 0; }
WEFT_EMPTY_ int weft_record_ring(size_t bytes_per_thread) { return (void)bytes_per_thread, 0; }
WEFT_EMPTY_ int weft_record_dump(const char *path) { return (void)path, 0; }
WEFT_EMPTY_ void weft_record_stop(void) {}

#endif
#endif
