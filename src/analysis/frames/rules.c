#include "analysis/frames/rules.h"

#include <inttypes.h>

#include "analysis/frames/growth.h"
#include "analysis/frames/task_stats.h"
#include "analysis/profile/sites.h"

static bool is_hitch(int64_t dur, int64_t median_dur) {
    return (dur / 2 >= median_dur && dur - median_dur >= 8LL * NS_PER_MS) ||
           (dur / 4 >= median_dur && dur - median_dur >= NS_PER_MS);
}

/* Names up to two that each explain a fifth of the excess. */
static void add_growth(const Inquiry *inquiry, RankedFrame frame, int64_t excess_dur, Text *message) {
    const GrowthVec *grown = growth_find(inquiry, &frame, 1);
    size_t named = 0;
    for (; named < MIN(grown->count, 2) && growth_self_dur(&grown->at[named]) >= excess_dur / 5; named++)
        text_addf(message, named ? " and %s by %s" : "; in it %s grew by %s",
                  function_short_name(inquiry->arena, trace_text(inquiry->trace, grown->at[named].here.name)),
                  label_dur(growth_self_dur(&grown->at[named])).text);
    if (named == 0) text_add(message, "; no one zone explains it");
}

void rule_hitches(const Inquiry *inquiry, FindingVec *found) {
    enum { LEAST_FRAMES = 3 };
    const FrameTable *frames = &inquiry->trace->frame;
    SeriesVec leading = series_leading(inquiry);
    for (size_t i = 0; i < leading.count; i++) {
        const Series *series = &leading.at[i];
        int64_t median_dur = frames->dur[series->median], count = 0, stake_dur = 0;
        for (; (size_t)count < series->longest.count && is_hitch(frames->dur[series->longest.at[count]], median_dur);
             count++)
            stake_dur += frames->dur[series->longest.at[count]] - median_dur;
        if (count == 0 || series->rows.count < LEAST_FRAMES) continue;
        uint32_t worst = series->longest.at[0];
        Text message = {.arena = inquiry->arena};
        text_addf(&message, "%s of %s frames hitched", label_count(count).text,
                  label_count((int64_t)series->rows.count).text);
        if (inquiry->trace->process.table.count > 1)
            text_addf(&message, " in %s", finding_subject(inquiry, series->upid));
        text_addf(&message, ". Frame %" PRId64 ", at %s, took %s against a median of %s", frames->number[worst],
                  finding_time(inquiry, frames->ts[worst]).text, label_dur(frames->dur[worst]).text,
                  label_dur(median_dur).text);
        add_growth(inquiry, (RankedFrame){worst, series->median}, frames->dur[worst] - median_dur, &message);
        finding_add_message(found,
                            (Finding){"hitch", SEVERITY_WARNING, series->upid, stake_dur,
                                      frame_span(inquiry->trace, worst), .command = "frames",
                                      text_format(inquiry->arena, "--frame %" PRId64, frames->number[worst])},
                            &message);
    }
}

void rule_critical_tasks(const Inquiry *inquiry, FindingVec *found) {
    enum { LEAST_FRAMES = 2, MOST_NAMED = 3 };
    const double least_share_of_frames = 0.5;
    const Sheet *names = task_stats_names(inquiry);
    Text message = {.arena = inquiry->arena};
    int64_t stake_dur = 0;
    for (size_t row = 0, named = 0; row < names->row_count && named < MOST_NAMED; row++) {
        double share = sheet_real(names, row, "critical_share");
        if (share < least_share_of_frames || sheet_int(names, row, "critical_frames") < LEAST_FRAMES) continue;
        text_addf(&message, named++ ? "; %s of %s, for %s" : "%s is on the critical path of %s of frames, for %s",
                  sheet_text(names, row, "name"), label_share(share).text,
                  label_dur(sheet_int(names, row, "critical_dur")).text);
        stake_dur = MAX(stake_dur, sheet_int(names, row, "critical_dur"));
    }
    if (message.size > 0)
        finding_add_message(
            found, (Finding){"critical_tasks", SEVERITY_INFO, NONE, stake_dur, .command = "tasks", .comes_last = true},
            &message);
}
