#include "record/linux/perf_file.h"

#include <errno.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "decode/files/perf_file.h"
#include "os/clock.h"
#include "record/archive.h"

enum { ATTRIBUTE_BYTES = PERF_ATTR_SIZE_VER5 };

static void add_string(Text *text, const char *string) {
    size_t size = strlen(string), padding = 8 - size % 8;
    text_add_le(text, size + padding, 4);
    text_add(text, string);
    text_add_le(text, 0, padding);
}

static void add_ended(Text *text, const char *string) {
    text_add_bytes(text, (Bytes){(const uint8_t *)string, strlen(string) + 1});
}

static void add_sized(Text *text, Bytes bytes) {
    text_add_le(text, bytes.size, 8);
    text_add_bytes(text, bytes);
}

/* As the samples are once they have been unwound. */
static void add_attributes(Text *text, const PerfEvent *event) {
    PerfAttributes attributes = event->attributes;
    attributes.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
    attributes.sample_regs_user = attributes.read_format = attributes.sample_stack_user = 0;
    if (event->role == EVENT_SOME_FAULTS) attributes.sample_type |= PERF_SAMPLE_PERIOD;
    if (attributes.sample_type & PERF_SAMPLE_CALLCHAIN)
        attributes.sample_max_stack = UINT16_MAX; /* a chain that is cut says so itself */
    text_add_bytes(text, (Bytes){(const uint8_t *)&attributes, ATTRIBUTE_BYTES});
}

static void add_ids(Text *text, const PerfEvent *event) {
    text_add_bytes(text, (Bytes){(const uint8_t *)event->ids.at, event->ids.count * sizeof(uint64_t)});
}

static void file_write(PerfFile *file, const void *bytes, size_t size) {
    if (!file->failure && fwrite(bytes, 1, size, *file->file) != size) file->failure = errno;
}

static void header_write(PerfFile *file, uint64_t features) {
    const uint64_t entry_bytes = ATTRIBUTE_BYTES + SECTION_BYTES;
    const uint64_t header[FILE_HEADER_BYTES / 8] = {load_u64((const uint8_t *)"PERFILE2"),
                                                    FILE_HEADER_BYTES,
                                                    entry_bytes,
                                                    file->attributes_at,
                                                    file->events->listed_count * entry_bytes,
                                                    file->data_at,
                                                    file->data_bytes,
                                                    0,
                                                    0,
                                                    features};
    if (!file->failure && fseek(*file->file, 0, SEEK_SET) != 0) file->failure = errno;
    file_write(file, header, sizeof header);
}

static void close_file(void *file) { fclose(file); }

PerfFile perf_file_open(const Session *session, const PerfEvents *events) {
    PerfFile file = {session, events, arena_defer(session->arena, close_file)};
    if (!(*file.file = fopen(session_path(session, PERF_MEMBER), "we"))) file.failure = errno;
    Text ids = {.arena = session->arena}, entries = {.arena = session->arena};
    for (const PerfEvent *event = events->all.at; event < events->all.at + events->listed_count; event++) {
        add_attributes(&entries, event);
        text_add_le(&entries, FILE_HEADER_BYTES + ids.size, 8);
        text_add_le(&entries, event->ids.count * sizeof(uint64_t), 8);
        add_ids(&ids, event);
    }
    file.attributes_at = FILE_HEADER_BYTES + ids.size;
    file.data_at = file.attributes_at + entries.size;
    header_write(&file, 0);
    file_write(&file, ids.at, ids.size);
    file_write(&file, entries.at, entries.size);
    return file;
}

void perf_file_add(PerfFile *file, const void *record) {
    size_t size = ((const struct perf_event_header *)record)->size;
    file_write(file, record, size);
    file->data_bytes += size;
}

void perf_file_end_round(PerfFile *file) {
    enum { FINISHED_ROUND = 68 };
    perf_file_add(file, &(struct perf_event_header){FINISHED_ROUND, 0, sizeof(struct perf_event_header)});
    if (!file->failure && fflush(*file->file) != 0) file->failure = errno;
}

static void add_tracing_data(Text *text, const PerfEvents *events) {
    static const char *const headers[] = {"header_page", "header_event"};
    add_ended(text, "\x17\x08\x44tracing0.6");
    text_add_le(text, false, 1); /* big-endian */
    text_add_le(text, sizeof(long), 1);
    text_add_le(text, (uint64_t)sysconf(_SC_PAGESIZE), 4);
    for (size_t i = 0; i < COUNT_OF(headers); i++) {
        add_ended(text, headers[i]);
        add_sized(text, file_read(text->arena, text_format(text->arena, "%s/%s", events->tracefs, headers[i])));
    }
    size_t count = 0;
    for (size_t i = 0; i < events->all.count; i++) count += events->all.at[i].format.size > 0;
    text_add_le(text, 0, 4); /* of ftrace's own */
    text_add_le(text, 1, 4); /* systems */
    add_ended(text, "sched");
    text_add_le(text, count, 4);
    for (size_t i = 0; i < events->all.count; i++)
        if (events->all.at[i].format.size > 0) add_sized(text, events->all.at[i].format);
    text_add_le(text, 0, 8); /* no kernel symbols, no printk formats */
    text_add_le(text, 0, 8); /* no saved names */
}

static void add_event_names(Text *text, const PerfEvents *events) {
    text_add_le(text, events->listed_count, 4);
    text_add_le(text, ATTRIBUTE_BYTES, 4);
    for (const PerfEvent *event = events->all.at; event < events->all.at + events->listed_count; event++) {
        add_attributes(text, event);
        text_add_le(text, event->ids.count, 4);
        add_string(text, event->name);
        add_ids(text, event);
    }
}

static void add_command(Text *text, const char *const *command) {
    size_t count = 0;
    while (command[count]) count++;
    text_add_le(text, count, 4);
    for (size_t i = 0; i < count; i++) add_string(text, command[i]);
}

static void add_clock(Text *text) {
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    text_add_le(text, 1, 4); /* its version */
    text_add_le(text, CLOCK_MONOTONIC, 4);
    text_add_le(text, (uint64_t)wall.tv_sec * NS_PER_SECOND + (uint64_t)wall.tv_nsec, 8);
    text_add_le(text, (uint64_t)os_now_ns(), 8);
}

void perf_file_close(PerfFile *file) {
    enum { FEATURES = FEATURE_CLOCK + 1 };
    Arena *arena = file->session->arena;
    Text features[FEATURES], table = {.arena = arena};
    struct utsname machine = {0};
    uname(&machine);
    for (size_t i = 0; i < FEATURES; i++) features[i] = (Text){.arena = arena};
    if (file->events->tracefs) add_tracing_data(&features[FEATURE_TRACING_DATA], file->events);
    add_string(&features[FEATURE_HOST], machine.nodename);
    add_string(&features[FEATURE_RELEASE], machine.release);
    add_string(&features[FEATURE_ARCH], machine.machine);
    text_add_le(&features[FEATURE_CPUS], (uint64_t)sysconf(_SC_NPROCESSORS_CONF), 4);
    text_add_le(&features[FEATURE_CPUS], (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), 4);
    if (file->session->request->command) add_command(&features[FEATURE_COMMAND], file->session->request->command);
    add_event_names(&features[FEATURE_EVENT_NAMES], file->events);
    add_clock(&features[FEATURE_CLOCK]);
    uint64_t bits = 0;
    for (size_t i = 0; i < FEATURES; i++) bits |= (uint64_t)(features[i].size > 0) << i;
    uint64_t offset = file->data_at + file->data_bytes + SECTION_BYTES * (uint64_t)__builtin_popcountll(bits);
    for (size_t i = 0; i < FEATURES; offset += features[i++].size)
        if (features[i].size > 0) text_add_le(&table, offset, 8), text_add_le(&table, features[i].size, 8);
    file_write(file, table.at, table.size);
    for (size_t i = 0; i < FEATURES; i++)
        if (features[i].size > 0) file_write(file, features[i].at, features[i].size);
    header_write(file, bits);
    if (!file->failure && fflush(*file->file) != 0) file->failure = errno;
}
