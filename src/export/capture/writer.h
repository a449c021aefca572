/* Writes a capture of version 5. Its header counts every record, so all sections are gone through twice: once to count,
 * and once to write. A capture that is wanted whole is copied record by record; anything else is built from the model.
 */
#pragma once

#include "decode/files/capture_file.h"
#include "export/lanes.h"

typedef enum { SPACE_CONTEXT, SPACE_ZONE, SPACE_TASK, SPACE_OS_THREAD, SPACE_PROCESS, SPACE_COUNT } IdSpace;

/* A capture that is copied. */
typedef struct {
    uint32_t source;
    CaptureFile file;
    Clock clock;
} Original;

typedef struct ModelWriter ModelWriter;

typedef struct {
    Export *export;
    VEC(Original) originals;
    bool *is_copied; /* by source */
    ModelWriter *built;
    bool keeps_ticks;  /* all share a clock; else a tick is a nanosecond */
    int64_t origin_ts; /* of tick 0, if not */
    bool is_counting;
    bool marks_processes; /* since several have frames or tasks, which must not be mixed */
    uint32_t process;     /* the number of that of the last context, or NONE */
    uint64_t counts[CAPTURE_SECTION_COUNT];
    Map renumbered, taken;
    uint32_t next_ids[SPACE_COUNT];
} Writer;

_Noreturn void raise_too_many_contexts(void);

/* The id in the output for one of an input, which is a source or NONE: the same, unless another input has it. */
uint32_t writer_id(Writer *writer, IdSpace space, uint32_t input, uint32_t id);

static inline void writer_put(Writer *writer, CaptureSection section, const void *record, size_t size) {
    Sink *sink = writer->export->sink;
    if (writer->is_counting) {
        writer->counts[section]++;
        return;
    }
    text_add_bytes(&sink->text, (Bytes){record, size});
    sink_pause(sink);
}

#define WRITER_PUT(writer, section, record) writer_put(writer, section, &(record), sizeof(record))

/* `process` is a number from 1 that tells the processes of an input apart. */
void writer_put_context(Writer *writer, CaptureContext context, uint32_t input, uint32_t process);

static inline uint64_t writer_ticks(const Writer *writer, int64_t ts) {
    return (uint64_t)(MAX(ts, writer->origin_ts) - writer->origin_ts);
}

/* Fills a zeroed field with as many whole characters as fit. Returns whether all did. */
bool field_fill(uint8_t *field, size_t size, Bytes text);

/* copied.c */
void original_write(Writer *writer, const Original *original, CaptureSection section);

/* built.c. Making it may move `origin_ts`. */
ModelWriter *built_new(Writer *writer);
void built_write(ModelWriter *built, CaptureSection section);
