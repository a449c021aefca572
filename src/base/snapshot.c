#include "base/snapshot.h"

#include "os/lease.h"
#include "os/memory.h"
#include "os/thread.h"

struct Snapshot {
    Mutex lock; /* on `at` */
    void *at;
    size_t size_bytes;
    Lease *lease;
};

static void *copy_in_file(const Snapshot *snapshot) {
    FileHandle file = os_file_open_temporary();
    if (file == NO_FILE) return NULL;
    void *copy =
        os_file_write(file, snapshot->at, snapshot->size_bytes) ? os_map_file(file, snapshot->size_bytes, false) : NULL;
    os_file_close(file);
    return copy;
}

/* Plain memory would lose its content where readers drop their pages. */
static void *copy_in_memory(const Snapshot *snapshot) {
    void *copy = os_map_shared_memory(snapshot->size_bytes);
    return copy ? memcpy(copy, snapshot->at, snapshot->size_bytes) : NULL;
}

static void snapshot_copy(void *untyped) {
    Snapshot *snapshot = untyped;
    os_mutex_lock(&snapshot->lock);
    void *copy = copy_in_file(snapshot);
    if (!copy) copy = copy_in_memory(snapshot);
    if (copy && !os_move_mapping(copy, snapshot->size_bytes, snapshot->at)) os_unmap(copy, snapshot->size_bytes);
    os_mutex_unlock(&snapshot->lock);
}

static void snapshot_end(void *untyped) {
    Snapshot *snapshot = untyped;
    if (snapshot->lease) os_lease_end(snapshot->lease);
    snapshot->lease = NULL;
}

Snapshot *snapshot_take(Arena *arena, FileHandle file, const void *at, size_t size_bytes) {
    Snapshot *snapshot = ARENA_NEW(arena, Snapshot);
    *snapshot = (Snapshot){.at = (void *)at, size_bytes};
    os_mutex_init(&snapshot->lock);
    *arena_defer(arena, snapshot_end) = snapshot;
    snapshot->lease = os_lease_take(file, snapshot_copy, snapshot);
    if ((uint64_t)os_file_info(file).size_bytes != size_bytes) snapshot_end(snapshot);
    return snapshot->lease ? snapshot : NULL;
}

bool snapshot_move(Snapshot *snapshot, Arena *arena, void *to) {
    *arena_defer(arena, snapshot_end) = snapshot;
    os_mutex_lock(&snapshot->lock);
    bool has_moved = os_move_mapping(snapshot->at, snapshot->size_bytes, to);
    if (has_moved) snapshot->at = to;
    os_mutex_unlock(&snapshot->lock);
    return has_moved;
}
