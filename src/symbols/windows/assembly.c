/* A table's place follows from the sizes of all before it, so their columns are listed here, as in ECMA-335 II.22. */
#include "symbols/windows/assembly.h"

#include "symbols/windows/metadata.h"

enum {
    TYPE_REF = 1,
    TYPE_DEF,
    METHOD_DEF = 6,
    MEMBER_REF = 0xa,
    SIGNATURE = 0x11,
    TYPE_SPEC = 0x1b,
    METHOD_SPEC = 0x2b
};

/* A digit is a number of that many bytes; s, g and b index the strings, GUIDs and blobs; a capital is a row. */
static const char *const table_columns[METHOD_SPEC + 1] = {
    "2sggg", "Rss", "4ssTFM",    "F",   "2sb",  "M",   "422sbP", "P",    "22s", "DT",   "Asb",
    "2Kb",   "HYb", "Nb",        "2Sb", "24D",  "4F",  "b",      "DE",   "E",   "2sT",  "DQ",
    "Q",     "2sb", "2MZ",       "DCC", "s",    "b",   "2WsO",   "4F",   "44",  "4",    "422224bss",
    "4",     "444", "22224bssb", "4B",  "444B", "4sb", "44ssI",  "44sI", "DD",  "22Gs", "Cb"};

/* A reference to a row of one of these tables, which its lowest bits choose. */
static const struct {
    char letter;
    unsigned tag_bits, count;
    uint8_t tables[22];
} references[] = {{'D', 0, 1, {TYPE_DEF}},
                  {'F', 0, 1, {4}},
                  {'M', 0, 1, {METHOD_DEF}},
                  {'P', 0, 1, {8}},
                  {'E', 0, 1, {0x14}},
                  {'Q', 0, 1, {0x17}},
                  {'O', 0, 1, {0x1a}},
                  {'B', 0, 1, {0x23}},
                  {'T', 2, 3, {TYPE_DEF, TYPE_REF, TYPE_SPEC}},
                  {'A', 3, 5, {TYPE_DEF, TYPE_REF, 0x1a, METHOD_DEF, TYPE_SPEC}},
                  {'C', 1, 2, {METHOD_DEF, MEMBER_REF}},
                  {'R', 2, 4, {0, 0x1a, 0x23, TYPE_REF}},
                  {'K', 2, 3, {4, 8, 0x17}},
                  {'H', 5, 22, {6,    4,    1,    2,    8,    9,    0xa,  0,    0xe,  0x17, 0x14,
                                0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28, 0x2a, 0x2c, 0x2b}},
                  {'Y', 3, 2, {METHOD_DEF, MEMBER_REF}},
                  {'N', 1, 2, {4, 8}},
                  {'S', 2, 3, {TYPE_DEF, METHOD_DEF, 0x20}},
                  {'Z', 1, 2, {0x14, 0x17}},
                  {'W', 1, 2, {4, METHOD_DEF}},
                  {'I', 2, 3, {0x26, 0x23, 0x27}},
                  {'G', 1, 2, {TYPE_DEF, METHOD_DEF}}};

struct Assembly {
    PeFile file;
    Metadata metadata;
    uint8_t column_bytes[128]; /* by letter */
    Bytes tables[METHOD_SPEC + 1];
    size_t row_bytes[METHOD_SPEC + 1];
};

static void columns_measure(Assembly *self) {
    const Metadata *metadata = &self->metadata;
    self->column_bytes['2'] = 2, self->column_bytes['4'] = 4;
    self->column_bytes['s'] = (uint8_t)metadata->string_index_bytes;
    self->column_bytes['g'] = (uint8_t)metadata->guid_index_bytes;
    self->column_bytes['b'] = (uint8_t)metadata->blob_index_bytes;
    for (size_t i = 0; i < COUNT_OF(references); i++) {
        uint32_t most = 0;
        for (size_t k = 0; k < references[i].count; k++) most = MAX(most, metadata->counts[references[i].tables[k]]);
        self->column_bytes[(uint8_t)references[i].letter] = most >> (16 - references[i].tag_bits) ? 4 : 2;
    }
}

Assembly *assembly_open(Arena *arena, const PeFile *file) {
    Assembly *self = ARENA_NEW(arena, Assembly);
    self->file = *file;
    if (!metadata_open(pe_file_metadata(file), &self->metadata)) return NULL;
    columns_measure(self);
    Cursor in = cursor_of(self->metadata.rows);
    for (size_t table = 0; table < COUNT_OF(table_columns); table++) {
        for (const char *column = table_columns[table]; *column; column++)
            self->row_bytes[table] += self->column_bytes[(uint8_t)*column];
        self->tables[table] = cursor_bytes(&in, self->metadata.counts[table] * self->row_bytes[table]);
    }
    return in.failed ? NULL : self;
}

/* Returns 0 if there is no such row. */
static uint32_t cell_of(const Assembly *self, unsigned table, uint32_t row, size_t column) {
    Cursor in = metadata_row(self->tables[table], self->row_bytes[table], row);
    for (size_t i = 0; i < column; i++) cursor_skip(&in, self->column_bytes[(uint8_t)table_columns[table][i]]);
    return (uint32_t)cursor_uint(&in, self->column_bytes[(uint8_t)table_columns[table][column]]);
}

Bytes assembly_code(const Assembly *self, uint32_t method_token) {
    enum { FORM_BITS = 3, TINY = 2, FAT = 3 };
    Cursor in = cursor_of(pe_file_bytes(&self->file, cell_of(self, METHOD_DEF, method_token & 0xffffff, 0)));
    unsigned first = cursor_u8(&in);
    if ((first & FORM_BITS) == TINY) return cursor_bytes(&in, first >> 2);
    cursor_skip(&in, 3);
    size_t size = cursor_u32(&in);
    cursor_skip(&in, 4);
    return cursor_bytes(&in, (first & FORM_BITS) == FAT ? size : 0);
}

static Bytes plain_type_name(const Assembly *self, unsigned table, uint32_t row) {
    return metadata_string(&self->metadata, cell_of(self, table, row, 1));
}

/* `parent` is a member's reference to its type. */
static Bytes parent_name(const Assembly *self, uint32_t parent) {
    enum { OF_DEFINITION, OF_REFERENCE, OF_SPECIFICATION = 4, GENERIC_INSTANCE = 0x15 };
    unsigned tag = parent & 7;
    uint32_t row = parent >> 3;
    if (tag == OF_SPECIFICATION) {
        Cursor in = cursor_of(metadata_blob(&self->metadata, cell_of(self, TYPE_SPEC, row, 0)));
        if (cursor_u8(&in) != GENERIC_INSTANCE) return (Bytes){0};
        cursor_skip(&in, 1);
        uint32_t generic = cursor_compressed(&in);
        tag = generic & 3, row = generic >> 2;
    }
    return tag > OF_REFERENCE ? (Bytes){0} : plain_type_name(self, tag == OF_DEFINITION ? TYPE_DEF : TYPE_REF, row);
}

/* A type has the methods from its own first to the next type's. */
static Bytes owner_name(const Assembly *self, uint32_t method) {
    enum { FIRST_METHOD = 5 };
    uint32_t low = 1;
    for (uint32_t high = self->metadata.counts[TYPE_DEF]; low < high;) {
        uint32_t middle = high - (high - low) / 2;
        if (cell_of(self, TYPE_DEF, middle, FIRST_METHOD) <= method)
            low = middle;
        else
            high = middle - 1;
    }
    return plain_type_name(self, TYPE_DEF, low);
}

static void signature_read(Bytes signature, Callee *callee) {
    enum { GENERIC = 0x10, HAS_THIS = 0x20, NO_RESULT = 1, REQUIRED_MODIFIER = 0x1f, OPTIONAL_MODIFIER };
    Cursor in = cursor_of(signature);
    unsigned convention = cursor_u8(&in), result;
    if (convention & GENERIC) cursor_compressed(&in);
    callee->has_this = convention & HAS_THIS;
    callee->parameter_count = cursor_compressed(&in);
    while ((result = cursor_u8(&in)) == REQUIRED_MODIFIER || result == OPTIONAL_MODIFIER) cursor_compressed(&in);
    callee->has_result = result != NO_RESULT;
}

Callee assembly_callee(const Assembly *self, uint32_t token) {
    const Metadata *metadata = &self->metadata;
    uint32_t table = token >> 24, row = token & 0xffffff, signature = 0;
    if (table == METHOD_SPEC) {
        uint32_t generic = cell_of(self, METHOD_SPEC, row, 0);
        table = generic & 1 ? MEMBER_REF : METHOD_DEF, row = generic >> 1;
    }
    Callee callee = {0};
    if (table == METHOD_DEF) {
        callee = (Callee){owner_name(self, row), metadata_string(metadata, cell_of(self, table, row, 3))};
        signature = cell_of(self, table, row, 4);
    } else if (table == MEMBER_REF) {
        callee = (Callee){parent_name(self, cell_of(self, table, row, 0)),
                          metadata_string(metadata, cell_of(self, table, row, 1))};
        signature = cell_of(self, table, row, 2);
    } else if (table == SIGNATURE) {
        signature = cell_of(self, table, row, 0);
    }
    signature_read(metadata_blob(metadata, signature), &callee);
    return callee;
}
