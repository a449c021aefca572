/* One table as one Parquet file, with the columns that SQL shows after a `trace_id`. It is encoded on all cores. */
#pragma once

#include "export/sink.h"
#include "model/trace.h"

/* Of `count` rows, which are those from 0 if `rows` is NULL. */
void table_file_write(Arena *scratch, Sink *sink, const Trace *trace, TableId id, const char *trace_id,
                      const uint32_t *rows, size_t count);
