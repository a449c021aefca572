/* The metadata language of CTF 1.8. Attributes and blocks that mean nothing to Weft are parsed and passed over. */
#include <strings.h>

#include "import/ctf/tsdl_lexer.h"

enum { MOST_NESTING = 2 * LIMIT_TYPE_DEPTH };

typedef struct {
    uint32_t name, hidden; /* the latter is the alias that it shadows, or NONE */
    const Type *type;
} Alias;

typedef struct {
    Lexer lexer;
    Metadata *metadata;
    Arena *arena;
    Interner names;         /* such as `unsigned long` and `struct packet_context` */
    IndexVec latest_plus_1; /* by name: into `aliases` */
    VEC(Alias) aliases;
    Text words;
    unsigned depth;
    bool has_trace;
} Parser;

/* `name = value;` or `name := type;` */
typedef struct {
    const char *name, *text;
    __int128 number;
    const Type *type;
} Attribute;

typedef void AttributeHandler(Parser *parser, void *target, const Attribute *attribute);

static const Type *parse_type(Parser *parser, bool has_declarator);

static void alias_add(Parser *parser, const char *name, const Type *type) {
    uint32_t id = intern_add(&parser->names, bytes_of(name)),
             *latest = VEC_AT(parser->arena, &parser->latest_plus_1, id);
    *VEC_ADD(parser->arena, &parser->aliases) = (Alias){id, *latest - 1, type};
    *latest = (uint32_t)parser->aliases.count;
}

static const Type *alias_find(const Parser *parser, const char *name) {
    uint32_t id = intern_find(&parser->names, bytes_of(name));
    if (id == NONE || parser->latest_plus_1.at[id] == 0)
        metadata_fail(parser->lexer.line, "the type '%s' is not declared", name);
    return parser->aliases.at[parser->latest_plus_1.at[id] - 1].type;
}

static size_t block_open(Parser *parser) {
    if (++parser->depth > MOST_NESTING) metadata_fail(parser->lexer.line, "types nest too deeply");
    lexer_expect(&parser->lexer, "{");
    return parser->aliases.count;
}

/* If the block ends here, forgets the aliases that it declared. */
static bool block_closes(Parser *parser, size_t alias_count) {
    if (!lexer_accept(&parser->lexer, "}")) return false;
    parser->depth--;
    while (parser->aliases.count > alias_count) {
        const Alias *alias = &parser->aliases.at[--parser->aliases.count];
        parser->latest_plus_1.at[alias->name] = alias->hidden + 1;
    }
    return true;
}

/* Such as `packet.header`. */
static const char *parse_dotted(Parser *parser) {
    const char *first = lexer_word(&parser->lexer);
    if (!lexer_is(&parser->lexer, ".")) return first;
    Text name = {.arena = parser->arena};
    for (text_add(&name, first); lexer_accept(&parser->lexer, ".");)
        text_addf(&name, ".%s", lexer_word(&parser->lexer));
    return text_string(&name);
}

static Path parse_path(Parser *parser) {
    static const char *const starts[SCOPE_COUNT] = {"trace.packet.header.", "stream.packet.context.",
                                                    "stream.event.header.", "stream.event.context.",
                                                    "event.context.",       "event.fields."};
    const char *text = parse_dotted(parser);
    Path path = {0};
    while (path.scope < SCOPE_COUNT && !text_starts_with(text, starts[path.scope])) path.scope++;
    if (path.scope < SCOPE_COUNT) text += strlen(starts[path.scope]);
    for (size_t size; *text; text += size + (text[size] == '.')) {
        size = strcspn(text, ".");
        *VEC_ADD(parser->arena, &path.names) = arena_copy(parser->arena, (Bytes){(const uint8_t *)text, size});
    }
    return path;
}

/* A type's name may be several words, of which the last may be a declarator's. Valid until the next call. */
static const char *parse_type_name(Parser *parser, bool has_declarator) {
    Lexer *lexer = &parser->lexer;
    parser->words.size = 0;
    while (lexer->kind == TOKEN_WORD || lexer_is(lexer, "*")) {
        Lexer word = *lexer;
        lexer_next(lexer);
        if (has_declarator && parser->words.size > 0 && lexer->kind != TOKEN_WORD && !lexer_is(lexer, "*")) {
            *lexer = word;
            break;
        }
        if (lexer_is(&word, "const")) continue;
        if (parser->words.size > 0) text_add_char(&parser->words, ' ');
        text_add_bytes(&parser->words, word.text);
    }
    if (parser->words.size == 0) lexer_fail(lexer, "a type");
    return text_string(&parser->words);
}

static const Type *parse_dimensions(Parser *parser, const Type *type, unsigned depth) {
    Lexer *lexer = &parser->lexer;
    if (!lexer_accept(lexer, "[")) return type;
    if (depth > MOST_NESTING) metadata_fail(lexer->line, "types nest too deeply");
    Path path = lexer->kind == TOKEN_WORD ? parse_path(parser) : (Path){0};
    uint64_t length = path.names.count ? 0 : (uint64_t)lexer_integer(lexer);
    size_t line = lexer->line;
    lexer_expect(lexer, "]");
    Type *array = type_array(parser->metadata, parse_dimensions(parser, type, depth + 1), line);
    array->path = path;
    array->length = length;
    return array;
}

/* False if what comes is no `typedef` or `typealias`. */
static bool parse_alias(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    if (lexer_accept(lexer, "typealias")) {
        const Type *type = parse_dimensions(parser, parse_type(parser, false), 0);
        lexer_expect(lexer, ":=");
        alias_add(parser, parse_type_name(parser, false), type);
    } else if (lexer_accept(lexer, "typedef")) {
        const Type *type = parse_type(parser, true);
        do {
            const char *name = lexer_word(lexer);
            alias_add(parser, name, parse_dimensions(parser, type, 0));
        } while (lexer_accept(lexer, ","));
    } else {
        return false;
    }
    lexer_expect(lexer, ";");
    return true;
}

static bool starts_compound(const Lexer *lexer) {
    return lexer_is(lexer, "struct") || lexer_is(lexer, "variant") || lexer_is(lexer, "enum");
}

static void parse_attributes(Parser *parser, AttributeHandler *handle, void *target) {
    Lexer *lexer = &parser->lexer;
    for (size_t opened = block_open(parser); !block_closes(parser, opened);) {
        if (parse_alias(parser)) continue;
        if (starts_compound(lexer)) {
            parse_type(parser, false);
            lexer_expect(lexer, ";");
            continue;
        }
        Attribute attribute = {parse_dotted(parser), ""};
        if (lexer_accept(lexer, ":=")) {
            attribute.type = parse_type(parser, false);
        } else {
            lexer_expect(lexer, "=");
            if (lexer->kind == TOKEN_STRING)
                attribute.text = (const char *)lexer->text.at, lexer_next(lexer);
            else if (lexer->kind == TOKEN_WORD)
                attribute.text = parse_dotted(parser);
            else
                attribute.number = lexer_integer(lexer);
        }
        if (handle) handle(parser, target, &attribute);
        lexer_expect(lexer, ";");
    }
}

static bool is(const Attribute *attribute, const char *name) { return strcmp(attribute->name, name) == 0; }

static ByteOrder order_of(const Parser *parser, const Attribute *attribute) {
    if (strcmp(attribute->text, "le") == 0) return ORDER_LITTLE;
    if (strcmp(attribute->text, "be") == 0 || strcmp(attribute->text, "network") == 0) return ORDER_BIG;
    if (strcmp(attribute->text, "native") != 0)
        metadata_fail(parser->lexer.line, "a byte order must be le, be, network or native");
    return ORDER_NATIVE;
}

typedef struct {
    Type *type;
    uint64_t bits;
    bool aligned;
} Number;

static void number_set(Parser *parser, void *target, const Attribute *attribute) {
    Number *number = target;
    Type *type = number->type;
    const char *text = attribute->text;
    if (is(attribute, "size") || is(attribute, "exp_dig") || is(attribute, "mant_dig")) {
        number->bits += (uint64_t)attribute->number;
    } else if (is(attribute, "align")) {
        type_align(type, (uint64_t)attribute->number);
        number->aligned = true;
    } else if (is(attribute, "signed")) {
        if (type->kind == BITS_UINT && (attribute->number || strcasecmp(text, "true") == 0)) type->kind = BITS_INT;
    } else if (is(attribute, "encoding")) {
        type->is_character = strcasecmp(text, "none") != 0;
    } else if (is(attribute, "base")) {
        if (attribute->number == 16 || (*text && strchr("hxXp", *text))) type->flags |= BITS_HEX;
    } else if (is(attribute, "byte_order")) {
        type->order = order_of(parser, attribute);
    } else if (is(attribute, "map") && text_starts_with(text, "clock.")) {
        text += strlen("clock.");
        type->clock = arena_copy(parser->arena, (Bytes){(const uint8_t *)text, strcspn(text, ".")});
    }
}

static const Type *parse_number(Parser *parser, BitKind kind) {
    Number number = {type_new(parser->metadata, kind, parser->lexer.line)};
    parse_attributes(parser, number_set, &number);
    type_set_bits(number.type, number.bits);
    if (!number.aligned && number.bits % 8 == 0) type_align(number.type, 8);
    return number.type;
}

static void parse_members(Parser *parser, Type *parent) {
    Lexer *lexer = &parser->lexer;
    for (size_t opened = block_open(parser); !block_closes(parser, opened);) {
        if (parse_alias(parser)) continue;
        const Type *type = parse_type(parser, true);
        for (bool more = !lexer_is(lexer, ";"); more; more = lexer_accept(lexer, ",")) {
            const char *name = lexer_word(lexer);
            type_add_member(parser->metadata, parent, name, parse_dimensions(parser, type, 0));
        }
        lexer_expect(lexer, ";");
    }
}

static void parse_labels(Parser *parser, Type *type) {
    Lexer *lexer = &parser->lexer;
    type->labels = (RangeVec){0};
    lexer_expect(lexer, "{");
    for (uint64_t next = 0; !lexer_accept(lexer, "}");) {
        if (lexer->kind != TOKEN_STRING && lexer->kind != TOKEN_WORD) lexer_fail(lexer, "a label");
        Range range = {arena_copy(parser->arena, lexer->text), next, next};
        lexer_next(lexer);
        if (lexer_accept(lexer, "=")) range.low = range.high = (uint64_t)lexer_integer(lexer);
        if (lexer_accept(lexer, "...")) range.high = (uint64_t)lexer_integer(lexer);
        *VEC_ADD(parser->arena, &type->labels) = range;
        next = range.high + 1;
        if (!lexer_is(lexer, "}")) lexer_expect(lexer, ",");
    }
}

static const Type *parse_enum_base(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    const Type *base = !lexer_accept(lexer, ":")        ? alias_find(parser, "int")
                       : lexer_accept(lexer, "integer") ? parse_number(parser, BITS_UINT)
                                                        : alias_find(parser, parse_type_name(parser, false));
    if (base->kind > BITS_INT) metadata_fail(lexer->line, "an enumeration must be of an integer");
    return base;
}

/* A struct, a variant or an enumeration: declared here, or named. */
static const Type *parse_compound(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    const char *keyword = lexer_word(lexer);
    const char *name =
        lexer->kind == TOKEN_WORD ? text_format(parser->arena, "%s %s", keyword, lexer_word(lexer)) : NULL;
    Type *type = type_new(parser->metadata, strcmp(keyword, "variant") == 0 ? BITS_VARIANT : BITS_STRUCT, lexer->line);
    Path selector = {0};
    if (type->kind == BITS_VARIANT && lexer_accept(lexer, "<")) selector = parse_path(parser), lexer_expect(lexer, ">");
    if (name && !lexer_is(lexer, "{") && !lexer_is(lexer, ":")) {
        *type = *alias_find(parser, name);
        name = NULL;
    } else if (strcmp(keyword, "enum") == 0) {
        *type = *parse_enum_base(parser);
        type->is_character = false;
        parse_labels(parser, type);
    } else {
        parse_members(parser, type);
    }
    if (selector.names.count > 0) type->path = selector;
    Lexer before = *lexer;
    if (type->kind == BITS_STRUCT && lexer_accept(lexer, "align") && lexer_accept(lexer, "("))
        type_align(type, (uint64_t)lexer_integer(lexer)), lexer_expect(lexer, ")");
    else
        *lexer = before;
    if (name) alias_add(parser, name, type);
    return type;
}

static const Type *parse_type(Parser *parser, bool has_declarator) {
    Lexer *lexer = &parser->lexer;
    lexer_accept(lexer, "const");
    if (lexer_accept(lexer, "integer")) return parse_number(parser, BITS_UINT);
    if (lexer_accept(lexer, "floating_point")) return parse_number(parser, BITS_REAL);
    if (starts_compound(lexer)) return parse_compound(parser);
    if (!lexer_accept(lexer, "string")) return alias_find(parser, parse_type_name(parser, has_declarator));
    if (lexer_is(lexer, "{")) parse_attributes(parser, NULL, NULL);
    return type_new(parser->metadata, BITS_STRING, lexer->line);
}

static void trace_set(Parser *parser, void *target, const Attribute *attribute) {
    Metadata *metadata = target;
    parser->has_trace = true;
    if (is(attribute, "byte_order")) metadata->big_endian = order_of(parser, attribute) == ORDER_BIG;
    if (is(attribute, "packet.header")) metadata->packet_header = type_expect_struct(attribute->type);
}

static void environment_set(Parser *parser, void *target, const Attribute *attribute) {
    *VEC_ADD(parser->arena, &((Metadata *)target)->environment) =
        (Setting){attribute->name, *attribute->text ? attribute->text
                                                    : text_format(parser->arena, "%lld", (long long)attribute->number)};
}

static void clock_set(Parser *parser, void *target, const Attribute *attribute) {
    ClockClass *clock = target;
    if (is(attribute, "name")) clock->name = attribute->text;
    if (is(attribute, "freq")) clock->hz = (uint64_t)attribute->number;
    if (is(attribute, "offset_s")) clock->offset_seconds = (int64_t)attribute->number;
    if (is(attribute, "offset")) clock->offset_ticks = attribute->number;
    if (clock->hz == 0) metadata_fail(parser->lexer.line, "a clock's frequency is 0");
}

static void stream_set(Parser *parser, void *target, const Attribute *attribute) {
    (void)parser;
    StreamClass *stream = target;
    if (is(attribute, "id")) stream->id = (uint64_t)attribute->number;
    if (is(attribute, "packet.context")) stream->packet_context = type_expect_struct(attribute->type);
    if (is(attribute, "event.header")) stream->event_header = type_expect_struct(attribute->type);
    if (is(attribute, "event.context")) stream->event_context = type_expect_struct(attribute->type);
}

static void event_set(Parser *parser, void *target, const Attribute *attribute) {
    (void)parser;
    EventClass *event = target;
    if (is(attribute, "name")) event->name = attribute->text;
    if (is(attribute, "id")) event->id = (uint64_t)attribute->number;
    if (is(attribute, "stream_id")) event->stream_id = (uint64_t)attribute->number, event->has_stream_id = true;
    if (is(attribute, "context")) event->context = type_expect_struct(attribute->type);
    if (is(attribute, "fields")) event->payload = type_expect_struct(attribute->type);
}

static void parse_declaration(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Metadata *metadata = parser->metadata;
    if (lexer_accept(lexer, "event")) {
        EventClass event = {""};
        parse_attributes(parser, event_set, &event);
        *VEC_ADD(parser->arena, &metadata->events) = event;
    } else if (lexer_accept(lexer, "stream")) {
        StreamClass stream = {0};
        parse_attributes(parser, stream_set, &stream);
        *VEC_ADD(parser->arena, &metadata->streams) = stream;
    } else if (lexer_accept(lexer, "clock")) {
        ClockClass clock = {"", 1000000000};
        parse_attributes(parser, clock_set, &clock);
        *VEC_ADD(parser->arena, &metadata->clocks) = clock;
    } else if (lexer_accept(lexer, "trace")) {
        parse_attributes(parser, trace_set, metadata);
    } else if (lexer_accept(lexer, "env")) {
        parse_attributes(parser, environment_set, metadata);
    } else if (lexer_accept(lexer, "callsite")) {
        parse_attributes(parser, NULL, NULL);
    } else {
        do parse_type(parser, false);
        while (starts_compound(lexer));
    }
    lexer_expect(lexer, ";");
}

void tsdl_parse(Metadata *metadata, const char *text) {
    Arena *arena = metadata->arena;
    Parser parser = {{arena, text, 1}, metadata, arena, {arena}, .words.arena = arena};
    for (lexer_next(&parser.lexer); parser.lexer.kind != TOKEN_END;)
        if (!parse_alias(&parser)) parse_declaration(&parser);
    if (!parser.has_trace) metadata_fail(parser.lexer.line, "it ends with no `trace` block");
}
