#include "decode/files/perf_file.h"

#include "base/lines.h"

PerfMapping perf_mapping_read(Cursor *in, bool is_second_form, bool has_build_id) {
    enum { IDENTITY_BYTES = 32, ID_AT = 4, MOST_ID_BYTES = 20 };
    PerfMapping mapping = {0};
    mapping.start = cursor_u64(in);
    mapping.size = cursor_u64(in);
    mapping.offset = cursor_u64(in);
    Bytes identity = cursor_bytes(in, is_second_form ? IDENTITY_BYTES : 0);
    if (has_build_id && identity.size > 0)
        mapping.build_id = (Bytes){identity.at + ID_AT, MIN((size_t)identity.at[0], MOST_ID_BYTES)};
    mapping.path = cursor_utf8z(in);
    bytes_cut_suffix(&mapping.path, " (deleted)");
    return mapping;
}
