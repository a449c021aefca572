#include "base/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/lines.h"
#include "base/number.h"
#include "base/status.h"
#include "os/clock.h"

static PRINTF_LIKE(1) Label label_format(const char *format, ...) {
    Label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

static uint64_t magnitude(int64_t value) { return value < 0 ? 0 - (uint64_t)value : (uint64_t)value; }

Label label_count(int64_t count) {
    Label digits = label_format("%" PRIu64, magnitude(count)), label = {{0}};
    size_t size = 0;
    if (count < 0) label.text[size++] = '-';
    for (size_t i = 0, total = strlen(digits.text); i < total; i++) {
        if (i > 0 && (total - i) % 3 == 0) label.text[size++] = ',';
        label.text[size++] = digits.text[i];
    }
    return label;
}

static int decimals_for_three_digits(double value) { return fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0; }

static Label label_scaled(int64_t amount, const char *const *units, size_t unit_count) {
    double value = (double)amount;
    size_t unit = 0;
    for (; fabs(value) >= 999.5 && unit + 1 < unit_count; unit++) value /= 1000;
    return label_format("%.*f %s", unit == 0 ? 0 : decimals_for_three_digits(value), value, units[unit]);
}

Label label_dur(int64_t ns) {
    static const char *const units[] = {"ns", "µs", "ms", "s"};
    double seconds = (double)ns / NS_PER_SECOND;
    if (fabs(seconds) >= 6000) return label_format("%.*f h", decimals_for_three_digits(seconds / 3600), seconds / 3600);
    if (fabs(seconds) >= 999.5) return label_format("%.1f min", seconds / 60);
    return ns == 0 ? label_format("0") : label_scaled(ns, units, COUNT_OF(units));
}

Label label_bytes(int64_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    return bytes == 0 ? label_format("0") : label_scaled(bytes, units, COUNT_OF(units));
}

Label label_share(double share) {
    if (share > 0 && share < 0.0005) return label_format("<0.1%%");
    return label_format("%.*f%%", share == 0 || share >= 0.9995 ? 0 : 1, share * 100);
}

Label label_real(double value) {
    if (fabs(value) >= 99.95 && fabs(value) < 1e18) return label_count(llround(value));
    return label_format("%.3g", value);
}

Label label_amount(double amount) {
    const char *unit = " kMGTPE";
    for (; fabs(amount) >= 999.5 && unit[1]; unit++) amount /= 1000;
    return *unit == ' ' ? label_format("%.0f", amount)
                        : label_format("%.*f%c", decimals_for_three_digits(amount), amount, *unit);
}

Label label_seconds(int64_t ns, int decimals) {
    uint64_t fraction = magnitude(ns) % NS_PER_SECOND;
    for (int i = decimals; i < 9; i++) fraction /= 10;
    return label_format("%s%" PRIu64 ".%0*" PRIu64 "s", ns < 0 ? "-" : "", magnitude(ns) / NS_PER_SECOND, decimals,
                        fraction);
}

Label label_utc(int64_t seconds_since_1970, uint32_t ns) {
    struct tm utc = os_utc_date(seconds_since_1970);
    int decimals = 9;
    for (; decimals > 0 && ns % 1000 == 0; decimals -= 3) ns /= 1000;
    return label_format("%04d-%02d-%02dT%02d:%02d:%02d%s%.*uZ", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
                        utc.tm_hour, utc.tm_min, utc.tm_sec, decimals ? "." : "", decimals, ns);
}

const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

bool parse_dur(Bytes text, int64_t *ns) {
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ns", 1},
                 {"us", NS_PER_US},
                 {"µs", NS_PER_US},
                 {"ms", NS_PER_MS},
                 {"s", NS_PER_SECOND},
                 {"m", 60LL * NS_PER_SECOND},
                 {"min", 60LL * NS_PER_SECOND},
                 {"h", 3600LL * NS_PER_SECOND},
                 {"", 0}};
    __int128 number = 0, divisor = 1;
    size_t at = 0, digits = 0;
    for (bool fraction = false; at < text.size && digits < 20; at++) {
        if (text.at[at] == '.' && !fraction) {
            fraction = true;
            continue;
        }
        if (text.at[at] < '0' || text.at[at] > '9') break;
        number = number * 10 + (text.at[at] - '0');
        divisor *= fraction ? 10 : 1;
        digits++;
    }
    while (at < text.size && text.at[at] == ' ') at++;
    for (size_t i = 0; digits > 0 && i < COUNT_OF(units); i++) {
        if (!bytes_equal((Bytes){text.at + at, text.size - at}, bytes_of(units[i].name))) continue;
        __int128 total = number * units[i].ns / divisor;
        *ns = (int64_t)total;
        return total < INT64_MAX / 2 && (units[i].ns != 0 || number == 0);
    }
    return false;
}

bool parse_size(Bytes text, size_t *size_bytes) {
    static const char letters[] = "kmgt";
    bool is_decimal = !bytes_cut_suffix(&text, "iB") && (bytes_cut_suffix(&text, "B") || bytes_cut_suffix(&text, "b"));
    const char *letter = text.size ? strchr(letters, text.at[--text.size] | 0x20) : NULL;
    int64_t thousandths = parse_scaled(bytes_trim(text), 3);
    if (!letter || thousandths <= 0 || thousandths > INT64_MAX >> 10 * (letter - letters + 1)) return false;
    for (ptrdiff_t i = 0; i <= letter - letters; i++) thousandths *= is_decimal ? 1000 : 1024;
    *size_bytes = (size_t)thousandths / 1000;
    return true;
}

bool parse_count(const char *word, size_t most, size_t *count) {
    errno = 0;
    *count = strtoull(word, NULL, 10);
    return word[strspn(word, "0123456789")] == '\0' && errno == 0 && *count > 0 && *count <= most;
}
