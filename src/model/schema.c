#include "model/schema.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define TABLE_COLUMNS(name, Name, NAME, ...) static const ColumnDecl name##_columns[] = {NAME##_COLUMNS(COLUMN_DECL)};
TABLES(TABLE_COLUMNS)

#define TABLE_DECL(name, Name, NAME, part, help) {#name, part, help, name##_columns, COUNT_OF(name##_columns)},
const TableDecl table_decls[TABLE_COUNT] = {TABLES(TABLE_DECL)};

Parts parts_closure(Parts parts) {
    /* A part comes before those that it needs. */
    static const struct {
        Parts wanted, needed;
    } needs[] = {
        {PART_FINDINGS, PART_HEALTH},
        {PART_HEALTH, PARTS_ANALYSED},
        {PART_SLICE_SUMMARY, PART_SLICES},
        {PART_FUNCTION_SUMMARY, PART_SAMPLES},
        {PART_INTERVALS, PART_SCHED | PART_IO | PART_COUNTERS},
        {PART_WHY, PART_SLICES | PART_SCHED | PART_IO | PART_SAMPLES | PART_CONTENTION},
        {PART_TASKS, PART_SLICES},
        {PART_SLICES, PART_GC | PART_JIT},
        {PARTS_WITH_STACKS, PART_STACKS},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (parts & needs[i].wanted) parts |= needs[i].needed;
    return parts | PART_BASE;
}
