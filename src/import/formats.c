#include "import/formats.h"

#include "import/capture/capture.h"
#include "import/chrome/chrome.h"
#include "import/counters/counters.h"
#include "import/ctf/ctf.h"
#include "import/etl/etl.h"
#include "import/firefox/firefox.h"
#include "import/ftrace/ftrace.h"
#include "import/jfr/jfr.h"
#include "import/method_log/method_log.h"
#include "import/nettrace/nettrace.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/profiles/profiles.h"
#include "import/saved/saved.h"
#include "import/spans/spans.h"
#include "import/trace_dat/trace_dat.h"
#include "import/zones/zones.h"

/* Those that are hardest to mistake come first. */
const Format formats[] = {
    {"weft", saved_probe},
    {"nettrace", nettrace_probe, nettrace_read, .cut_slices = CUT_SLICES_FEW},
    {"jfr", jfr_probe, jfr_read, jfr_joins},
    {"zones", zone_file_probe, zone_file_read},
    {"etl", etl_probe, etl_read, etl_joins, etl_expand, .cut_slices = CUT_SLICES_ANY},
    {"ctf", ctf_probe, ctf_read, ctf_joins, .gather = ctf_gather, .cut_slices = CUT_SLICES_FEW},
    {"method-log", method_log_probe, method_log_read},
    {"capture", capture_probe, capture_read},
    {"perf", perf_probe, perf_read, .expand = perf_expand, .gather = perf_gather, .cut_slices = CUT_SLICES_FEW},
    {"firefox", firefox_probe, firefox_read, .cut_slices = CUT_SLICES_ANY},
    {"trace-dat", trace_dat_probe, trace_dat_read, .expand = trace_dat_expand, .cut_slices = CUT_SLICES_FEW},
    {"otlp", otlp_probe, spans_read, spans_join},
    {"jaeger", jaeger_probe, spans_read, spans_join},
    {"chrome", chrome_probe, chrome_read, .cut_slices = CUT_SLICES_FEW, chrome_reads_early},
    {"speedscope", speedscope_probe, speedscope_read},
    {"cpuprofile", cpuprofile_probe, cpuprofile_read},
    {"pprof", pprof_probe, pprof_read},
    {"perfetto", perfetto_probe, perfetto_read, .cut_slices = CUT_SLICES_FEW},
    {"perf-script", perf_script_probe, perf_script_read, .cut_slices = CUT_SLICES_FEW},
    {"ftrace", ftrace_probe, ftrace_read, .expand = ftrace_expand, .cut_slices = CUT_SLICES_FEW},
    {"harvester", harvester_log_probe, harvester_log_read, .companion = true},
    {"pcm", pcm_probe, pcm_read, .companion = true},
    {"perf-stat", perf_stat_probe, perf_stat_read, .companion = true},
    {"folded", folded_probe, folded_read},
};

const size_t format_count = COUNT_OF(formats);

const Format *format_named(const char *name) {
    for (size_t i = 0; i < format_count; i++)
        if (strcmp(formats[i].name, name) == 0) return &formats[i];
    return NULL;
}

const Format *format_probe(Bytes bytes) {
    for (size_t i = 0; i < format_count; i++)
        if (formats[i].probe(bytes)) return &formats[i];
    return NULL;
}

const char *format_names(Arena *arena) {
    Text names = {.arena = arena};
    for (size_t i = 0; i < format_count; i++) text_addf(&names, "%s%s", i ? ", " : "", formats[i].name);
    return text_string(&names);
}
