#include "analysis/heap/heap_stats.h"
#include "report/command.h"
#include "report/headline.h"

typedef HeapFilter Options;

static const Option option_list[] = {{AS_NUMBER_PLUS_1(snapshot_plus_1), "snapshot", "N",
                                      "The snapshot with this number (default: the last)", OPTION_NARROWS},
                                     TYPE_OPTION(type),
                                     {0}};

static const char *heap_headline(const AnalysisContext *context, const void *options) {
    const Trace *trace = context->trace;
    const HeapSnapshotTable *snapshots = &trace->heap_snapshot;
    const HeapTypeTable *types = &trace->heap_type;
    IndexVec rows = heap_types_chosen(context, *(const Options *)options);
    if (rows.count == 0) return NULL;
    uint32_t largest = rows.at[0], snapshot = types->snapshot_id[largest];
    Text text = headline_begin(context, snapshots->upid[snapshot]);
    text_addf(&text, "The heap holds %s%s in ", snapshots->complete[snapshot] ? "" : "at least ",
              label_bytes(snapshots->bytes[snapshot]).text);
    headline_add_count(&text, snapshots->count[snapshot], "object");
    text_addf(&text, "; %s of that is %s", headline_share(context, types->bytes[largest], snapshots->bytes[snapshot]),
              types->type[largest] ? trace_text(trace, types->type[largest]) : "of types that the trace does not name");
    if (types->root_id[largest] != NONE)
        text_addf(&text, ", of which %s holds %s", heap_root_phrase(context, types->root_id[largest]),
                  headline_figure(context, value_int(types->root_bytes[largest]), UNIT_BYTES));
    if (snapshots->table.count > 1) text_addf(&text, " (snapshot %u)", snapshot);
    return headline_end(&text, 1);
}

static void heap_brief(Brief *brief) {
    const AnalysisContext *context = &brief->context;
    const Trace *trace = context->trace;
    const Options all = {0};
    if (!(brief->headline = heap_headline(context, &all))) return;
    uint32_t snapshot = snapshot_chosen(context, all);
    brief_narrow(brief, trace->heap_snapshot.upid[snapshot]);
    brief_set_time_series(brief, heap_stats_intervals(context, brief->interval_ns), "bytes");
    IndexVec rows = heap_types_chosen(context, all);
    EACH_LEADING(const uint32_t, row, brief, rows) {
        brief_add_leader(brief, ratio_of(trace->heap_type.bytes[*row], trace->heap_snapshot.bytes[snapshot]),
                         trace_text(trace, trace->heap_type.type[*row]));
    }
}

// clang-format off
#define SECTIONS(S) \
    S(snapshots, heap_stats_snapshots(context), "Snapshots") \
    S(types, heap_stats_types(context, *options), "Types, by their own size", MAIN_TABLE) \
    S(retainers, heap_stats_retainers(context, *options), "Types, by what they keep alive") \
    S(roots, heap_stats_roots(context, *options), "Roots, by what they keep alive", .text_rows = 5) \
    S(tree, heap_stats_tree(context, *options), "What keeps what alive", NOT_IN_TEXT) \
    S(path, heap_stats_path(context, *options), "From a root to the largest type", .text_rows = 33)
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_heap = {
    "heap",
    "What a .NET heap holds, and what keeps it alive",
    .about =
        "It reads a snapshot of the heap. An object retains itself and all that would be freed with it. The change of a "
        "type is from the snapshot before, where the process has one. With --type, the roots and the path are those "
        "that lead to these types.",
    .example = "weft heap app.nettrace --type System.String",
    .options = {option_list, sizeof(Options)},
    .shows_no_names = true,
    .parts = PART(HEAP),
    .headline = heap_headline,
    .missing =
        "The trace has no heap snapshot. To take one: weft record --heap on Linux, or dotnet-trace collect -p PID --providers "
        "Microsoft-Windows-DotNETRuntime:0x1980001:5",
    .missing_in_java =
        "A flight recording has no heap snapshot. `weft gc` has the size of the heap, and `weft allocs` what is allocated.",
    .sections = sections,
    .brief_title = "Heap",
    .brief = heap_brief,
};
