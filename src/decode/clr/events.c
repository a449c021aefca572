#include "decode/clr/events.h"

#include <strings.h>

#include "decode/clr/layouts.h"
#include "decode/payload/layout_spec.h"

static const struct {
    const char *name, *guid;
} providers[PROVIDER_COUNT] = {
    [RUNTIME] = {"Microsoft-Windows-DotNETRuntime", "e13c0d23-ccbc-4e12-931b-d9cc2eee27e4"},
    [RUNDOWN] = {"Microsoft-Windows-DotNETRuntimeRundown", "a669021c-c450-4609-a035-5af59af4df18"},
    [PRIVATE] = {"Microsoft-Windows-DotNETRuntimePrivate", "763fd754-7086-4dfe-95eb-c01a46faf4ca"},
    [STRESS] = {"Microsoft-Windows-DotNETRuntimeStress", "cc2bcbba-16b6-4cf3-8990-d74c2e8af500"},
    [SAMPLER] = {"Microsoft-DotNETCore-SampleProfiler", "3c530d44-97ae-513a-1e6d-783e8f8e03a9"},
    [EVENT_PIPE] = {"Microsoft-DotNETCore-EventPipe", NULL},
};

/* PROVIDER_COUNT if it is neither. LTTng leaves `Microsoft-Windows-` out. */
static Provider provider_find(const char *name, const char *guid) {
    Provider provider = 0;
    for (; provider < PROVIDER_COUNT; provider++)
        if (strcasecmp(name, providers[provider].name) == 0 ||
            (provider <= STRESS && strcmp(name, providers[provider].name + strlen("Microsoft-Windows-")) == 0) ||
            (providers[provider].guid && strcmp(guid, providers[provider].guid) == 0))
            break;
    return provider;
}

bool clr_is_provider(const char *provider) { return provider_find(provider, "") != PROVIDER_COUNT; }

void clr_describe(Trace *trace, Arena *scratch, unsigned pointer_size, EventTypeKey *type) {
    Provider provider = provider_find(trace_text(trace, type->provider), trace_text(trace, type->provider_guid));
    if (provider == PROVIDER_COUNT) return;
    type->provider = trace_intern(trace, providers[provider].name);
    if (providers[provider].guid) type->provider_guid = trace_intern(trace, providers[provider].guid);
    for (const ClrEventDecl *decl = clr_decls; decl < clr_decls + clr_decl_count; decl++) {
        if (decl->provider != provider || decl->id != type->event_id) continue;
        uint32_t layout = layout_spec_versioned(trace, scratch, decl->layouts, MOST_VERSIONS,
                                                type->version == NONE ? 0 : type->version, pointer_size);
        if (layout != NONE) type->layout = layout;
        if (layout != NONE || !type->name) type->name = trace_intern(trace, decl->name);
    }
}

/* LTTng puts any version but 0 after the name, as in `GCStart_V2`. NULL if there is no such event. */
static const ClrEventDecl *decl_named(const char *provider_name, const char *name, uint32_t *version) {
    Provider provider = provider_find(provider_name, "");
    if (strcmp(name, "Contention") == 0) name = "ContentionStart";
    size_t size = strlen(name);
    bool versioned =
        size > 3 && text_starts_with(name + size - 3, "_V") && name[size - 1] >= '0' && name[size - 1] <= '9';
    *version = versioned ? (uint32_t)(name[size - 1] - '0') : 0;
    Bytes bare = {(const uint8_t *)name, size - (versioned ? 3 : 0)};
    for (const ClrEventDecl *decl = clr_decls; decl < clr_decls + clr_decl_count; decl++)
        if (decl->provider == provider && bytes_equal(bytes_of(decl->name), bare)) return decl;
    return NULL;
}

uint32_t clr_layout_named(Trace *trace, Arena *scratch, unsigned pointer_size, const EventTypeKey *type) {
    uint32_t version;
    const ClrEventDecl *decl = decl_named(trace_text(trace, type->provider), trace_text(trace, type->name), &version);
    return decl ? layout_spec_versioned(trace, scratch, decl->layouts, MOST_VERSIONS, version, pointer_size) : NONE;
}

ClrKind clr_kind(const Trace *trace, uint32_t type) {
    const EventTypeTable *types = &trace->event_type;
    const ClrEventDecl *decl =
        decl_named(trace_text(trace, types->provider[type]), trace_text(trace, types->name[type]), &(uint32_t){0});
    return decl && types->layout[type] != NONE ? decl->kind : CLR_OTHER;
}
