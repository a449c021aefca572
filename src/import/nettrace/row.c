#include "import/nettrace/row.h"

unsigned row_read_plain(const File *file, Cursor *c, Row *row) {
    Cursor body = cursor_take(c, cursor_u32(c));
    row->type_id = cursor_u32(&body) & INT32_MAX; /* the top bit says "sorted", and writers disagree on its sense */
    if (file->version == 3) {
        row->thread = row->writer = cursor_u32(&body);
        row->cpu = NONE;
    } else {
        row->sequence = cursor_u32(&body);
        row->thread = cursor_u64(&body);
        row->writer = cursor_u64(&body);
        row->cpu = cursor_u32(&body);
        row->stack_id = cursor_u32(&body);
    }
    row->ticks = cursor_u64(&body);
    if (file->version >= 6) {
        row->label_id = cursor_u32(&body);
    } else {
        row->activity_id = cursor_bytes(&body, 16).at;
        row->related_id = cursor_bytes(&body, 16).at;
    }
    row->size = cursor_u32(&body);
    row->payload = cursor_bytes(&body, row->size).at;
    if (file->version == 3) row->stack = cursor_bytes(&body, body.left >= 4 ? cursor_u32(&body) : 0);
    if (body.failed) cursor_fail(c);
    if (file->version < 6 && !c->failed) cursor_skip(c, MIN((size_t)(file->bytes.at - c->at) & 3, c->left));
    return ROW_NEW_TYPE | ROW_NEW_WRITER | ROW_NEW_THREAD | ROW_NEW_STACK | ROW_NEW_LABELS;
}
