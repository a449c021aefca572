#include "model/definitions.h"

void definitions_add(Trace *trace, uint32_t source, uint64_t key, const uint8_t *at, Str text) {
    DefinitionTable *rows = &trace->definition;
    int64_t offset = at - trace->blobs.at[source].bytes.at;
    uint32_t *latest = map_at(&trace->latest_definitions, source, key);
    if (*latest != NONE && (rows->offset[*latest] >= offset || rows->text[*latest] == text)) return;
    uint32_t row = definition_add(rows);
    rows->offset[row] = offset;
    rows->text[row] = text;
    rows->earlier[row] = *latest;
    *latest = row;
}

Str definitions_text(const Trace *trace, uint32_t source, uint64_t key, const uint8_t *at) {
    uint32_t row = map_get(&trace->latest_definitions, source, key);
    while (row != NONE && trace->definition.offset[row] > at - trace->blobs.at[source].bytes.at)
        row = trace->definition.earlier[row];
    return row == NONE ? STR_NULL : trace->definition.text[row];
}
