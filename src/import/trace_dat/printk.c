#include "import/trace_dat/printk.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"

/* The kernel prints no more of a message. */
enum { MOST_MESSAGE_BYTES = 4096 };

static Bytes format_unquote(Arena *arena, Bytes quoted) {
    uint8_t *plain = ARENA_ARRAY(arena, uint8_t, MIN(quoted.size, MOST_MESSAGE_BYTES) + 1);
    size_t size = 0;
    for (size_t i = 0; i < quoted.size && size < MOST_MESSAGE_BYTES; i++) {
        uint8_t next = quoted.at[i] == '\\' && i + 1 < quoted.size ? quoted.at[i + 1] : 0;
        bool is_escape = next == 'n' || next == 't' || next == '"';
        plain[size++] = !is_escape ? quoted.at[i] : next == 'n' ? '\n' : next == 't' ? '\t' : next;
        i += is_escape;
    }
    return (Bytes){plain, size};
}

/* Each line is `0xffffffc0008a2f10 : "cpu=%d\n"`. */
void printk_init(Printk *printk, const DatFile *dat) {
    *printk = (Printk){dat, {dat->arena, .stored = &dat->kallsyms}, {dat->arena}};
    for (Bytes text = dat->printk_formats; text.size > 0;) {
        Bytes line = bytes_split(&text, '\n');
        uint64_t address;
        if (!parse_hex(bytes_trim(bytes_split(&line, ':')), &address)) continue;
        line = bytes_trim(line);
        if (bytes_skip(&line, "\"")) bytes_cut_suffix(&line, "\"");
        *map_at(&printk->format_indexes, 0, address) = (uint32_t)printk->formats.count;
        *VEC_ADD(dat->arena, &printk->formats) = format_unquote(dat->arena, line);
    }
}

typedef struct {
    Printk *printk;
    Bytes format; /* what is left of it */
    Cursor arguments;
    const uint8_t *first_argument;
    Text *text;
} Message;

/* What lies between `%` and the letter of a conversion. */
typedef struct {
    bool is_left, has_zeros, has_prefix;
    const char *sign; /* of a number that is not negative */
    int64_t width, precision;
    size_t size;
} Conversion;

/* An argument is aligned to its size, up to 4 bytes. */
static uint64_t argument_take(Message *message, size_t size) {
    size_t used = (size_t)(message->arguments.at - message->first_argument);
    cursor_skip(&message->arguments, (0 - used) & (MIN(size, 4u) - 1));
    return dat_uint(message->printk->dat, &message->arguments, size);
}

static int64_t count_take(Message *message) {
    if (bytes_skip(&message->format, "*"))
        return MAX(MIN((int32_t)argument_take(message, 4), MOST_MESSAGE_BYTES), -MOST_MESSAGE_BYTES);
    int64_t count = 0;
    for (Bytes *rest = &message->format; rest->size > 0 && is_digit(rest->at[0]); *rest = bytes_after(*rest, 1))
        count = MIN(count * 10 + rest->at[0] - '0', MOST_MESSAGE_BYTES);
    return count;
}

static Conversion conversion_take(Message *message) {
    Bytes *rest = &message->format;
    Conversion conversion = {.sign = "", .precision = -1, .size = 4};
    for (; rest->size > 0 && rest->at[0] && strchr("-0#+ ", rest->at[0]); *rest = bytes_after(*rest, 1)) {
        conversion.is_left |= rest->at[0] == '-';
        conversion.has_zeros |= rest->at[0] == '0';
        conversion.has_prefix |= rest->at[0] == '#';
        if (rest->at[0] == '+' || rest->at[0] == ' ') conversion.sign = rest->at[0] == '+' ? "+" : " ";
    }
    int64_t width = count_take(message);
    conversion.is_left |= width < 0;
    conversion.width = MAX(width, -width);
    if (bytes_skip(rest, ".")) conversion.precision = count_take(message);
    if (bytes_skip(rest, "ll") || bytes_skip(rest, "L"))
        conversion.size = 8;
    else if (bytes_skip(rest, "l") || bytes_skip(rest, "z") || bytes_skip(rest, "Z") || bytes_skip(rest, "t"))
        conversion.size = message->printk->dat->long_size;
    else if (bytes_skip(rest, "h"))
        conversion.size = bytes_skip(rest, "h") ? 1 : 2;
    return conversion;
}

static void padded_add(Text *text, const Conversion *conversion, const char *prefix, int64_t zeros, Bytes body) {
    size_t padding = (size_t)MAX(conversion->width - (int64_t)(strlen(prefix) + body.size) - MAX(zeros, 0), 0);
    if (!conversion->is_left) text_add_repeated(text, " ", padding);
    text_add(text, prefix);
    text_add_repeated(text, "0", (size_t)MAX(zeros, 0));
    text_add_bytes(text, body);
    if (conversion->is_left) text_add_repeated(text, " ", padding);
}

static void number_add(Message *message, const Conversion *conversion, uint8_t letter) {
    uint64_t value = argument_take(message, conversion->size), top_bit = (uint64_t)1 << (8 * conversion->size - 1);
    bool is_signed = letter == 'd' || letter == 'i', is_negative = is_signed && (value & top_bit);
    const char *prefix = is_negative ? "-" : is_signed ? conversion->sign : "";
    if (conversion->has_prefix && value > 0 && !is_signed && letter != 'u')
        prefix = letter == 'o' ? "0" : letter == 'x' ? "0x" : "0X";
    char digits[32];
    int count = snprintf(digits, sizeof digits,
                         letter == 'x'   ? "%" PRIx64
                         : letter == 'X' ? "%" PRIX64
                         : letter == 'o' ? "%" PRIo64
                                         : "%" PRIu64,
                         is_negative ? 2 * top_bit - value : value);
    bool fills = conversion->has_zeros && !conversion->is_left && conversion->precision < 0;
    int64_t least_digits = fills ? conversion->width - (int64_t)strlen(prefix) : conversion->precision;
    padded_add(message->text, conversion, prefix, least_digits - count, bytes_of(digits));
}

static void address_add(Printk *printk, Text *text, uint64_t address, bool is_code, bool has_offset) {
    if (is_code) kernel_symbols_load(&printk->symbols);
    const ListedFunction *function = is_code ? function_list_find(&printk->symbols.functions, address) : NULL;
    if (function)
        text_add_bytes(text, (Bytes){function->name.at, MIN(function->name.size, MOST_MESSAGE_BYTES)});
    else
        text_addf(text, "0x%" PRIx64, address);
    if (function && has_offset) text_addf(text, "+0x%" PRIx64, (uint64_t)(function_key(address) - function->key));
}

/* Letters after `%p` say how to print what it points to. The kernel has done that already, unless they ask for a
 * function or for the address itself. */
static void pointer_add(Message *message, const Conversion *conversion) {
    Bytes *rest = &message->format;
    uint8_t kind = rest->size > 0 && isalnum(rest->at[0]) ? rest->at[0] : 'x';
    while (rest->size > 0 && isalnum(rest->at[0])) *rest = bytes_after(*rest, 1);
    if (strchr("sSfFxKe", kind))
        address_add(message->printk, message->text, argument_take(message, message->printk->dat->long_size),
                    strchr("sSfF", kind), kind == 'S' || kind == 'F');
    else
        padded_add(message->text, conversion, "", 0, cursor_utf8z(&message->arguments));
}

static void conversion_add(Message *message) {
    Conversion conversion = conversion_take(message);
    if (message->format.size == 0) return;
    uint8_t letter = message->format.at[0];
    message->format = bytes_after(message->format, 1);
    if (letter == 's') {
        Bytes string = cursor_utf8z(&message->arguments);
        if (conversion.precision >= 0) string.size = MIN(string.size, (size_t)conversion.precision);
        padded_add(message->text, &conversion, "", 0, string);
    } else if (letter == 'c') {
        padded_add(message->text, &conversion, "", 0, cursor_bytes(&message->arguments, 1));
    } else if (letter == 'p') {
        pointer_add(message, &conversion);
    } else if (letter && strchr("diuxXo", letter)) {
        number_add(message, &conversion, letter);
    } else {
        text_add_char(message->text, (char)letter);
    }
}

static uint64_t address_of(const DatFile *dat, Bytes record, TracepointField field) {
    Cursor in = cursor_of(tracepoint_bytes(record, &field));
    return dat_uint(dat, &in, dat->long_size);
}

void printk_print(Printk *printk, const TracepointFormat *format, Bytes record, Text *text) {
    TracepointField plain = tracepoint_field(format, "str"), arguments = tracepoint_field(format, "buf");
    uint64_t address = address_of(printk->dat, record, plain.size ? plain : tracepoint_field(format, "fmt"));
    uint32_t index = map_get(&printk->format_indexes, 0, address);
    address_add(printk, text, address_of(printk->dat, record, tracepoint_field(format, "ip")), true, false);
    text_add(text, ": ");
    if (index == NONE) {
        text_addf(text, "(the file lacks the format at 0x%" PRIx64 ")", address);
        return;
    }
    if (plain.size) {
        text_add_bytes(text, printk->formats.at[index]);
        return;
    }
    Bytes bytes = bytes_after(record, MIN(arguments.offset, record.size));
    Message message = {printk, printk->formats.at[index], cursor_of(bytes), bytes.at, text};
    while (message.format.size > 0 && text->size < MOST_MESSAGE_BYTES && !message.arguments.failed) {
        text_add_bytes(text, bytes_split(&message.format, '%'));
        size_t size = text->size;
        conversion_add(&message);
        if (message.arguments.failed) text->size = size;
    }
}
