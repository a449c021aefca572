/* The start of a file: which format it is in, its clock and its machine. */
#include <stdlib.h>

#include "import/nettrace/file.h"
#include "import/nettrace/nettrace.h"
#include "os/clock.h"

static const char magic[] = "Nettrace", serializer[] = "\x14\0\0\0!FastSerialization.1";

static Bytes serializer_mark(void) { return (Bytes){(const uint8_t *)serializer, sizeof serializer - 1}; }

bool nettrace_probe(Bytes bytes) {
    return bytes_start_with(bytes, bytes_of(magic)) || bytes_start_with(bytes, serializer_mark());
}

bool object_read_type(Cursor *c, ObjectType *type) {
    uint8_t object_tag = cursor_u8(c), type_tag = cursor_u8(c);
    if ((object_tag != TAG_BEGIN && object_tag != TAG_BEGIN_PRIVATE) || type_tag != object_tag) return false;
    if (cursor_u8(c) != TAG_NULL) return false;
    type->version = cursor_u32(c);
    type->least_reader_version = cursor_u32(c);
    uint32_t size = cursor_u32(c);
    if (size > UINT8_MAX) return false;
    type->name = cursor_bytes(c, size);
    return cursor_u8(c) == TAG_END;
}

static Status fail(const File *file, Error *error, const char *cause) {
    return error_set(error, STATUS_INPUT, "%s: %s", file->pass->blob->name, cause);
}

static Status fail_broken(const File *file, const Cursor *c, Error *error) {
    return fail(file, error,
                c->failed ? "the file ends inside its EventPipe header; copy it again, or record again"
                          : "the EventPipe header is damaged; copy the file again in binary mode, or record again");
}

static Status fail_newer(const File *file, uint32_t version, Error *error) {
    return error_set(error, STATUS_INPUT,
                     "%s: EventPipe format %u is newer than 6, the last that this Weft reads; "
                     "try a newer Weft",
                     file->pass->blob->name, version);
}

typedef struct {
    int64_t wall_ns, cpu_count;
    uint64_t start_ticks, hz;
} Header;

/* The fields that all formats share. */
static Header read_clock(File *file, Cursor *c) {
    int time[8];
    for (size_t i = 0; i < COUNT_OF(time); i++) time[i] = cursor_u16(c);
    Header header = {.cpu_count = NULL_INT};
    const int date[6] = {time[0], time[1], time[3], time[4], time[5], time[6]}; /* [2] is the day of the week */
    header.wall_ns = os_utc_to_ns(date, &header.wall_ns) ? header.wall_ns + (int64_t)time[7] * NS_PER_MS : NULL_INT;
    header.start_ticks = cursor_u64(c);
    header.hz = cursor_u64(c);
    file->pointer_size = cursor_u32(c);
    return header;
}

static Status read_trace_object(File *file, Cursor *c, Header *header, Error *error) {
    ObjectType type;
    if (!bytes_equal(cursor_bytes(c, serializer_mark().size), serializer_mark()) || !object_read_type(c, &type))
        return fail_broken(file, c, error);
    if (bytes_equal(type.name, bytes_of("Microsoft.DotNet.Runtime.EventPipeFile")) ||
        (bytes_equal(type.name, bytes_of("Trace")) && type.version < 3))
        return error_set(error, STATUS_INPUT,
                         "%s: EventPipe format %u, from .NET Core 2.0, is not supported; record "
                         "with .NET Core 2.1 or later",
                         file->pass->blob->name, type.version);
    if (!bytes_equal(type.name, bytes_of("Trace")))
        return fail(file, error, "this is a PerfView cache or heap dump, not a trace; give the .nettrace file itself");
    if (type.least_reader_version > 5) return fail_newer(file, type.version, error);
    file->version = MIN(type.version, 5);
    *header = read_clock(file, c);
    file->pid = cursor_u32(c);
    header->cpu_count = cursor_u32(c);
    cursor_skip(c, 4); /* the sampling rate that was asked for, which is not kept to */
    return cursor_u8(c) == TAG_END ? STATUS_OK : fail_broken(file, c, error);
}

static Status read_trace_block(File *file, Cursor *c, Header *header, Error *error) {
    cursor_skip(c, 4);
    uint32_t major = cursor_u32(c);
    cursor_skip(c, 4);
    uint32_t size_and_kind = cursor_u32(c);
    if (major > 6) return fail_newer(file, major, error);
    Cursor body = cursor_take(c, size_and_kind & 0xffffff);
    file->version = 6;
    *header = read_clock(file, &body);
    for (uint32_t pairs = cursor_u32(&body); pairs > 0 && !body.failed; pairs--) {
        Bytes key = cursor_string(&body);
        int64_t number = strtoll(arena_copy(file->pass->arena, cursor_string(&body)), NULL, 10);
        if (bytes_equal(key, bytes_of("HardwareThreadCount"))) header->cpu_count = number;
        if (bytes_equal(key, bytes_of("ProcessId"))) file->pid = number;
    }
    return major == 6 && size_and_kind >> 24 == BLOCK_TRACE && !body.failed ? STATUS_OK : fail_broken(file, c, error);
}

Status file_read_header(File *file, Cursor *c, Error *error) {
    if (!nettrace_probe(file->bytes))
        return fail(file, error, "does not start as an EventPipe file does; leave out --input-format");
    if (bytes_start_with(file->bytes, bytes_of(magic))) cursor_skip(c, sizeof magic - 1);
    Header header = {0};
    bool framed = c->left >= 4 && load_u32(c->at) == 0;
    Status status = framed ? read_trace_block(file, c, &header, error) : read_trace_object(file, c, &header, error);
    if (status != STATUS_OK) return status;
    if (header.hz == 0 || header.hz > INT64_MAX || (file->pointer_size != 4 && file->pointer_size != 8))
        return fail_broken(file, c, error);
    Pass *pass = file->pass;
    file->clock = clock_start(pass->trace, pass->source, "monotonic", header.hz, header.start_ticks, header.wall_ns);
    SourceTable *sources = &pass->trace->source;
    sources->format_version[pass->source] = file->version;
    sources->pointer_size[pass->source] = file->pointer_size;
    sources->cpu_count[pass->source] = header.cpu_count > 0 ? header.cpu_count : NULL_INT;
    return STATUS_OK;
}
