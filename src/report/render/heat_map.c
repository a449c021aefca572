#include "report/render/heat_map.h"

#include "analysis/sched/cores.h"
#include "base/units.h"
#include "report/render/chart.h"

enum { LABEL_WIDTH = 5, USUAL_BANDS = 4 };

typedef struct {
    const AnalysisContext *context;
    Lanes lanes;
    size_t count;        /* of intervals so far */
    VEC(uint8_t) shades; /* by interval, then lane */
} Heat;

/* After the five shades of busy. */
enum { SHADE_OTHER = 5, SHADE_UNKNOWN };

static void heat_add(void *context, CoreCells in) {
    Heat *heat = context;
    heat->lanes = *in.lanes;
    heat->count++;
    int64_t dur = MAX(span_dur(in.span), 1);
    for (size_t lane = 0, next = 0; lane < in.lanes->count; lane++) {
        int64_t durs[OWNER_COUNT] = {0};
        for (; next < in.count && in.cells[next].lane == lane; next++)
            durs[owner_of(heat->context, in.cells[next].utid)] += in.cells[next].running_dur;
        double busy = (double)durs[OWNER_PROCESS] / (double)dur;
        uint8_t shade = busy < 0.05 ? 0 : (uint8_t)MIN(1 + busy * 4, 4);
        if (shade == 0 && durs[OWNER_OTHER] >= dur / 4 + 1) shade = SHADE_OTHER;
        if (shade == 0 && durs[OWNER_UNKNOWN] > dur / 2) shade = SHADE_UNKNOWN;
        *VEC_ADD(heat->context->arena, &heat->shades) = shade;
    }
}

static void shade_add(Output *out, uint8_t shade, uint8_t before) {
    static const char *const marks[] = {"·", "░", "▒", "▓", "█", "o", "?"};
    static const Style styles[] = {STYLE_FAINT, STYLE_ACCENT, STYLE_GOOD, STYLE_WARNING,
                                   STYLE_HOT,   STYLE_PLAIN,  STYLE_FAINT};
    if (shade != before) output_style(out, STYLE_PLAIN), output_style(out, styles[MIN(shade, SHADE_UNKNOWN)]);
    text_add(&out->text, marks[MIN(shade, SHADE_UNKNOWN)]);
}

static void band_show(Output *out, const Heat *heat, const Intervals *intervals, size_t first, size_t end) {
    for (uint32_t lane = 0; lane < heat->lanes.count; lane++) {
        text_addf(&out->text, "%*d ", LABEL_WIDTH - 1, heat->lanes.cpu[lane]);
        for (size_t i = first; i < end; i++)
            shade_add(out, heat->shades.at[i * heat->lanes.count + lane],
                      i == first ? UINT8_MAX : heat->shades.at[(i - 1) * heat->lanes.count + lane]);
        output_style(out, STYLE_PLAIN);
        text_add_char(&out->text, '\n');
    }
    output_pad(out, LABEL_WIDTH);
    chart_add_axis(out, (Span){intervals_span(intervals, first).start_ts, intervals_span(intervals, end - 1).end_ts},
                   end - first);
    text_add_char(&out->text, '\n');
}

/* With no --interval it is as fine as fits the width; with one, it wraps into bands. */
void heat_map_write(const Report *report, Output *out) {
    const AnalysisContext *context = &report->context;
    if (context->trace->sched.table.count == 0) return;
    size_t width = MAX(out->width ? out->width : output_prose_width(out), LABEL_WIDTH + 20) - LABEL_WIDTH;
    int64_t interval_ns = report->shared.interval_ns ? report->shared.interval_ns : chart_interval_ns(context, width);
    Intervals intervals = intervals_new(context, interval_ns, 0), shown = intervals;
    if (report->shared.limit != SIZE_MAX) shown.count = MIN(shown.count, USUAL_BANDS * width);
    Heat heat = {context};
    cores_sweep(context, shown, false, heat_add, &heat);
    if (heat.lanes.count == 0) return;
    output_title(out, text_format(report->arena, "Each core, in steps of %s", label_dur(intervals.dur).text));
    for (size_t first = 0; first < heat.count; first += width)
        band_show(out, &heat, &intervals, first, MIN(first + width, heat.count));
    output_paragraph(out, STYLE_FAINT, 0,
                     text_format(report->arena, "Busy for under: · 5%%, ░ 25%%, ▒ 50%%, ▓ 75%%; █ more;%s ? unknown.%s",
                                 context->scope.has_thread ? " o with others;" : "",
                                 shown.count < intervals.count ? " For the rest, use --time or --limit all." : ""));
}
