#include "symbols/windows/pdb_types.h"

#include "base/text.h"

enum { TYPE_STREAM = 2, ID_STREAM = 4 };
enum {
    LF_CLASS = 0x1504,
    LF_STRUCTURE,
    LF_UNION,
    LF_INTERFACE = 0x1519,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2
};

static Cursor record_of(Msf *msf, PdbTypeStream *stream, uint32_t number, uint32_t index) {
    if (!stream->is_listed) {
        Cursor in = msf_stream(msf, number), header = in;
        cursor_skip(&header, 4);
        cursor_skip(&in, cursor_u32(&header));
        stream->first = cursor_u32(&header);
        for (Bytes record; (record = cursor_bytes(&in, cursor_u16(&in))).size > 0;)
            *VEC_ADD(msf->arena, &stream->records) = record;
        stream->is_listed = true;
    }
    return cursor_of(index - stream->first < stream->records.count ? stream->records.at[index - stream->first]
                                                                   : (Bytes){0});
}

/* A number below 0x8000 is itself, and any other says what follows it. */
static void number_skip(Cursor *in) {
    static const uint8_t sizes[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    unsigned kind = cursor_u16(in) - 0x8000u;
    if (kind < COUNT_OF(sizes)) cursor_skip(in, sizes[kind]);
}

static Bytes class_name(PdbTypes *self, uint32_t index) {
    Cursor in = record_of(self->msf, &self->types, TYPE_STREAM, index);
    unsigned kind = cursor_u16(&in);
    bool is_newer = kind == LF_CLASS2 || kind == LF_STRUCTURE2;
    if (kind != LF_CLASS && kind != LF_STRUCTURE && kind != LF_INTERFACE && kind != LF_UNION && !is_newer)
        return (Bytes){0};
    cursor_skip(&in, kind == LF_UNION ? 8 : 16);
    if (is_newer) number_skip(&in);
    number_skip(&in);
    return cursor_utf8z(&in);
}

static Bytes namespace_name(PdbTypes *self, uint32_t id) {
    Cursor in = record_of(self->msf, &self->ids, ID_STREAM, id);
    return cursor_u16(&in) == LF_STRING_ID && cursor_skip(&in, 4) ? cursor_utf8z(&in) : (Bytes){0};
}

Bytes pdb_types_function_name(PdbTypes *self, uint32_t id) {
    Cursor in = record_of(self->msf, &self->ids, ID_STREAM, id);
    uint32_t kind = cursor_u16(&in), parent = cursor_u32(&in);
    cursor_skip(&in, 4);
    Bytes name = cursor_utf8z(&in);
    if ((kind != LF_FUNC_ID && kind != LF_MFUNC_ID) || name.size == 0) return (Bytes){0};
    Bytes scope = (kind == LF_FUNC_ID ? namespace_name : class_name)(self, parent);
    if (scope.size == 0) return name;
    return bytes_of(text_format(self->msf->arena, "%.*s::%.*s", (int)scope.size, scope.at, (int)name.size, name.at));
}
