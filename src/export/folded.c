/* Folded stacks, as flame graph scripts read them: `outer;inner weight`, a line for each stack. */
#include "analysis/profile/names.h"
#include "export/export.h"

static void weight_write(Sink *sink, const Profile *profile, int64_t weight) {
    text_add_char(&sink->text, ' ');
    sink_add_decimal(sink, (uint64_t)weight, (uint64_t)profile->scale);
    text_add_char(&sink->text, '\n');
    sink_pause(sink);
}

void folded_write(Export *export) {
    Text *text = &export->sink->text;
    Profile profile = profile_new(&export->context, export->profile);
    export_take_weighed(export, profile.rows);
    IndexVec path = {0};
    for (uint32_t stack = 0; stack < profile.stacks->table.count; stack++) {
        if (profile.self[stack] <= 0) continue;
        stack_path_of(text->arena, profile.stacks, stack, &path);
        for (size_t i = path.count; i-- > 0;) {
            folded_frame_write(text, export->trace, profile.stacks, path.at[i]);
            if (i > 0) text_add_char(text, ';');
        }
        weight_write(export->sink, &profile, profile.self[stack]);
    }
    if (profile.stackless <= 0) return;
    text_add(text, "[no stack]");
    weight_write(export->sink, &profile, profile.stackless);
}
