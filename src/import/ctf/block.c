/* Block requests. One runs from being issued to the device until it completes, and belongs to the thread that queued
 * it. */
#include "import/ctf/reader.h"

enum { DEVICE, SECTOR, SECTOR_COUNT, FLAGS };
enum { SECTOR_BYTES = 512 };

/* LTTng gives bits, and perf letters. */
static const char *kind_of(const Stream *stream) {
    enum { WRITE = 1, DISCARD = 2, READ = 4 };
    Bytes letters = stream_text(stream, FLAGS);
    int64_t flags = int_or(stream_int(stream, FLAGS), 0);
    for (size_t i = 0; i < letters.size; i++)
        flags |= letters.at[i] == 'W' ? WRITE : letters.at[i] == 'R' ? READ : letters.at[i] == 'D' ? DISCARD : 0;
    if (stream_int(stream, SECTOR_COUNT) <= 0) return flags & READ ? "disk_command" : "disk_flush";
    return flags & DISCARD ? "disk_discard" : flags & WRITE ? "disk_write" : "disk_read";
}

/* Holds the thread while the request is queued, and then its row. */
static uint32_t *request_at(Reader *reader, const Stream *stream, bool issued) {
    uint64_t sector = stream_int(stream, SECTOR_COUNT) > 0 ? (uint64_t)stream_int(stream, SECTOR) : UINT64_MAX;
    return map_at(&reader->requests, (uint32_t)stream_int(stream, DEVICE) & INT32_MAX, sector << 1 | issued);
}

static void take_insert(Reader *reader, Stream *stream, const Event *event) {
    *request_at(reader, stream, false) = event->utid;
}

static void take_issue(Reader *reader, Stream *stream, const Event *event) {
    IoTable *operations = &reader->trace->io;
    uint32_t *queued = request_at(reader, stream, false), row = io_add(operations);
    operations->ts[row] = event->ts;
    operations->utid[row] = *queued != NONE ? *queued : event->utid;
    operations->kind[row] = trace_intern(reader->trace, kind_of(stream));
    operations->bytes[row] = (int64_t)(uint32_t)stream_int(stream, SECTOR_COUNT) * SECTOR_BYTES;
    operations->device[row] = (uint32_t)stream_int(stream, DEVICE);
    *queued = NONE;
    *request_at(reader, stream, true) = row;
}

static void take_complete(Reader *reader, Stream *stream, const Event *event) {
    IoTable *operations = &reader->trace->io;
    uint32_t *row = request_at(reader, stream, true);
    if (*row != NONE) operations->dur[*row] = MAX(event->ts - operations->ts[*row], 0);
    *row = NONE;
}

static void take_device(Reader *reader, Stream *stream, const Event *event) {
    (void)event;
    Str name = strings_add(&reader->trace->strings, stream_text(stream, 1));
    *map_at(&reader->devices, 0, (uint32_t)stream_int(stream, DEVICE)) = name;
}

void block_finish(Reader *reader, uint32_t first_row) {
    IoTable *operations = &reader->trace->io;
    for (uint32_t row = first_row; row < operations->table.count; row++) {
        uint32_t name = map_get(&reader->devices, 0, operations->device[row]);
        if (name != NONE) operations->path[row] = name;
    }
}

#define REQUEST {"dev", "sector", "nr_sector", "rwbs"}, PART(IO)

const Meaning block_meanings[] = {{"block_rq_insert", REQUEST, take_insert},
                                  {"block_rq_issue", REQUEST, take_issue},
                                  {"block_rq_complete", REQUEST, take_complete},
                                  {"lttng_statedump_block_device", {"dev", "diskname"}, PART(IO), take_device},
                                  {0}};
