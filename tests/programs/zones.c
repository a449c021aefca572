/* Uses weft/record.h in each of its ways, as C or as C++: zones MODE PATH. Exits with 0 if each call did as expected.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <weft/record.h>

enum { THREADS = 4, ROUNDS = 20000 };

static int is_ending;

static void expect(int holds, const char *what) {
    if (holds) return;
    perror(what);
    exit(1);
}

static void round_work(int round) {
    WEFT_ZONE("outer");
    WEFT_ZONE_BEGIN("inner");
    WEFT_ZONE_END();
    if (round % 1000 == 0) WEFT_COUNTER("round", round);
}

static void *work(void *name) {
    WEFT_THREAD_NAME((const char *)name);
    for (int round = 0; round < ROUNDS; round++) round_work(round);
    return NULL;
}

static void *work_on(void *unused) {
    for (int round = 0; !__atomic_load_n(&is_ending, __ATOMIC_RELAXED); round++) {
        WeftTask task = WEFT_TASK_NEW("job");
        WEFT_TASK(task);
        WEFT_MARKER("a marker");
        round_work(round);
        if (round % 64 == 0) sched_yield();
    }
    return unused;
}

static void threads_run(void *(*job)(void *), void (*meanwhile)(const char *), const char *path) {
    static char names[THREADS][8] = {"one", "two", "three", "four"};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, job, names[i]);
    if (meanwhile) meanwhile(path);
    __atomic_store_n(&is_ending, 1, __ATOMIC_RELAXED);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void restart(const char *path) {
    for (int i = 0; i < 20; i++) {
        expect(weft_record_stream(path) == 0, "stream");
        work(NULL);
        weft_record_stop();
        expect(weft_record_ring(1 << 16) == 0, "ring");
        work(NULL);
        expect(weft_record_dump(path) == 0, "dump");
        weft_record_stop();
    }
}

static void texts(void) {
    char text[1200] = "x";
    for (size_t i = 1; i + 2 < sizeof text; i += 2) text[i] = '\xc3', text[i + 1] = '\xa9';
    WEFT_THREAD_NAME(text);
    WEFT_MARKER(text);
    text[1] = '\0';
    WEFT_MARKER(text);
}

static void refusals(const char *path) {
    expect(weft_record_dump(path) == -1 && errno == EINVAL, "a dump with no ring");
    expect(weft_record_stream("/no/such/folder/file") == -1 && errno == ENOENT, "a bad path");
    expect(weft_record_stream(path) == 0, "stream");
    expect(weft_record_ring(1 << 16) == -1 && errno == EBUSY, "a second start");
}

static void family(void) {
    WEFT_ZONE("parent");
    pid_t child = fork();
    if (child == 0) {
        round_work(1);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

int main(int count, char **words) {
    if (count != 3) return 2;
    const char *mode = words[1], *path = words[2];
    round_work(1); /* before any start */
    if (strcmp(mode, "restart") == 0) {
        threads_run(work_on, restart, path);
    } else if (strcmp(mode, "refusals") == 0) {
        refusals(path);
    } else if (strcmp(mode, "ring") == 0) {
        expect(weft_record_ring(1 << 16) == 0, "ring");
        WEFT_ZONE("forgotten");
        work(NULL);
        WEFT_ZONE("under way");
        expect(weft_record_dump(path) == 0, "dump");
    } else {
        const struct rlimit small = {1 << 16, 1 << 16};
        expect(weft_record_stream(path) == 0, "stream");
        if (strcmp(mode, "full") == 0) signal(SIGXFSZ, SIG_IGN), setrlimit(RLIMIT_FSIZE, &small), work(NULL);
        if (strcmp(mode, "threads") == 0) threads_run(work, NULL, path);
        if (strcmp(mode, "texts") == 0) texts();
        if (strcmp(mode, "fork") == 0) family();
        if (strcmp(mode, "kill") == 0) {
            WEFT_ZONE("fatal");
            work(NULL);
            raise(SIGKILL);
        }
    }
    return 0;
}
