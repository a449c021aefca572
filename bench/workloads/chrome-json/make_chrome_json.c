/*
 * Writes a synthetic Chrome JSON trace of a chosen size, for timing.
 *
 *   cc -O2 -o make_chrome_json make_chrome_json.c
 *   ./make_chrome_json MEGABYTES [RANDOM_STATE] > trace.json 2> totals.tsv
 *
 * The same arguments give the same bytes on every machine. The right answers
 * are counted during generation and printed on stderr as key<TAB>value.
 *
 * There are 4 processes of 8 threads. As with a real tracer, each thread's
 * events arrive in bursts, so the file is not sorted by time, and an X event
 * is written when it ends, after its children. Half of the slices are B/E
 * pairs and half are X events. Counters and instants are mixed in.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { PROCESSES = 4, THREADS = 32, NAMES = 512, LEVELS = 16, TOP = 3 };

struct thread {
    int pid, tid;
    uint64_t now_ns;
};

static const char *const areas[8] = {"Layout", "Paint", "Script", "Network", "Storage", "Audio", "Input", "Scheduler"};
static const char *const verbs[8] = {"Update", "Run", "Flush", "Parse", "Commit", "Dispatch", "Resolve", "Decode"};

static char names[NAMES][32];
static uint64_t random_state, bytes_written;

static struct {
    uint64_t events, slices, instants, counters, dur_ns, name_dur_ns[NAMES];
    int max_depth;
} totals;

/* A number in [0, bound), from splitmix64. */
static unsigned random_below(unsigned bound) {
    uint64_t z = (random_state += 0x9e3779b97f4a7c15u);
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return (unsigned)((z ^ (z >> 31)) % bound);
}

static void put(const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vprintf(format, args);
    va_end(args);
    if (length < 0) {
        perror("write");
        exit(1);
    }
    bytes_written += (uint64_t)length;
}

static void put_microseconds(const char *key, uint64_t ns) {
    put(",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

/* Starts an event object; the caller adds its other keys and closes it. */
static void open_event(const struct thread *t, char phase, uint64_t ts_ns) {
    put("%s\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d", totals.events++ ? "," : "", phase, t->pid, t->tid);
    put_microseconds("ts", ts_ns);
}

static void close_slice_event(unsigned name) {
    unsigned value = random_below(100000);
    put(",\"cat\":\"%s\",\"name\":\"%s\",\"args\":{", areas[name % 8], names[name]);
    switch (name % 4) {
    case 1: put("\"id\":%u", value); break;
    case 2: put("\"file\":\"src/module_%u.cc\",\"line\":%u", value % 300, value % 2000); break;
    case 3:
        put("\"data\":{\"bytes\":%u,\"cached\":%s,\"label\":\"item \\\"%u\\\"\"}", value, value % 2 ? "true" : "false",
            value % 50);
        break;
    default: break;
    }
    put("}}");
}

static void advance(struct thread *t, unsigned limit_ns) { t->now_ns += 100 + random_below(limit_ns); }

static void write_slice(struct thread *t, int depth) {
    unsigned name = random_below(1 + random_below(NAMES)); /* low numbers are common */
    unsigned is_pair = random_below(2);
    unsigned children = depth + 1 < LEVELS ? random_below(depth < 2 ? 4 : 3) : 0;
    uint64_t start_ns = t->now_ns;

    if (is_pair) {
        open_event(t, 'B', start_ns);
        close_slice_event(name);
    }
    advance(t, 20000);
    while (children--) {
        write_slice(t, depth + 1);
        advance(t, 5000);
    }

    uint64_t dur_ns = t->now_ns - start_ns;
    if (is_pair) {
        open_event(t, 'E', t->now_ns);
        put(",\"cat\":\"%s\",\"name\":\"%s\"}", areas[name % 8], names[name]);
    } else {
        open_event(t, 'X', start_ns);
        put_microseconds("dur", dur_ns);
        close_slice_event(name);
    }

    totals.slices++;
    totals.dur_ns += dur_ns;
    totals.name_dur_ns[name] += dur_ns;
    if (depth > totals.max_depth) totals.max_depth = depth;
}

static void write_burst(struct thread *t) {
    for (int i = 0; i < 8; i++) {
        write_slice(t, 0);
        advance(t, 200000);
    }
    open_event(t, 'C', t->now_ns);
    put(",\"name\":\"heap\",\"args\":{\"bytes\":%u}}", random_below(1u << 30));
    totals.counters++;
    open_event(t, 'i', t->now_ns);
    put(",\"cat\":\"Scheduler\",\"name\":\"Idle\",\"s\":\"t\"}");
    totals.instants++;
    advance(t, 200000);
}

static void report(const char *key, uint64_t value) { fprintf(stderr, "%s\t%" PRIu64 "\n", key, value); }

static void report_totals(void) {
    report("bytes", bytes_written);
    report("events", totals.events);
    report("slices_with_duration", totals.slices);
    report("instants", totals.instants);
    report("counter_samples", totals.counters);
    report("total_dur_ns", totals.dur_ns);
    report("max_depth", (uint64_t)totals.max_depth);
    for (int rank = 0; rank < TOP; rank++) {
        int best = 0;
        for (int i = 1; i < NAMES; i++)
            if (totals.name_dur_ns[i] > totals.name_dur_ns[best]) best = i;
        fprintf(stderr, "top%d\t%" PRIu64 " %s\n", rank + 1, totals.name_dur_ns[best], names[best]);
        totals.name_dur_ns[best] = 0;
    }
}

int main(int argc, char **argv) {
    uint64_t megabytes = argc > 1 ? strtoull(argv[1], NULL, 10) : 0;
    if (megabytes == 0 || argc > 3) {
        fprintf(stderr, "usage: %s MEGABYTES [RANDOM_STATE] > trace.json\n", argv[0]);
        return 2;
    }
    random_state = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;

    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "%s::%s%d", areas[i % 8], verbs[i / 8 % 8], i / 64);

    struct thread threads[THREADS];
    put("{\"traceEvents\":[");
    for (int i = 0; i < THREADS; i++) {
        struct thread *t = &threads[i];
        int index = i / PROCESSES;
        t->pid = 1000 * (1 + i % PROCESSES);
        t->tid = t->pid + index;
        t->now_ns = 1000000000;
        if (index == 0) {
            open_event(t, 'M', 0);
            put(",\"name\":\"process_name\",\"args\":{\"name\":\"process %d\"}}", t->pid);
        }
        open_event(t, 'M', 0);
        put(",\"name\":\"thread_name\",\"args\":{\"name\":\"worker %d\"}}", index);
    }
    while (bytes_written < megabytes * 1000000) write_burst(&threads[random_below(THREADS)]);
    put("\n]}\n");

    if (fflush(stdout) != 0) {
        perror("write");
        return 1;
    }
    report_totals();
    return 0;
}
