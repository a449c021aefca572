#include "decode/files/capture_file.h"

#include "base/cursor.h"
#include "base/sort.h"

const CaptureSection capture_count_order[CAPTURE_SECTION_COUNT] = {
    CAPTURE_CONTEXTS, CAPTURE_ZONE_NAMES, CAPTURE_TASK_NAMES, CAPTURE_ZONES,
    CAPTURE_MARKERS,  CAPTURE_FRAMES,     CAPTURE_TASKS,      CAPTURE_SWITCHES};

static const struct {
    uint32_t record_bytes, since_version;
} declared[CAPTURE_SECTION_COUNT] = {{sizeof(CaptureContext), 1}, {sizeof(CaptureName), 1},  {sizeof(CaptureZone), 1},
                                     {sizeof(CaptureName), 2},    {sizeof(CaptureTask), 2},  {sizeof(CaptureMarker), 1},
                                     {sizeof(CaptureFrame), 1},   {sizeof(CaptureSwitch), 3}};

static uint64_t origin_ticks(const CaptureFile *file) {
    uint64_t room_ticks = clock_of_rate(file->hz).most_ticks / 2;
    for (CaptureSection section = CAPTURE_ZONES; section < CAPTURE_SECTION_COUNT; section++) {
        if (section == CAPTURE_TASK_NAMES || file->sections[section].count == 0) continue;
        uint64_t first_ticks = load_u64(file->sections[section].at);
        return first_ticks > room_ticks + room_ticks / 2 ? (first_ticks - room_ticks) / file->hz * file->hz : 0;
    }
    return 0;
}

const char *capture_parse(Bytes bytes, CaptureFile *file) {
    Cursor in = cursor_of(bytes);
    *file = (CaptureFile){cursor_u32(&in)};
    if (file->version < 1 || file->version > CAPTURE_VERSION) return "its version is not 1 to 5";
    if (file->version >= 5) file->extra_count = cursor_u32(&in);
    file->hz = cursor_u32(&in);
    Bytes description = cursor_bytes(&in, CAPTURE_DESCRIPTION_BYTES);
    for (size_t i = 0; i < CAPTURE_SECTION_COUNT; i++) {
        CaptureSection section = capture_count_order[i];
        CaptureRecords *records = &file->sections[section];
        records->record_bytes =
            section == CAPTURE_CONTEXTS && file->version < 3 ? sizeof(CaptureName) : declared[section].record_bytes;
        records->count = file->version >= declared[section].since_version ? cursor_u32(&in) : 0;
        file->claimed_bytes += (uint64_t)records->count * records->record_bytes;
    }
    if (in.failed) return "it ends inside its header";
    if (file->hz == 0) return "its clock has a frequency of 0";
    file->description = capture_text(description.at, description.size);
    file->claimed_bytes += bytes.size - in.left;
    CaptureRecords *frames = &file->sections[CAPTURE_FRAMES];
    if (file->claimed_bytes == bytes.size + (uint64_t)frames->count * frames->record_bytes) {
        file->missing_frames = frames->count;
        file->claimed_bytes = bytes.size;
        frames->count = 0;
    }
    for (CaptureRecords *records = file->sections; records < file->sections + CAPTURE_SECTION_COUNT; records++) {
        uint64_t size = MIN((uint64_t)records->count * records->record_bytes, in.left);
        records->count = (uint32_t)(size / records->record_bytes);
        records->at = cursor_bytes(&in, size).at;
    }
    file->origin_ticks = origin_ticks(file);
    return NULL;
}

const uint32_t *capture_order(Arena *arena, const CaptureFile *file, CaptureSection section) {
    uint32_t count = file->sections[section].count, *order = ARENA_ARRAY(arena, uint32_t, count);
    int64_t *keys = arena_resize(arena, NULL, count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++) keys[i] = (int64_t)load_u64(capture_record(file, section, i)) ^ INT64_MIN;
    sort_order(arena, sort_keys(keys, count), order);
    arena_release(arena, keys);
    return order;
}
