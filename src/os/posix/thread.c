#include "os/thread.h"

#include <assert.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>

#ifdef __APPLE__
#include <xlocale.h>
#define UTF8_LOCALE "UTF-8"
#else
#define UTF8_LOCALE "C.UTF-8"
#endif

static_assert(sizeof(Mutex) >= sizeof(pthread_mutex_t) && sizeof(ConditionVariable) >= sizeof(pthread_cond_t) &&
                  sizeof(ReadWriteLock) >= sizeof(pthread_rwlock_t) && sizeof(Thread) >= sizeof(pthread_t),
              "each must have room for the system's own");

bool os_thread_start(Thread *thread, void *(*run)(void *argument), void *argument) {
    return pthread_create((pthread_t *)thread->room, NULL, run, argument) == 0;
}

bool os_thread_start_background(Thread *thread, void *(*run)(void *argument), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = os_thread_start(thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

void os_thread_join(Thread *thread) {
    pthread_t own;
    memcpy(&own, thread->room, sizeof(pthread_t));
    pthread_join(own, NULL);
}

void os_mutex_init(Mutex *mutex) { pthread_mutex_init((pthread_mutex_t *)mutex, NULL); }

void os_mutex_lock(Mutex *mutex) { pthread_mutex_lock((pthread_mutex_t *)mutex); }

void os_mutex_unlock(Mutex *mutex) { pthread_mutex_unlock((pthread_mutex_t *)mutex); }

void os_condition_init(ConditionVariable *condition) { pthread_cond_init((pthread_cond_t *)condition, NULL); }

void os_condition_wait(ConditionVariable *condition, Mutex *mutex) {
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex);
}

void os_condition_wake_all(ConditionVariable *condition) { pthread_cond_broadcast((pthread_cond_t *)condition); }

void os_rwlock_init(ReadWriteLock *lock) { pthread_rwlock_init((pthread_rwlock_t *)lock, NULL); }

void os_rwlock_lock(ReadWriteLock *lock, bool for_writing) {
    (for_writing ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)((pthread_rwlock_t *)lock);
}

void os_rwlock_unlock(ReadWriteLock *lock, bool for_writing) {
    (void)for_writing;
    pthread_rwlock_unlock((pthread_rwlock_t *)lock);
}

Locale *os_locale_new(void) { return (Locale *)newlocale(LC_CTYPE_MASK, UTF8_LOCALE, NULL); }

void os_locale_free(Locale *locale) { freelocale((locale_t)locale); }

Locale *os_locale_use(Locale *locale) { return (Locale *)uselocale((locale_t)locale); }

void os_locale_set_utf8(void) { setlocale(LC_CTYPE, UTF8_LOCALE); }
