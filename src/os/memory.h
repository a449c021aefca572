/* Pages of memory, and files that are mapped into it. A call that fails returns NULL or false, and sets errno. */
#pragma once

#include "os/file.h"

size_t os_page_bytes(void);

/* Returns the least of the machine's memory, and the limits of the process and of its control groups or its job. */
size_t os_memory_limit_bytes(void);

/* Returns the resident size of this process, or 0 if that is not known. */
size_t os_resident_bytes(void);

/* Returns zeroed pages. */
void *os_map_memory(size_t size_bytes);

/* As os_map_memory(), but the pages keep their content through os_drop_pages(). It is only for os_move_mapping(). */
void *os_map_shared_memory(size_t size_bytes);

/* Returns addresses that read as zeros and cost nothing, for os_move_mapping() to fill. Fails with ENOSYS
 * where mappings cannot be moved. */
void *os_reserve_addresses(size_t size_bytes);

/* Maps the start of a file. The mapping outlives the handle. What is written to it goes to the file. */
void *os_map_file(FileHandle file, size_t size_bytes, bool is_writable);

/* These two grow a mapping, with as little copying as the system allows. It may move. On failure it stays as it was. */
void *os_grow_memory(void *at, size_t old_bytes, size_t new_bytes);
void *os_grow_file_mapping(FileHandle file, void *at, size_t old_bytes, size_t new_bytes);

/* Moves a mapping into reserved addresses, with which it is unmapped from then on. */
bool os_move_mapping(const void *at, size_t size_bytes, void *to);

void os_unmap(void *at, size_t size_bytes);

/* The rest are hints, which a system may ignore. None changes the content. */
void os_prefer_huge_pages(void *at, size_t size_bytes);

/* Has the pages made or mapped now, all at once. `at` may lie anywhere in a page. */
void os_prefault(const void *at, size_t size_bytes, bool for_writing);

/* Takes the pages of a mapped file out of the resident set. */
void os_drop_pages(const void *at, size_t size_bytes);
