/* Kernel events and markers from their text. */
#include "base/number.h"
#include "decode/linux_kernel.h"
#include "decode/trace_event.h"
#include "decode/words.h"

static int32_t id_of(Bytes text) { return kernel_tid(parse_scaled(bytes_trim(text), 0)); }

/* A name may itself have `|`, so the number after it is taken from the end. Android may put a category after that. */
static double last_number(Bytes *text) {
    for (int tries = 0; tries < 2; tries++) {
        const uint8_t *bar = text->size ? memrchr(text->at, '|', text->size) : NULL;
        if (!bar) break;
        double number = parse_real(bytes_between(bar + 1, text->at + text->size));
        *text = bytes_between(text->at, bar);
        if (!isnan(number)) return number;
    }
    return NAN;
}

bool kernel_add_marker(Kernel *kernel, int64_t ts, int32_t tid, Bytes text) {
    static const char letters[] = "CBEISFGHN";
    static const uint8_t kinds[] = {KERNEL_READING,     KERNEL_BEGIN,       KERNEL_END,
                                    KERNEL_INSTANT,     KERNEL_ASYNC_BEGIN, KERNEL_ASYNC_END,
                                    KERNEL_ASYNC_BEGIN, KERNEL_ASYNC_END,   KERNEL_INSTANT};
    text = bytes_trim(text);
    Bytes form = bytes_split(&text, '|');
    const char *letter = form.size == 1 ? memchr(letters, form.at[0], sizeof letters - 1) : NULL;
    if (!letter) return false;
    KernelEvent event = {ts, tid, id_of(bytes_split(&text, '|')), kinds[letter - letters], .cpu = NULL_U16};
    if (event.kind == KERNEL_READING || event.kind >= KERNEL_ASYNC_BEGIN) event.value = last_number(&text);
    if (event.kind != KERNEL_END && (event.other == NO_TID || isnan(event.value))) return false;
    Bytes track = strchr("GHN", *letter) ? bytes_split(&text, '|') : text;
    Strings *strings = &kernel->pass->trace->strings;
    if (event.kind != KERNEL_END && *letter != 'H') event.name = strings_add(strings, text.size ? text : track);
    if (event.kind >= KERNEL_ASYNC_BEGIN) /* both ends have the cookie, and the track or else the name */
        event.id = id_combine(event.id, strings_add(strings, track));
    if (event.kind == KERNEL_BEGIN && event.other > 0 && kernel_task(kernel, tid)->pid == NULL_INT)
        kernel_task(kernel, tid)->pid = event.other;
    kernel_add(kernel, event);
    return true;
}

static uint8_t state_of_text(Bytes text) {
    if (text.size == 0 || is_digit(text.at[0])) return kernel_state_of(parse_scaled(text, 0));
    switch (text.at[0]) {
    case 'R': return STATE_READY;
    case 'D': return bytes_find(text, "N") ? STATE_ASLEEP : STATE_BLOCKED;
    case 'T':
    case 't': return STATE_STOPPED;
    case 'X':
    case 'x':
    case 'Z': return STATE_EXITED;
    default: return STATE_ASLEEP;
    }
}

/* trace-cmd's `name:tid [priority]`, and what follows it. */
static Bytes short_thread_take(Bytes text, Bytes *name, Bytes *tid) {
    const uint8_t *bracket = text.size ? memrchr(text.at, '[', text.size) : NULL,
                  *colon = bracket ? memrchr(text.at, ':', (size_t)(bracket - text.at)) : NULL;
    if (!colon) return (Bytes){0};
    *name = bytes_trim(bytes_between(text.at, colon));
    *tid = bytes_between(colon + 1, bracket);
    Bytes rest = bytes_between(bracket, text.at + text.size);
    bytes_split(&rest, ']');
    return bytes_trim(rest);
}

static void switch_add(Kernel *kernel, KernelEvent event, Bytes text) {
    enum { FROM_NAME, FROM_TID, STATE, TO_NAME, TO_TID, FIELD_COUNT };
    static const char *const names[] = {"prev_comm", "prev_pid", "prev_state", "next_comm", "next_pid"};
    Bytes fields[FIELD_COUNT];
    words_pick(text, names, fields, FIELD_COUNT);
    const uint8_t *arrow = fields[TO_TID].size ? NULL : bytes_find(text, " ==> ");
    if (arrow) {
        fields[STATE] = short_thread_take(bytes_between(text.at, arrow), &fields[FROM_NAME], &fields[FROM_TID]);
        short_thread_take(bytes_between(arrow + strlen(" ==> "), text.at + text.size), &fields[TO_NAME],
                          &fields[TO_TID]);
    }
    event.tid = id_of(fields[FROM_TID]);
    event.other = id_of(fields[TO_TID]);
    if (event.tid == NO_TID || event.other == NO_TID) {
        pass_note(kernel->pass, HEALTH_BAD_PAYLOAD, 1, NULL);
        return;
    }
    kernel_name_task(kernel, event.tid, fields[FROM_NAME]);
    kernel_add_switch(kernel, event, state_of_text(fields[STATE]), event.other, fields[TO_NAME]);
}

KernelMeaning kernel_meaning(Bytes name) {
    if (bytes_are(name, "sched_switch")) return MEANS_SWITCH;
    if (bytes_are(name, "sched_waking") || bytes_are(name, "sched_wakeup") || bytes_are(name, "sched_wakeup_new"))
        return MEANS_WAKE;
    if (bytes_are(name, "sched_process_exit")) return MEANS_EXIT;
    if (bytes_are(name, "task_newtask")) return MEANS_CLONE;
    if (bytes_are(name, "cpu_frequency")) return MEANS_FREQUENCY;
    if (bytes_are(name, "cpu_frequency_limits")) return MEANS_LIMITS;
    return bytes_are(name, "cpu_idle") ? MEANS_IDLE : MEANS_NOTHING;
}

void kernel_add_printed(Kernel *kernel, KernelEvent in, Bytes name, Bytes text) {
    enum { NAME, TID, STATE, CPU, LEAST, MOST, FLAGS, FIELD_COUNT };
    static const char *const names[] = {"comm", "pid", "state", "cpu_id", "min", "max", "clone_flags"};
    Bytes fields[FIELD_COUNT];
    KernelMeaning meaning = kernel_meaning(name);
    if (meaning == MEANS_SWITCH) switch_add(kernel, in, text);
    if (meaning <= MEANS_SWITCH) return;
    words_pick(text, names, fields, FIELD_COUNT);
    int64_t cpu = parse_scaled(fields[CPU], 0);
    uint64_t flags;
    if (meaning == MEANS_WAKE) {
        if (fields[TID].size == 0) short_thread_take(text, &fields[NAME], &fields[TID]);
        kernel_add_wake(kernel, in, id_of(fields[TID]), fields[NAME]);
    } else if (meaning == MEANS_EXIT) {
        kernel_add_exit(kernel, in, id_of(fields[TID]));
    } else if (meaning == MEANS_CLONE && parse_hex(fields[FLAGS], &flags)) {
        kernel_clone_task(kernel, in.tid, id_of(fields[TID]), flags);
    } else if (meaning == MEANS_FREQUENCY) {
        kernel_add_frequency(kernel, in.ts, cpu, parse_scaled(fields[STATE], 0));
    } else if (meaning == MEANS_IDLE) {
        kernel_add_idle(kernel, in.ts, cpu, parse_scaled(fields[STATE], 0));
    } else if (meaning == MEANS_LIMITS) {
        kernel_add_limits(kernel, in.ts, cpu, parse_real(fields[LEAST]), parse_real(fields[MOST]));
    }
}
