#include "import/etl/types.h"

#include "decode/clr/events.h"
#include "decode/payload/layout_spec.h"

enum { MANIFEST_ID = 65534, INFO_OPCODE = 32, INFO_ID_AT = 32, INFO_VERSION_AT = 34 };

static const uint8_t info_guid[16] = GUID_BYTES(0xbbccf6c1, 0x6cd1, 0x48c4, 0x80ff839482e37671);

/* A manifest on its way. */
struct Chunks {
    Text xml;
    uint32_t next;
};

void types_init(Types *types, Pass *pass) {
    Arena *arena = pass->arena;
    *types = (Types){pass,
                     .keys.arena = arena,
                     .key.arena = arena,
                     .providers.arena = arena,
                     .infos.arena = arena,
                     .provider_infos.arena = arena,
                     .sendings.arena = arena,
                     .manifests.arena = arena,
                     .xmls.arena = arena};
}

static bool is_manifest(const Record *record) { return record->style == RECORD_EVENT && record->id == MANIFEST_ID; }

bool types_is_schema(const Record *record) {
    return is_manifest(record) ||
           (record->style == RECORD_CLASSIC && record->opcode == INFO_OPCODE && record_is_from(record, info_guid));
}

static void learn_manifest(Types *types, const Record *record) {
    enum { FORMAT_XML = 1, MARK = 0x5b };
    Arena *arena = types->pass->arena;
    Cursor c = cursor_of(record->payload);
    uint32_t envelope = cursor_u32(&c), count = cursor_u16(&c), number = cursor_u16(&c);
    if (c.failed || (envelope & 0xff) != FORMAT_XML || envelope >> 24 != MARK) return;
    uint32_t provider = intern_add(&types->providers, (Bytes){record->guid, 16}),
             *index = map_at(&types->sendings, provider, record->pid);
    if (*index == NONE) *index = (uint32_t)types->chunks.count;
    struct Chunks *chunks = VEC_AT(arena, &types->chunks, *index);
    if (number == 0) chunks->next = 0, chunks->xml.size = 0, chunks->xml.arena = arena;
    if (number != chunks->next) return;
    text_add_bytes(&chunks->xml, cursor_rest(&c));
    if (++chunks->next != count || chunks->xml.size == 0) return;
    uint32_t xml = intern_add(&types->xmls, text_bytes(&chunks->xml));
    *map_at(&types->manifests, provider, record->pid) = xml;
    *map_at(&types->manifests, provider, NONE) = xml;
}

void types_learn(Types *types, const Record *record) {
    Bytes info = record->payload;
    if (is_manifest(record)) {
        learn_manifest(types, record);
    } else if (info.size > INFO_VERSION_AT) {
        uint32_t provider = intern_add(&types->providers, (Bytes){info.at, 16}),
                 index = (uint32_t)types->info_payloads.count;
        *map_at(&types->infos, provider, pair_key(load_u16(info.at + INFO_ID_AT), info.at[INFO_VERSION_AT])) = index;
        *map_at(&types->provider_infos, provider, 0) = index;
        *VEC_ADD(types->pass->arena, &types->info_payloads) = info;
    }
}

/* A process's own manifest is best, since two can have different versions of one provider; then the merge tool's
 * record. */
static void describe_by_provider(Types *types, Arena *scratch, const Record *record, EventTypeKey *key) {
    Trace *trace = types->pass->trace;
    uint32_t provider = intern_find(&types->providers, (Bytes){record->guid, 16});
    if (provider == NONE) return;
    uint32_t info = map_get(&types->infos, provider, pair_key(record->id, record->version));
    uint32_t xml = map_get(&types->manifests, provider, record->pid),
             other_info = map_get(&types->provider_infos, provider, 0);
    if (xml == NONE && info == NONE) xml = map_get(&types->manifests, provider, NONE);
    if (xml != NONE) {
        const Manifest **manifest = VEC_AT(types->pass->arena, &types->parsed, xml);
        if (!*manifest) *manifest = manifest_parse(types->pass->arena, types->xmls.items.at[xml]);
        if (manifest_describe(trace, scratch, *manifest, record, key)) return;
    }
    if (other_info == NONE) return;
    EventTypeKey described = *key;
    event_info_describe(trace, scratch, types->info_payloads.at[info == NONE ? other_info : info], record->pointer_size,
                        &described);
    key->provider = described.provider;
    if (info != NONE) *key = described;
}

static void describe_event(Types *types, Arena *scratch, const Record *record, EventTypeKey *key) {
    enum { STRING_ONLY = 4 };
    static const char *const
        message = "str Message",
        *const chunk =
            "u8 Format, u8 MajorVersion, u8 MinorVersion, u8 Magic, u16 TotalChunks, u16 ChunkNumber, char Xml[]";
    Trace *trace = types->pass->trace;
    key->event_id = record->id;
    key->level = record->header[EVENT_LEVEL_AT];
    key->keywords = (int64_t)load_u64(record->header + EVENT_KEYWORDS_AT);
    if (tracelogging_describe(trace, scratch, record, key)) return;
    describe_by_provider(types, scratch, record, key);
    bool string_only = load_u16(record->header + EVENT_FLAGS_AT) & STRING_ONLY;
    if (string_only || is_manifest(record))
        key->layout =
            layout_spec_versioned(trace, scratch, string_only ? &message : &chunk, 1, 0, record->pointer_size);
    if (is_manifest(record)) key->name = trace_intern(trace, "ManifestData");
    clr_describe(trace, scratch, record->pointer_size, key);
}

static RecordType type_describe(Types *types, const Record *record) {
    Pass *pass = types->pass;
    EventTypeKey key = event_type_unknown(pass->source + record->file);
    RecordType described = {.stackless = record->style == RECORD_CLASSIC};
    if (record->style == RECORD_WPP) key.event_id = record->id;
    if (record->style != RECORD_WPP) key.version = record->version, key.opcode = record->opcode;
    if (record->style == RECORD_KERNEL) {
        described.kernel = kernel_describe(pass->trace, pass->arena, record, &key);
        described.stackless = described.kernel->kind == KERNEL_STACK;
    } else {
        Arena *scratch = arena_new(pass->arena);
        key.provider_guid = strings_add_guid(&pass->trace->strings, record->guid);
        if (record->style == RECORD_EVENT) describe_event(types, scratch, record, &key);
        builtin_describe(pass->trace, scratch, record, &key);
        described.stackless &= strcmp(trace_text(pass->trace, key.provider), "KernelTraceControl") == 0;
        arena_free(scratch);
    }
    described.type = pass_add_type(pass, &key);
    described.wanted = pass_wants_type(pass, described.type);
    return described;
}

RecordType types_look_up(Types *types, const Record *record) {
    struct {
        uint8_t guid[16];
        uint32_t pid;
        uint16_t id, file;
        uint8_t style, pointer_size, version, opcode;
    } key = {.pid = record->style == RECORD_EVENT ? record->pid : 0,
             record->id,
             record->file,
             record->style,
             record->pointer_size,
             record->version,
             record->opcode};
    if (record->guid) memcpy(key.guid, record->guid, sizeof key.guid);
    Bytes bytes = {(const uint8_t *)&key, sizeof key}, schema = record_item(record, ITEM_SCHEMA);
    if (schema.size > 0) { /* its id says nothing */
        types->key.size = 0;
        text_add_bytes(&types->key, bytes);
        text_add_bytes(&types->key, schema);
        bytes = text_bytes(&types->key);
    }
    uint32_t index = intern_add(&types->keys, bytes);
    if (index == types->types.count) {
        RecordType described = type_describe(types, record);
        *VEC_ADD(types->pass->arena, &types->types) = described;
    }
    return types->types.at[index];
}
