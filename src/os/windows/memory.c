#include "os/memory.h"

#include <string.h>

#include "os/windows/win32.h"

/* after windows.h */
#include <psapi.h>

size_t os_page_bytes(void) { return 4096; }

static size_t lesser(size_t a, size_t b) { return a < b ? a : b; }

size_t os_memory_limit_bytes(void) {
    MEMORYSTATUSEX machine = {sizeof machine};
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION job = {0};
    size_t least = GlobalMemoryStatusEx(&machine) ? machine.ullTotalPhys : SIZE_MAX;
    QueryInformationJobObject(NULL, JobObjectExtendedLimitInformation, &job, sizeof job, NULL);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
        least = lesser(least, job.ProcessMemoryLimit);
    if (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) least = lesser(least, job.JobMemoryLimit);
    return least;
}

size_t os_resident_bytes(void) {
    PROCESS_MEMORY_COUNTERS counters;
    return K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters) ? counters.WorkingSetSize : 0;
}

static void *or_fail(void *at) { return at ? at : (win32_fail(), NULL); }

void *os_map_memory(size_t size_bytes) {
    return or_fail(VirtualAlloc(NULL, size_bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE));
}

/* Pages cannot be moved. So a block that grows is copied to addresses with room after them, which cost nothing. */
void *os_grow_memory(void *at, size_t old_bytes, size_t new_bytes) {
    enum { ROOM_FACTOR = 32 };
    MEMORY_BASIC_INFORMATION last;
    if (VirtualQuery((char *)at + new_bytes - 1, &last, sizeof last) && last.State != MEM_FREE &&
        last.AllocationBase == at)
        return or_fail(VirtualAlloc(at, new_bytes, MEM_COMMIT, PAGE_READWRITE));
    void *grown = VirtualAlloc(NULL, new_bytes * ROOM_FACTOR, MEM_RESERVE, PAGE_READWRITE);
    if (!grown) return or_fail(NULL);
    if (!VirtualAlloc(grown, new_bytes, MEM_COMMIT, PAGE_READWRITE)) return win32_fail(), os_unmap(grown, 0), NULL;
    memcpy(grown, at, old_bytes);
    os_unmap(at, old_bytes);
    return grown;
}

void *os_map_file(FileHandle file, size_t size_bytes, bool is_writable) {
    HANDLE section = CreateFileMappingW(win32_handle(file), NULL, is_writable ? PAGE_READWRITE : PAGE_READONLY,
                                        (DWORD)(size_bytes >> 32), (DWORD)size_bytes, NULL);
    if (!section) return or_fail(NULL);
    void *at = or_fail(MapViewOfFile(section, is_writable ? FILE_MAP_WRITE : FILE_MAP_READ, 0, 0, size_bytes));
    CloseHandle(section);
    return at;
}

void os_unmap(void *at, size_t size_bytes) {
    MEMORY_BASIC_INFORMATION about;
    (void)size_bytes;
    if (VirtualQuery(at, &about, sizeof about) && about.Type == MEM_MAPPED)
        UnmapViewOfFile(at);
    else
        VirtualFree(at, 0, MEM_RELEASE);
}

/* To unlock pages that are not locked is the documented way to take them out of the working set. */
void os_drop_pages(const void *at, size_t size_bytes) { VirtualUnlock((void *)at, size_bytes); }
