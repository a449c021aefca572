/* Markers: atrace's text, such as `B|pid|name`, and the tracepoints by which drivers say the same. */
#include "base/number.h"
#include "decode/chrome/trace_event.h"
#include "decode/linux/kernel.h"
#include "os/search.h"

/* A name may itself have `|`, so the number after it is taken from the end. Android may put a category after that. */
static double last_number(Bytes *text) {
    for (int tries = 0; tries < 2; tries++) {
        const uint8_t *bar = text->size ? os_memrchr(text->at, '|', text->size) : NULL;
        if (!bar) break;
        double number = parse_real(bytes_between(bar + 1, text->at + text->size));
        *text = bytes_between(text->at, bar);
        if (!isnan(number)) return number;
    }
    return NAN;
}

/* `text` is what follows the pid, and `value` a counter's or the cookie that joins a begin to its end. */
static bool marker_add(Kernel *kernel, int64_t ts, int32_t tid, int64_t phase, int32_t pid, Bytes text, double value) {
    static const char phases[] = "CBEISFGHN";
    static const uint8_t kinds[] = {KERNEL_READING,     KERNEL_BEGIN,       KERNEL_END,
                                    KERNEL_INSTANT,     KERNEL_ASYNC_BEGIN, KERNEL_ASYNC_END,
                                    KERNEL_TRACK_BEGIN, KERNEL_TRACK_END,   KERNEL_TRACK_INSTANT};
    const char *letter = phase > 0 && phase <= 'Z' ? strchr(phases, (int)phase) : NULL;
    if (!letter) return false;
    KernelEvent event = {ts, tid, pid, kinds[letter - phases], .cpu = NULL_U16, .value = value};
    if (event.kind != KERNEL_END && (pid < 0 || isnan(value))) return false;
    Strings *strings = &kernel->pass->trace->strings;
    Bytes track = event.kind >= KERNEL_TRACK_BEGIN ? bytes_split(&text, '|') : text;
    if (event.kind != KERNEL_END && event.kind != KERNEL_TRACK_END)
        event.name = strings_add(strings, text.size ? text : track);
    if (event.kind >= KERNEL_TRACK_BEGIN)
        event.id = kernel_track_id(strings_add(strings, track), (uint32_t)(event.id >> 32 ^ event.id * 0x9e3779b9u));
    else if (event.kind >= KERNEL_ASYNC_BEGIN)
        event.id = id_combine(event.id, event.name);
    kernel_add(kernel, event);
    return true;
}

bool kernel_add_marker(Kernel *kernel, int64_t ts, int32_t tid, Bytes text) {
    text = bytes_trim(text);
    Bytes phase = bytes_split(&text, '|');
    if (phase.size != 1) return false;
    int32_t pid = kernel_tid(parse_scaled(bytes_trim(bytes_split(&text, '|')), 0));
    double value = strchr("CSFGH", phase.at[0]) ? last_number(&text) : 0;
    return marker_add(kernel, ts, tid, phase.at[0], pid, text, value);
}

bool kernel_add_driver_marker(Kernel *kernel, int64_t ts, int32_t tid, int64_t phase, int32_t pid, Bytes name,
                              int64_t value) {
    return marker_add(kernel, ts, tid, phase, pid, name, (double)value);
}
