#include "export/chrome_sums.h"

#include "base/units.h"

static double us_of(int64_t ns) { return (double)ns / NS_PER_US; }

/* The row of the lane's piece that is the `nth`, from 0, to start at a time; NONE if there is none. */
static uint32_t row_starting_at(const ChromeSums *sums, int64_t at_ts, size_t nth) {
    const int64_t *ts = table_cells_named(trace_table(sums->trace, subject_table(sums->lane->subject)), "ts");
    IndexVec rows = sums->lane->rows;
    size_t low = 0;
    for (size_t high = rows.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (ts[rows.at[middle]] < at_ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low + nth < rows.count && ts[rows.at[low + nth]] == at_ts ? rows.at[low + nth] : NONE;
}

bool chrome_sums_shares_start(const ChromeSums *sums, const Piece *piece) {
    return row_starting_at(sums, piece->ts, 1) != NONE ||
           (sums->open.count > 0 && sums->open.at[sums->open.count - 1].end_ts > piece->ts &&
            row_starting_at(sums, piece->ts, 0) != piece->row);
}

static bool ends_fit(const double *starts, double dur_us, const double *limits) {
    return starts[0] + dur_us <= limits[0] && starts[1] + dur_us <= limits[1];
}

/* Lowers the limits to where the next piece starts, if this one touches it. Where a begin and an end of one name tie,
 * speedscope takes the begin first, which goes wrong among nested slices; such an end must come strictly before. */
static void next_start_limit(const ChromeSums *sums, const Piece *piece, bool ends_with_parent, const double *starts,
                             double *limits) {
    const SliceTable *slices = &sums->trace->slice;
    bool is_nested = subject_table(sums->lane->subject) == TABLE_SLICE &&
                     (ends_with_parent || slices->self_dur[piece->row] < slices->dur[piece->row]);
    double next_us = us_of(piece->end_ts - sums->origin_ts), nexts[] = {next_us, next_us - sums->first_us};
    if (!is_nested && ends_fit(starts, us_of(piece->end_ts - piece->ts), nexts)) return;
    uint32_t next = row_starting_at(sums, piece->end_ts, 0);
    for (size_t i = 0; i < COUNT_OF(nexts) && next != NONE; i++)
        limits[i] = MIN(limits[i], is_nested && slices->name[next] == piece->name ? nextafter(nexts[i], 0) : nexts[i]);
}

double chrome_sums_dur_us(ChromeSums *sums, const Piece *piece) {
    const double most_cut_us = 0.00045;
    double ts_us = us_of(piece->ts - sums->origin_ts), exact_us = us_of(piece->end_ts - piece->ts), dur_us = exact_us;
    if (isnan(sums->first_us)) sums->first_us = ts_us;
    if (piece->end_ts == piece->ts) return NAN;
    while (sums->open.count > 0 && sums->open.at[sums->open.count - 1].end_ts <= piece->ts) sums->open.count--;
    const SummedEnd *parent = sums->open.count > 0 ? &sums->open.at[sums->open.count - 1] : NULL;
    bool ends_with_parent = parent && parent->end_ts == piece->end_ts;
    double starts[] = {ts_us, ts_us - sums->first_us}, limits[] = {INFINITY, INFINITY};
    if (ends_with_parent) memcpy(limits, parent->ends, sizeof limits);
    next_start_limit(sums, piece, ends_with_parent, starts, limits);
    if (!ends_fit(starts, dur_us, limits)) {
        double too_long_us = dur_us;
        dur_us = MAX(MIN(limits[0] - starts[0], limits[1] - starts[1]), exact_us - most_cut_us);
        if (!ends_fit(starts, dur_us, limits)) dur_us = exact_us - most_cut_us;
        for (double middle; (middle = dur_us + (too_long_us - dur_us) / 2) > dur_us && middle < too_long_us;)
            *(ends_fit(starts, middle, limits) ? &dur_us : &too_long_us) = middle;
    }
    *VEC_ADD(sums->arena, &sums->open) = (SummedEnd){piece->end_ts, {starts[0] + dur_us, starts[1] + dur_us}};
    return dur_us < exact_us ? dur_us : NAN;
}
