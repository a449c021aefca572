/* From a record to its event type, worked out once for each kind of record. */
#pragma once

#include "decode/pass/pass.h"
#include "import/etl/kernel_events.h"
#include "import/etl/schemas.h"

typedef struct {
    uint32_t type;
    bool wanted;
    bool stackless;           /* it shares its time with another event, whose stack is not its own */
    const KernelType *kernel; /* NULL unless it is the kernel's */
} RecordType;

enum { KERNEL_CACHE_SIZE = 256 };

typedef struct {
    Pass *pass;
    Interner keys;
    VEC(RecordType) types; /* by key */
    struct {
        uint64_t key;
        RecordType type;
    } kernel_cache[KERNEL_CACHE_SIZE];
    Text key;

    Interner providers; /* GUIDs */
    Map infos;          /* by provider, and id and version, into `info_payloads` */
    VEC(Bytes) info_payloads;
    Map provider_infos; /* by provider: any one of those, for its name */
    Map sendings;       /* by provider and pid, into `chunks` */
    VEC(struct Chunks) chunks;
    Map manifests; /* by provider and pid, or NONE for any pid, into `xmls` */
    Interner xmls;
    VEC(const Manifest *) parsed; /* by XML, on first use */
} Types;

void types_init(Types *types, Pass *pass);

/* Whether a record holds a schema. All of those must be learnt, in time order, before the first type is asked for. */
bool types_is_schema(const Record *record);
void types_learn(Types *types, const Record *record);

RecordType types_look_up(Types *types, const Record *record);

static inline uint64_t kernel_key(const Record *record) {
    return 1 + (pair_key(record->file, record->id) | (uint32_t)record->version << 16 |
                (uint32_t)record->pointer_size << 24);
}

static inline size_t kernel_slot(uint64_t key) { return key * 0x9e3779b97f4a7c15u >> 56; }

/* NULL unless it is a kernel record whose type is at hand. */
static inline const RecordType *types_peek(const Types *types, const Record *record) {
    uint64_t key = kernel_key(record);
    bool cached = record->style == RECORD_KERNEL && types->kernel_cache[kernel_slot(key)].key == key;
    return cached ? &types->kernel_cache[kernel_slot(key)].type : NULL;
}

static inline RecordType types_find(Types *types, const Record *record) {
    if (record->style != RECORD_KERNEL) return types_look_up(types, record);
    uint64_t key = kernel_key(record);
    __typeof__(types->kernel_cache[0]) *cached = &types->kernel_cache[kernel_slot(key)];
    if (UNLIKELY(cached->key != key)) *cached = (__typeof__(*cached)){key, types_look_up(types, record)};
    return cached->type;
}
