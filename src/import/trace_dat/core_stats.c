/* The kernel's counts for each buffer, which trace-cmd copies from `per_cpu/cpuN/stats` when it stops. */
#include "base/number.h"
#include "import/trace_dat/file.h"

CoreStats dat_core_stats(const DatFile *dat) {
    CoreStats stats = {0};
    bool is_main = true;
    VEC_EACH(const TextOption, option, dat->options) {
        int64_t cpu = NULL_INT, events = 0;
        for (Bytes text = option->text; option->id == OPTION_CORE_STATS && text.size > 0;) {
            Bytes value = bytes_split(&text, '\n'), name = bytes_split(&value, ':');
            int64_t number = MIN(MAX(parse_scaled(bytes_trim(value), 0), 0), (int64_t)1 << 36);
            is_main &= !bytes_are(name, "Buffer");
            if (bytes_are(name, "CPU")) cpu = number;
            if (bytes_are(name, "entries") || bytes_are(name, "read events")) events += number;
            if (bytes_are(name, "overrun")) stats.overwritten += number;
            if (bytes_are(name, "commit overrun") || bytes_are(name, "dropped events")) stats.dropped += number;
        }
        if (is_main && events > 0 && cpu >= 0 && cpu < LIMIT_CORES)
            *VEC_ADD(dat->arena, &stats.busy_cores) = (uint32_t)cpu;
    }
    return stats;
}
