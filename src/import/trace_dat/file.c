#include "import/trace_dat/file.h"

#include "import/trace_dat/trace_dat.h"

bool trace_dat_probe(Bytes bytes) { return bytes_start_with(bytes, bytes_of(TRACING_MAGIC)); }

/* A page counts its bytes in a `long` of the kernel. */
static unsigned kernel_long_size(const DatFile *dat) {
    TracepointFormat page = tracepoint_format_parse(dat->arena, dat->data.page_format, 8);
    uint32_t size = tracepoint_field(&page, "commit").size;
    return (size ? size : dat->data.long_size) == 4 ? 4 : 8;
}

const char *dat_open(DatFile *dat, Arena *arena, const Blob *blob) {
    *dat = (DatFile){arena, blob, .inflater = inflater_new(arena, blob)};
    Cursor in = cursor_of(blob->bytes);
    tracing_take_start(&dat->data, &in);
    if (in.failed) return "does not start with a whole header of trace.dat; copy the file again";
    if (bytes_are(dat->data.version, "6")) {
        dat_read_version_6(dat, in);
    } else if (bytes_are(dat->data.version, "7")) {
        dat->compression = cursor_utf8z(&in);
        cursor_utf8z(&in);
        if (!in.failed && !bytes_are(dat->compression, "none") && !bytes_are(dat->compression, "zstd") &&
            !bytes_are(dat->compression, "zlib"))
            return "is compressed with neither zstd nor zlib; run `trace-cmd convert --compression none` on it";
        dat_read_version_7(dat, in);
    } else {
        return "is a trace.dat of a version other than 6 and 7; give Weft the text of `trace-cmd report -t`";
    }
    dat->long_size = kernel_long_size(dat);
    VEC_EACH(const FormatText, text, dat->data.formats) {
        int64_t id = tracepoint_format_id(text->text);
        if (id >= 0 && id <= UINT16_MAX) VEC_AT(arena, &dat->formats, id)->text = text;
    }
    return dat->buffers.count > 0 ? NULL : dat_emptiness(dat);
}

const char *dat_emptiness(const DatFile *dat) {
    return dat->cut || dat->damaged || dat->blob->damage
               ? "is cut short or damaged before its events; copy the file again"
               : "holds no events; enable some with `trace-cmd record -e`";
}

/* A message's format has its text. That of trace_printk() has only the address of a string, and perhaps arguments. */
static EventRole role_of(Bytes system, const TracepointFormat *format) {
    static const struct {
        const char *name;
        EventRole role;
    } roles[] = {{"print", ROLE_MESSAGE},       {"bprint", ROLE_PRINTK},         {"bputs", ROLE_PRINTK},
                 {"function", ROLE_FUNCTION},   {"funcgraph_entry", ROLE_ENTRY}, {"fgraph_retaddr_entry", ROLE_ENTRY},
                 {"funcgraph_exit", ROLE_EXIT}, {"kernel_stack", ROLE_STACK}};
    for (size_t i = 0; i < COUNT_OF(roles) && bytes_are(system, "ftrace"); i++)
        if (bytes_are(format->name, roles[i].name))
            return tracepoint_field(format, "buf").is_text ? ROLE_MESSAGE : roles[i].role;
    return ROLE_NONE;
}

const EventFormat *dat_format(DatFile *dat, Bytes record) {
    Cursor in = cursor_of(record);
    uint64_t id = dat_uint(dat, &in, 2);
    EventFormat *format = id < dat->formats.count && !in.failed ? &dat->formats.at[id] : NULL;
    if (!format || !format->text) return NULL;
    if (UNLIKELY(!format->tracepoint)) {
        format->tracepoint = tracepoint_new(dat->arena, format->text->text, dat->long_size);
        format->role = role_of(format->text->system, &format->tracepoint->format);
    }
    return format;
}
