#include "model/schema.h"

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define RANGE(from, to) .least = (from), .most = (to)

#define C COLUMN_DECL
#define TABLE(name, Name, NAME, part, help, ...) static const ColumnDecl name##_columns[] = {__VA_ARGS__};
#include "model/schema/tables.def"

const TableDecl table_decls[TABLE_COUNT] = {
#define TABLE(name, Name, NAME, part, help, ...) {#name, part, help, name##_columns, COUNT_OF(name##_columns)},
#include "model/schema/tables.def"
};

const SubjectDecl subject_decls[SUBJECT_COUNT] = {
#define SUBJECT(NAME, rank, ...) [rank] = {__VA_ARGS__},
#include "model/schema/tables.def"
};

const char *const cause_names[CAUSE_COUNT] = {CAUSE_NAMES};

Cause cause_named(Bytes name) {
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (bytes_equal(name, bytes_of(cause_names[cause]))) return cause;
    return CAUSE_NONE;
}

Parts parts_closure(Parts parts) {
    static const struct {
        Parts wanted, needed;
    } rules[] = {
        {PART(HEALTH), PARTS_ANALYSED},
        {PART(INTERVALS), PART(SCHED) | PART(IO) | PART(COUNTERS)},
        {PART(WHY), PART(SLICES) | PART(SCHED) | PART(IO) | PART(SAMPLES) | PART(ALLOCATIONS) | PART(WAIT)},
        {PART(TASKS), PART(SLICES)},
        {PART(HEAP), PART(HEAP_HEALTH)},
        {PART(SLICES), PART(GC) | PART(JIT)},
        {PARTS_WITH_STACKS, PART(STACKS)},
#define DERIVED_TABLE(name, Name, NAME, needs, ...) {PART(NAME), needs},
#include "model/schema/tables.def"
    };
    for (Parts before = 0; parts != before;) {
        before = parts;
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            if (parts & rules[i].wanted) parts |= rules[i].needed;
    }
    return parts | PART(BASE);
}
