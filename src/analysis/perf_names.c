#include "analysis/perf_names.h"

#include "base/lines.h"

static bool is_setting(Bytes term) {
    static const char *const switches[] = {"inherit", "overwrite", "percore", "aux-output"};
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (bytes_find(term, switches[i])) return true;
    return bytes_find(term, "=");
}

Bytes perf_name_base(const char *name) {
    Bytes rest = bytes_of(name), first = bytes_split(&rest, '/'), second = bytes_split(&rest, '/');
    second = bytes_split(&second, ',');
    Bytes event = second.size > 0 && !is_setting(second) ? second : first, modifiers = event;
    Bytes base = bytes_split(&modifiers, ':');
    for (size_t i = 0; i < modifiers.size; i++)
        if (!strchr("ukhIGHpPSDWeb", modifiers.at[i])) return event; /* a tracepoint's system and name */
    return base;
}

Bytes perf_name_usual(const char *name) {
    static const char *const forms[][2] = {{"cs", "context-switches"},
                                           {"faults", "page-faults"},
                                           {"migrations", "cpu-migrations"},
                                           {"cpu-cycles", "cycles"}};
    Bytes base = perf_name_base(name);
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (bytes_are(base, forms[i][0])) return bytes_of(forms[i][1]);
    return base;
}

bool perf_name_is_only(const char *name, char mode) {
    Bytes base = perf_name_base(name), after = bytes_of((const char *)base.at + base.size);
    const char *last_slash = strrchr((const char *)after.at, '/');
    Bytes inside = bytes_split(&after, '/'),
          modifiers = last_slash && last_slash[1] ? bytes_of(last_slash) : bytes_split(&inside, ',');
    return memchr(modifiers.at, mode, modifiers.size) && !memchr(modifiers.at, mode == 'u' ? 'k' : 'u', modifiers.size);
}
