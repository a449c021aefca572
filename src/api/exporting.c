/* The library's export. */
#include "api/handle.h"
#include "export/export.h"

static Status trace_export(weft_trace *handle, void *argument) {
    const char *name = ((const char **)argument)[0], *path = ((const char **)argument)[1];
    Trace *trace = handle->loader->trace;
    Error *error = &handle->error;
    if (!path) return error_set(error, STATUS_USAGE, "an export needs a path");
    const ExportFormat *format = name ? export_format_named(name) : export_format_of_path(path);
    if (!format)
        return error_set(error, STATUS_USAGE,
                         name ? "there is no format '%s'; use %s" : "the name %s tells no format; end it in %s",
                         name ? name : path, export_formats_list(handle->scratch, !name));
    if (format->is_whole && scope_is_narrowed(&trace->scope))
        return error_set(error, STATUS_USAGE, "a .weft file holds the whole trace; narrow it when you open it");
    if (loader_has_input(handle->scratch, handle->loader, path))
        return error_set(error, STATUS_USAGE, "%s is an input, and would be overwritten", path);
    Status status = loader_require(handle->loader, PARTS_ANALYSED | format->more_parts, error);
    if (status == STATUS_OK && format->of_stacks)
        status = loader_require(handle->loader, profile_usual_parts(trace), error);
    if (status != STATUS_OK) return status;
    Export export = {format,
                     trace,
                     context_new(handle->scratch, trace),
                     .own_frames = handle->request.read.frame_slice,
                     .name = text_file_name(handle->paths.at[0]),
                     .origin = loader_origin(handle->scratch, handle->loader)};
    return export_to_path(&export, path, &handle->request.read.progress, error);
}

weft_status weft_export(weft_trace *trace, const char *format, const char *path) {
    return handle_call(trace, AFTER_LOAD, trace_export, (const char *[]){format, path});
}
