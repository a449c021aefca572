#include "os/thread.h"

#include <assert.h>
#include <locale.h>
#include <process.h>
#include <stdlib.h>
#include <string.h>

#include "os/windows/win32.h"

typedef struct {
    HANDLE handle;
    void *(*run)(void *argument);
    void *argument;
} OwnThread;

static_assert(sizeof(Thread) >= sizeof(OwnThread), "it must have room for the system's own");

unsigned os_core_count(void) {
    DWORD_PTR allowed = 0, all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    unsigned count =
        allowed != all ? (unsigned)__builtin_popcountll(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
    return count > 1 ? count : 1;
}

int64_t os_thread_id(void) { return GetCurrentThreadId(); }

static unsigned __stdcall thread_run(void *thread) {
    const OwnThread *own = thread;
    own->run(own->argument);
    return 0;
}

/* Its stack is as large as on Linux, whatever the program that has loaded the library chose for its locales. */
bool os_thread_start(Thread *thread, void *(*run)(void *argument), void *argument) {
    enum { STACK_BYTES = 8 << 20 };
    OwnThread *own = (OwnThread *)thread;
    *own = (OwnThread){NULL, run, argument};
    own->handle = win32_handle(
        (FileHandle)_beginthreadex(NULL, STACK_BYTES, thread_run, own, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL));
    return own->handle;
}

bool os_thread_start_background(Thread *thread, void *(*run)(void *argument), void *argument) {
    return os_thread_start(thread, run, argument);
}

void os_thread_join(Thread *thread) {
    WaitForSingleObject(((OwnThread *)thread)->handle, INFINITE);
    CloseHandle(((OwnThread *)thread)->handle);
}

void os_mutex_init(Mutex *mutex) { InitializeSRWLock((SRWLOCK *)mutex); }

void os_mutex_lock(Mutex *mutex) { AcquireSRWLockExclusive((SRWLOCK *)mutex); }

void os_mutex_unlock(Mutex *mutex) { ReleaseSRWLockExclusive((SRWLOCK *)mutex); }

void os_condition_init(ConditionVariable *condition) { InitializeConditionVariable((CONDITION_VARIABLE *)condition); }

void os_condition_wait(ConditionVariable *condition, Mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void os_condition_wake_all(ConditionVariable *condition) { WakeAllConditionVariable((CONDITION_VARIABLE *)condition); }

void os_rwlock_init(ReadWriteLock *lock) { InitializeSRWLock((SRWLOCK *)lock); }

void os_rwlock_lock(ReadWriteLock *lock, bool for_writing) {
    (for_writing ? AcquireSRWLockExclusive : AcquireSRWLockShared)((SRWLOCK *)lock);
}

void os_rwlock_unlock(ReadWriteLock *lock, bool for_writing) {
    (for_writing ? ReleaseSRWLockExclusive : ReleaseSRWLockShared)((SRWLOCK *)lock);
}

/* A thread's locale is set by name here. A new one stands for "C" with UTF-8, and only a thread's `before` is filled
 * in. */
struct Locale {
    int sharing;
    char name[1024];
};

static _Thread_local struct {
    Locale *current; /* NULL while it has the program's */
    Locale before;
} locales;

Locale *os_locale_new(void) { return calloc(1, sizeof(Locale)); }

void os_locale_free(Locale *locale) { free(locale); }

Locale *os_locale_use(Locale *locale) {
    Locale *had = locales.current;
    if (!locale || locale == had) return had;
    if (locale == &locales.before) {
        setlocale(LC_ALL, locales.before.name);
        _configthreadlocale(locales.before.sharing);
        locales.current = NULL;
        return had;
    }
    locales.current = locale;
    if (had) return had;
    locales.before.sharing = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
    snprintf(locales.before.name, sizeof locales.before.name, "%s", setlocale(LC_ALL, NULL));
    setlocale(LC_ALL, "C");
    os_locale_set_utf8();
    return &locales.before;
}

void os_locale_set_utf8(void) { setlocale(LC_CTYPE, ".utf8"); }
