/* The declarations of the rules, from which scripts/reference.py writes docs/findings.md. */
#include "diagnosis/rules.h"
#include "manual/manual.h"

void rule_list_write(Text *text) {
    static const Rule *const rules[] = {RULES(RULE_ADDRESS)};
    static const char *const severities[] = {SEVERITY_LABELS}, *const causes[] = {CAUSE_NAMES};
    text_add(text, "name\tcause\tseverity\tranks_last\thelp\tthreshold\tstake\n");
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        text_addf(text, "%s\t%s\t%s\t%d\t%s\t%s\t%s\n", rules[i]->name,
                  rules[i]->cause == CAUSE_NONE ? "" : causes[rules[i]->cause], severities[rules[i]->severity],
                  rules[i]->ranks_last, rules[i]->help, rules[i]->threshold, rules[i]->stake);
}
