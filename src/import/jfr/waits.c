/* Waits for monitors, locks, other threads, timers, files and sockets. Each event comes as its wait ends. */
#include <inttypes.h>

#include "base/pattern.h"
#include "import/jfr/reader.h"

/* `call` is a literal. Returns the row of `wait_sample`. */
static uint32_t wait_add_told(JfrReader *reader, const JfrEvent *event, Cause kind, const char *call, Str object) {
    WaitSampleTable *rows = &reader->trace->wait_sample;
    uint32_t row = wait_sample_add(rows);
    Str *name = map_at(&reader->calls, 0, (uintptr_t)call);
    if (*name == NONE) *name = trace_intern(reader->trace, call);
    rows->ts[row] = event->ts;
    rows->dur[row] = event->dur;
    rows->utid[row] = event->utid;
    rows->kind[row] = (uint8_t)kind;
    rows->call[row] = *name;
    rows->object[row] = object;
    rows->stack_id[row] = event->stack;
    return row;
}

/* The JVM tells who had a monitor last, before this thread got it. */
static void lock_wait_take(JfrReader *reader, const JfrEvent *event) {
    ContentionTable *rows = &reader->trace->contention;
    uint32_t row = contention_add(rows), owner = jfr_slot_thread(reader, event, SLOT_THREAD);
    int64_t address = slot_int(event, SLOT_ADDRESS);
    rows->ts[row] = event->ts;
    rows->dur[row] = event->dur;
    rows->utid[row] = event->utid;
    rows->lock[row] = address ? address : NULL_INT;
    rows->lock_type[row] = jfr_slot_text(reader, event, SLOT_CLASS);
    rows->owner_utid[row] = owner == event->utid ? NONE : owner;
    rows->stack_id[row] = event->stack;
}

/* A lock of java.util.concurrent parks its thread on an inner class of its own. */
static void park_take(JfrReader *reader, const JfrEvent *event) {
    static const char *const locks[] = {"java.util.concurrent.locks.Reentrant*",
                                        "java.util.concurrent.locks.StampedLock", "java.util.concurrent.Semaphore$*",
                                        NULL};
    Str blocker = jfr_slot_text(reader, event, SLOT_CLASS);
    uint32_t *is_lock = map_at(&reader->calls, 1, blocker);
    if (*is_lock == NONE) *is_lock = name_list_has(locks, trace_text(reader->trace, blocker));
    if (*is_lock)
        lock_wait_take(reader, event);
    else
        wait_add_told(reader, event, !blocker && slot_int(event, SLOT_AMOUNT) > 0 ? CAUSE_SLEEP : CAUSE_WAIT, PARK_CALL,
                      STR_NULL);
}

static void monitor_wait_take(JfrReader *reader, const JfrEvent *event) {
    uint32_t row = wait_add_told(reader, event, CAUSE_WAIT, "Object.wait", STR_NULL),
             notifier = jfr_slot_thread(reader, event, SLOT_THREAD);
    if (notifier != event->utid) reader->trace->wait_sample.blocker_utid[row] = notifier;
}

static void sleep_take(JfrReader *reader, const JfrEvent *event) {
    wait_add_told(reader, event, CAUSE_SLEEP, "Thread.sleep", STR_NULL);
}

static void stall_take(JfrReader *reader, const JfrEvent *event) {
    wait_add_told(reader, event, CAUSE_ALLOC, "an allocation stall", STR_NULL);
}

static void system_gc_take(JfrReader *reader, const JfrEvent *event) {
    wait_add_told(reader, event, CAUSE_ALLOC, "System.gc", STR_NULL);
}

static void socket_take(JfrReader *reader, const JfrEvent *event, const char *call) {
    Str host = jfr_slot_text(reader, event, SLOT_TEXT);
    if (!*trace_text(reader->trace, host)) host = jfr_slot_text(reader, event, SLOT_OTHER_TEXT);
    int64_t port = slot_int(event, SLOT_AMOUNT);
    Str *peer = map_at(&reader->calls, 2, pair_key(host, (uint32_t)port));
    if (*peer == NONE)
        *peer =
            !host || port <= 0
                ? host
                : trace_intern(reader->trace, text_format(reader->chunk->arena, "%.*s:%" PRId64, LIMIT_JFR_NAME_BYTES,
                                                          trace_text(reader->trace, host), port));
    wait_add_told(reader, event, CAUSE_WAIT, call, *peer);
}

static void socket_read_take(JfrReader *reader, const JfrEvent *event) { socket_take(reader, event, SOCKET_READ_CALL); }
static void socket_write_take(JfrReader *reader, const JfrEvent *event) {
    socket_take(reader, event, SOCKET_WRITE_CALL);
}

/* A stream with no path is a pipe or a terminal. */
static void file_take(JfrReader *reader, const JfrEvent *event, const char *kind, const char *call) {
    Str path = jfr_slot_text(reader, event, SLOT_TEXT);
    if (reader->pass->parts & PART(CONTENTION)) wait_add_told(reader, event, path ? CAUSE_IO : CAUSE_WAIT, call, path);
    if (!path || !(reader->pass->parts & PART(IO))) return;
    IoTable *rows = &reader->trace->io;
    uint32_t row = io_add(rows);
    rows->ts[row] = event->ts;
    rows->dur[row] = event->dur;
    rows->utid[row] = event->utid;
    rows->kind[row] = trace_intern(reader->trace, kind);
    rows->bytes[row] = slot_bytes(event, SLOT_SIZE);
    rows->path[row] = path;
    rows->stack_id[row] = event->stack;
}

static void file_read_take(JfrReader *reader, const JfrEvent *event) { file_take(reader, event, "file_read", "read"); }
static void file_write_take(JfrReader *reader, const JfrEvent *event) {
    file_take(reader, event, "file_write", "write");
}
static void file_force_take(JfrReader *reader, const JfrEvent *event) {
    file_take(reader, event, "file_flush", "fsync");
}

#define PEER_FIELDS \
    { [SLOT_AMOUNT] = "port", [SLOT_TEXT] = "host", [SLOT_OTHER_TEXT] = "address" }
#define FILE_PARTS (PART(CONTENTION) | PART(IO))

const JfrHandler jfr_wait_handlers[] = {
    {"jdk.JavaMonitorEnter",
     PART(CONTENTION),
     lock_wait_take,
     {[SLOT_CLASS] = "monitorClass", [SLOT_THREAD] = "previousOwner", [SLOT_ADDRESS] = "address"},
     true},
    {"jdk.ThreadPark",
     PART(CONTENTION),
     park_take,
     {[SLOT_CLASS] = "parkedClass", [SLOT_AMOUNT] = "timeout", [SLOT_ADDRESS] = "address"},
     true},
    {"jdk.JavaMonitorWait", PART(CONTENTION), monitor_wait_take, {[SLOT_THREAD] = "notifier"}, true},
    {"jdk.ThreadSleep", PART(CONTENTION), sleep_take, .needs_thread = true},
    {"jdk.ZAllocationStall", PART(CONTENTION), stall_take, .needs_thread = true},
    {"jdk.SystemGC", PART(CONTENTION), system_gc_take, .needs_thread = true},
    {"jdk.SocketRead", PART(CONTENTION), socket_read_take, PEER_FIELDS, true},
    {"jdk.SocketWrite", PART(CONTENTION), socket_write_take, PEER_FIELDS, true},
    {"jdk.FileRead", FILE_PARTS, file_read_take, {[SLOT_SIZE] = "bytesRead", [SLOT_TEXT] = "path"}, true},
    {"jdk.FileWrite", FILE_PARTS, file_write_take, {[SLOT_SIZE] = "bytesWritten", [SLOT_TEXT] = "path"}, true},
    {"jdk.FileForce", FILE_PARTS, file_force_take, {[SLOT_TEXT] = "path"}, true},
    {0}};
