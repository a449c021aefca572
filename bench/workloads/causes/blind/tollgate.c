/* Prices toll road passages and keeps a journal of the charges. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PASSAGES = 6000, LOOP_SAMPLES = 16000 };

struct passage {
    int id, axles;
    long cents;
};

static atomic_int running = 1;
static atomic_long beats;
static float trace[LOOP_SAMPLES];
static uint64_t seed = 19;

static void die(const char *what) {
    perror(what);
    exit(1);
}

static void *heartbeat(void *unused) {
    while (running) {
        beats++;
        usleep(40000);
    }
    return unused;
}

static void sample_sensor(int axles) {
    int spacing = LOOP_SAMPLES / axles;
    for (int i = 0; i < LOOP_SAMPLES; i++) {
        seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
        trace[i] = (i % spacing < 300 ? 1.0f : 0.0f) + (float)(seed >> 56) / 2048;
    }
}

static int count_axles(void) {
    int axles = 0, loaded = 0;
    float level = 0;
    for (int i = 0; i < LOOP_SAMPLES; i++) {
        level = 0.9f * level + 0.1f * trace[i];
        axles += !loaded && level > 0.7f;
        loaded = level > (loaded ? 0.3f : 0.7f);
    }
    return axles;
}

static long tariff(int axles, int hour) {
    long cents = 180 + 95 * axles;
    return hour >= 7 && hour < 10 ? cents * 3 / 2 : cents;
}

static void post_charge(int journal, const struct passage *p) {
    char line[64];
    int length = snprintf(line, sizeof line, "%08d,%d,%ld\n", p->id, p->axles, p->cents);
    if (write(journal, line, length) != length) die("write");
    if (fsync(journal) != 0) die("fsync");
}

int main(void) {
    const char *folder = getenv("CASE_DIR");
    char path[4096];
    pthread_t monitor;
    long takings = 0;

    if (folder == NULL) {
        fputs("CASE_DIR is not set\n", stderr);
        return 1;
    }
    snprintf(path, sizeof path, "%s/charges-%d.csv", folder, (int)getpid());
    int journal = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (journal < 0) die(path);
    pthread_create(&monitor, NULL, heartbeat, NULL);
    for (int id = 0; id < PASSAGES; id++) {
        struct passage p = {.id = id};
        sample_sensor(2 + id % 4);
        p.axles = count_axles();
        p.cents = tariff(p.axles, id * 24 / PASSAGES);
        post_charge(journal, &p);
        takings += p.cents;
    }
    running = 0;
    pthread_join(monitor, NULL);
    close(journal);
    unlink(path);
    printf("%d passages, %ld cents\n", PASSAGES, takings);
    return 0;
}
