#include "analysis/profile/line_costs.h"
#include "analysis/profile/module_names.h"
#include "base/lines.h"
#include "base/number.h"
#include "load/binary_frames.h"
#include "report/headline.h"
#include "report/missing_names.h"
#include "report/weights.h"
#include "symbols/elf_file.h"
#include "symbols/fetch.h"

typedef struct {
    WeightOptions weights;
    WordVec at;
    IntVec addresses;
    IndexVec locations; /* of each address's innermost frame */
    const LoadRequest *load;
} Options;

static const Option option_list[] = {
    WEIGHT_OPTIONS(weights),
    {AS_WORDS(at), "at", "ADDRESS,...",
     "Look these hexadecimal addresses up in a program or library, which is given in place of a trace",
     OPTION_REPEATS | OPTION_NAMES_FILE},
    {0}};

static bool wants_frames(const Report *report) { return ((const Options *)report->options)->at.count > 0; }
static bool wants_modules(const Report *report) { return !wants_frames(report); }

static Status symbols_prepare(Report *report, Error *error) {
    Options *options = report->options;
    options->load = &report->shared.load;
    VEC_EACH(const char *const, list, options->at) {
        Bytes rest = bytes_of(*list);
        do {
            Bytes word = bytes_trim(bytes_split(&rest, ','));
            if (!parse_hex(word, (uint64_t *)VEC_ADD(report->arena, &options->addresses)))
                return error_set(error, STATUS_USAGE,
                                 "--at takes hexadecimal addresses, such as 0x1140,0x11a8, not '%.*s'", (int)word.size,
                                 word.at);
        } while (rest.size > 0);
    }
    return weights_prepare(report, &options->weights, error);
}

static Status symbols_begin(Report *report, Error *error) {
    Options *options = report->options;
    if (wants_modules(report)) {
        Status status = report_load(report, error);
        return status == STATUS_OK ? weights_begin(report, &options->weights, error) : status;
    }
    if (options->load->path_count != 1) return error_set(error, STATUS_USAGE, "--at takes one program or library");
    const Trace *trace;
    Status status =
        binary_frames_load(report->arena, options->load, options->addresses, &trace, &options->locations, error);
    if (status == STATUS_OK) report_use_trace(report, trace);
    return status;
}

static const char *frames_headline(const AnalysisContext *context, const Options *options) {
    const Trace *trace = context->trace;
    const SymbolSearchTable *searches = &trace->symbol_search;
    uint32_t last = searches->table.count - 1;
    size_t named = 0;
    VEC_EACH(const uint32_t, row, options->locations) named += trace->location.function[*row] != STR_NULL;
    Text text = {.arena = context->arena};
    text_addf(&text, "Named %s of ", label_count((int64_t)named).text);
    text_addf(&text, "%s address%s", label_count((int64_t)options->locations.count).text,
              options->locations.count == 1 ? "" : "es");
    if (searches->names_from[last]) text_addf(&text, ", from %s", trace_text(trace, searches->names_from[last]));
    if (searches->problem[last]) text_addf(&text, "; %s", trace_text(trace, searches->problem[last]));
    text_add_char(&text, '.');
    return text_string(&text);
}

static const char *symbols_headline(const AnalysisContext *context, const void *untyped) {
    const Options *options = untyped;
    if (options->at.count > 0) return frames_headline(context, options);
    ModuleNamesVec modules = module_names_find(context, options->weights.profile);
    if (modules.count == 0) return NULL;
    int64_t with_lines = 0, unnamed = 0;
    bool lacks_elf = false;
    VEC_EACH(const ModuleNames, module, modules) {
        with_lines += module->has_lines ? module->self : 0, unnamed += module->unnamed;
        lacks_elf |= !reads_elf_files && module->problem && module->symbols.path && symbol_file_is_elf(module->symbols);
    }
    return text_format(
        context->arena, "%s of the profile has the names that it needs, and %s is in modules with lines.%s",
        headline_share(context, modules.at->whole - unnamed, modules.at->whole),
        headline_share(context, with_lines, modules.at->whole),
        lacks_elf ? " This Weft reads no ELF files; the one for Linux does, and can save their names in a .weft file."
                  : "");
}

/* On a line of its own, so that it can be pasted. */
static void fetch_write(const Report *report, Output *out) {
    const Options *options = report->options;
    const char *fetch =
        wants_modules(report)
            ? missing_names_fetch(&report->context, module_names_find(&report->context, options->weights.profile),
                                  options->load)
            : NULL;
    if (fetch) output_line(out, STYLE_PLAIN, fetch);
}

static ResultTable *frames_result(const AnalysisContext *context, const Options *options) {
    static const ResultColumn columns[] = {
        {"address", UNIT_ADDRESS}, {"function", UNIT_FUNCTION}, {"file", UNIT_PATH}, {"line"}, {"inlined", UNIT_BOOL}};
    const Trace *trace = context->trace;
    ResultTable *result = RESULT_NEW(context->arena, columns, context->limit);
    VEC_EACH(const uint32_t, innermost, options->locations) {
        for (uint32_t row = *innermost; row != NONE; row = trace->location.inlined_into_id[row]) {
            Location location = locations_get(trace, row);
            RESULT_ADD(result, CELL(trace, location, address, row), trace_str(trace, location.function),
                       trace_str(trace, location.file), line_value(location.line), value_int(location.is_inlined));
        }
    }
    return result;
}

// clang-format off
#define SECTIONS(S) \
    S(modules, module_names_result(context, options->weights.profile), "Modules", MAIN_TABLE, .text_rows = 25, .applies = wants_modules) \
    S(frames, frames_result(context, options), "Frames", MAIN_TABLE, .text_rows = SIZE_MAX, .applies = wants_frames, "at")
// clang-format on
DEFINE_SECTIONS(SECTIONS);

const Command command_symbols = {
    "symbols",
    "Where each module's names came from, or why it has none",
    .about =
        "A module's unnamed share is that of the stacks in which its missing names hide what ran. With --at it gives the "
        "function, file and line of each address, and of each call that was inlined there, innermost first. An ELF file "
        "takes the addresses that its linker gave, and a PE or PDB file takes offsets from the image's base.",
    .example = "weft symbols app.etl --symbols 'srv*/var/cache/symbols*https://msdl.microsoft.com/download/symbols'",
    .operands = "TRACE... | BINARY",
    .options = {option_list, sizeof(Options)},
    .loads_itself = true,
    .parts = PART(STACKS),
    .prepare = symbols_prepare,
    .begin = symbols_begin,
    .headline = symbols_headline,
    .missing = NO_SAMPLES,
    .sections = sections,
    .picture = fetch_write,
    .explains_names = true,
};
