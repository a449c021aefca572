/* Descriptors, and what /proc tells of a process. */
#pragma once

#include "record/session.h"

/* A place for a file descriptor, -1 at first, that is closed with the arena. */
int *descriptor_new(Arena *arena);
void descriptor_close(int *descriptor);

/* A file under /proc/PID; empty if it cannot be read. */
Bytes process_file(Arena *arena, int32_t pid, const char *name);

/* Where a link under /proc/PID leads; "" if it cannot be read. */
const char *process_link(Arena *arena, int32_t pid, const char *name);

/* Copies from a process's memory, as far as that is there. Returns how many bytes. */
size_t process_memory_read(int32_t pid, uint64_t address, void *to, size_t size);

/* A field of /proc/PID/stat from the third on, by its number in proc(5). Empty if the process is gone. */
Bytes process_stat(Arena *arena, int32_t pid, unsigned field);

/* Its threads' ids, the main one first unless it has ended. Never empty. */
IntVec process_threads(Arena *arena, int32_t pid);

/* The id to read a process's maps, environment and root under: /proc has none for a main thread that has ended. */
int32_t process_live_thread(Arena *arena, int32_t pid);

/* The value of a setting under /proc/sys, or "". */
const char *kernel_setting(Arena *arena, const char *name);
