#include "model/definitions.h"

void definitions_add(Trace *trace, uint32_t source, uint64_t key, const uint8_t *at, Str text) {
    DefinitionTable *rows = &trace->definition;
    int64_t offset = at - trace->blobs.at[source].bytes.at;
    uint32_t *latest = map_at(&trace->latest_definitions, source, key);
    if (*latest != NONE && (rows->offset[*latest] >= offset || rows->text[*latest] == text)) return;
    uint32_t row = definition_add(rows);
    rows->source[row] = source;
    rows->key[row] = (int64_t)key;
    rows->offset[row] = offset;
    rows->text[row] = text;
    rows->earlier[row] = *latest;
    *latest = row;
}

void definitions_index(Trace *trace, uint32_t first_row) {
    const DefinitionTable *rows = &trace->definition;
    for (uint32_t row = first_row; row < rows->table.count; row++)
        *map_at(&trace->latest_definitions, rows->source[row], (uint64_t)rows->key[row]) = row;
}

Str definitions_text(const Trace *trace, uint32_t source, uint64_t key, const uint8_t *at) {
    uint32_t row = map_get(&trace->latest_definitions, source, key);
    while (row != NONE && trace->definition.offset[row] > at - trace->blobs.at[source].bytes.at)
        row = trace->definition.earlier[row];
    return row == NONE ? STR_NULL : trace->definition.text[row];
}
