#include "decode/files/wait_record.h"

#include "base/lines.h"

#define MAGIC "WAIT"

void wait_record_write(Text *to, const WaitRecord *record) {
    size_t start = to->size;
    text_add_le(to, 0, sizeof(uint32_t));
    text_add(to, MAGIC);
    text_add_le(to, (uint64_t)record->deadline_ns, 8);
    text_add_le(to, record->address, 8);
    text_add_le(to, record->peer_kind, 4);
    text_add_le(to, (uint32_t)record->peer, 4);
    const Bytes texts[] = {record->cause, record->call, record->object};
    for (size_t i = 0; i < COUNT_OF(texts); i++) text_add_bytes(to, texts[i]), text_add_char(to, '\0');
    text_add_le(to, 0, (start - to->size) % 8);
    uint32_t size = (uint32_t)(to->size - start - sizeof size);
    memcpy(to->at + start, &size, sizeof size);
}

bool wait_record_read(Bytes raw, WaitRecord *record) {
    if (!bytes_skip(&raw, MAGIC)) return false;
    Cursor in = cursor_of(raw);
    record->deadline_ns = (int64_t)cursor_u64(&in);
    record->address = cursor_u64(&in);
    record->peer_kind = cursor_u32(&in);
    record->peer = (int32_t)cursor_u32(&in);
    record->cause = cursor_utf8z(&in);
    record->call = cursor_utf8z(&in);
    record->object = cursor_utf8z(&in);
    return !in.failed;
}
