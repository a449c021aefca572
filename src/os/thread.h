/* Threads, their locks, and the locale that each works in. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Room for the system's own. Each needs its init function, must not move after that, and needs no clean-up. */
typedef struct {
    uint64_t room[8];
} Mutex;
typedef struct {
    uint64_t room[8];
} ConditionVariable;
typedef struct {
    uint64_t room[25];
} ReadWriteLock;
typedef struct {
    uint64_t room[3];
} Thread;

/* Returns how many cores this process may run on, which is at least 1. */
unsigned os_core_count(void);

/* Returns a number that no other live thread of this machine is likely to have. */
int64_t os_thread_id(void);

/* Returns false if no thread can be started. A background thread takes no signals. */
bool os_thread_start(Thread *thread, void *(*run)(void *argument), void *argument);
bool os_thread_start_background(Thread *thread, void *(*run)(void *argument), void *argument);
void os_thread_join(Thread *thread);

void os_mutex_init(Mutex *mutex);
void os_mutex_lock(Mutex *mutex);
void os_mutex_unlock(Mutex *mutex);

void os_condition_init(ConditionVariable *condition);
void os_condition_wait(ConditionVariable *condition, Mutex *mutex);
void os_condition_wake_all(ConditionVariable *condition);

void os_rwlock_init(ReadWriteLock *lock);
void os_rwlock_lock(ReadWriteLock *lock, bool for_writing);
void os_rwlock_unlock(ReadWriteLock *lock, bool for_writing);

typedef struct Locale Locale;

/* Returns the C locale with UTF-8 for its characters, or NULL if there is no memory. */
Locale *os_locale_new(void);
void os_locale_free(Locale *locale);

/* Makes it this thread's locale, unless it is NULL. Returns the one that the thread had. */
Locale *os_locale_use(Locale *locale);

/* Gives the whole process such a locale. */
void os_locale_set_utf8(void);
