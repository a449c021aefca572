#include "decode/linux/tracepoint.h"

#include <inttypes.h>

#include "base/number.h"

/* What the bits of a thread's state mean has changed with the kernel's version, and the format tells:
 * `__print_flags(REC->prev_state & (1024-1), "|", { 1, "S"} , { 0x0002, "D" })`. */
static void state_letters_parse(Tracepoint *tracepoint) {
    Bytes text = tracepoint->format.print_format;
    const uint8_t *start = bytes_find(text, "__print_flags(");
    if (!start) return;
    text = bytes_between(start, text.at + text.size);
    for (bytes_split(&text, '{'); text.size > 0; bytes_split(&text, '{')) {
        Bytes letter = bytes_split(&text, '}'), number = bytes_trim(bytes_split(&letter, ','));
        uint64_t bit = (uint64_t)parse_scaled(number, 0);
        if (bytes_start_with(number, bytes_of("0x")) && !parse_hex(number, &bit)) continue;
        bytes_split(&letter, '"');
        if (letter.size > 0 && bit <= UINT32_MAX && __builtin_popcountll(bit) == 1)
            tracepoint->state_letters[__builtin_ctzll(bit)] = (char)letter.at[0];
    }
    /* Linux 4.14 writes the bit's number, against its own format. It alone has both the state I and this mask. */
    tracepoint->state_is_index =
        tracepoint->state_letters[7] == 'I' && bytes_find(tracepoint->format.print_format, "& 0x1000 ?");
}

Tracepoint *tracepoint_new(Arena *arena, Bytes format_text, unsigned long_size) {
    Tracepoint *tracepoint = ARENA_NEW(arena, Tracepoint);
    TracepointFormat format = tracepoint_format_parse(arena, format_text, long_size);
    KernelMeaning meaning = kernel_meaning(format.name);
    *tracepoint = (Tracepoint){format,
                               meaning,
                               tracepoint_field(&format, "common_flags"),
                               tracepoint_field(&format, meaning == MEANS_SWITCH ? "next_comm" : "comm"),
                               tracepoint_field(&format, meaning == MEANS_SWITCH ? "next_pid" : "pid"),
                               tracepoint_field(&format, "prev_comm"),
                               tracepoint_field(&format, "prev_pid"),
                               tracepoint_field(&format, "prev_state")};
    if (meaning == MEANS_SWITCH) state_letters_parse(tracepoint);
    return tracepoint;
}

static uint8_t state_of(const Tracepoint *tracepoint, int64_t bits) {
    if (bits == NULL_INT || !tracepoint->state_letters[0]) return kernel_state_of(bits);
    if (tracepoint->state_is_index && bits >= 1 && bits <= 8) bits = 1 << (bits - 1);
    uint8_t letters[sizeof tracepoint->state_letters];
    size_t count = 0;
    for (uint32_t rest = (uint32_t)bits; rest; rest &= rest - 1) {
        letters[count] = (uint8_t)tracepoint->state_letters[__builtin_ctz(rest)];
        count += letters[count] != 0;
    }
    return count > 0 ? kernel_state_of_text((Bytes){letters, count}) : STATE_READY;
}

static void switch_take(TracepointReader *reader, const Tracepoint *tracepoint, KernelEvent in, Bytes record) {
    Kernel *kernel = reader->kernel;
    int32_t to_tid = kernel_tid(tracepoint_int(record, &tracepoint->tid));
    in.tid = kernel_tid(tracepoint_int(record, &tracepoint->from_tid));
    if (in.tid == NO_TID || to_tid == NO_TID) {
        pass_note(kernel->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
        return;
    }
    Bytes from_name = tracepoint_text(record, &tracepoint->from_name);
    if (reader->knows_tasks)
        kernel_name_task(kernel, in.tid, from_name);
    else
        kernel_see_task(kernel, in.ts, in.tid, 0, from_name, SEEN_THEN);
    kernel_add_switch(kernel, in, state_of(tracepoint, tracepoint_int(record, &tracepoint->from_state)), to_tid,
                      tracepoint_text(record, &tracepoint->name));
}

/* Adds ` name=value`, unless the field is neither a text, a number nor the address of a known function. */
static void field_print(TracepointReader *reader, const TracepointField *field, Bytes record) {
    enum { MOST_TEXT_BYTES = 1024 };
    Text *text = &reader->printed;
    int64_t number = tracepoint_int(record, field);
    Bytes value = field->is_text ? tracepoint_text(record, field) : (Bytes){0};
    if (field->is_pointer && number != NULL_INT && reader->symbols)
        value = kernel_function_name(reader->symbols, (uint64_t)number);
    if (value.size == 0 && (number == NULL_INT || field->is_pointer)) return;
    if (text->size > 0) text_add_char(text, ' ');
    text_add_bytes(text, (Bytes){field->name.at, MIN(field->name.size, MOST_TEXT_BYTES)});
    text_add_char(text, '=');
    if (value.size > 0)
        text_add_bytes(text, (Bytes){value.at, MIN(value.size, MOST_TEXT_BYTES)});
    else if (bytes_are(field->name, "clone_flags"))
        text_addf(text, "%" PRIx64, (uint64_t)number);
    else
        text_add_int(text, number);
}

/* Returns the fields as the kernel would print them, near enough for kernel_add_printed(). They hold until the next
 * call. A system call needs only its number, which is its first field. */
static Bytes fields_print(TracepointReader *reader, const Tracepoint *tracepoint, Bytes record) {
    const TracepointFormat *format = &tracepoint->format;
    reader->printed.size = 0;
    for (size_t i = 0, own = 0; i < format->fields.count && format->fields.at[i].offset < record.size; i++) {
        const TracepointField *field = &format->fields.at[i];
        if (own == 0 && tracepoint_field_is_common(field)) continue;
        if (own++ == 0 && i + 1 == format->fields.count && field->is_text) return tracepoint_text(record, field);
        field_print(reader, field, record);
        if (tracepoint->meaning == MEANS_CALL) break;
    }
    return text_bytes(&reader->printed);
}

void tracepoint_take(TracepointReader *reader, const Tracepoint *tracepoint, KernelEvent in, Bytes record) {
    Kernel *kernel = reader->kernel;
    KernelMeaning meaning = tracepoint->meaning;
    if (meaning == MEANS_NOTHING || (meaning == MEANS_LIFETIME && reader->knows_tasks)) return;
    int32_t tid = kernel_tid(tracepoint_int(record, &tracepoint->tid));
    if (meaning == MEANS_SWITCH) {
        switch_take(reader, tracepoint, in, record);
    } else if (meaning == MEANS_WAKE) {
        if (tracepoint_int(record, &tracepoint->flags) & KERNEL_IN_INTERRUPT) in.tid = NO_TID;
        kernel_add_wake(kernel, in, tid, tracepoint_text(record, &tracepoint->name));
    } else if (meaning == MEANS_EXIT && reader->knows_tasks) {
        kernel_add_exit(kernel, in, tid);
    } else {
        kernel_add_printed(kernel, in, tracepoint->format.name, fields_print(reader, tracepoint, record));
    }
}
