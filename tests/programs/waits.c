/* Waits in each way, one after another, and fails if any call is interrupted. Or it does what its argument says. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_MS = 150 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t taken, turns[2];

static void need(int holds) {
    if (!holds) abort();
}

__attribute__((noinline)) static void nap(void) {
    need(nanosleep(&(struct timespec){0, PAUSE_MS * 1000000L}, NULL) == 0);
}

static void *hold_lock(void *unused) {
    pthread_setname_np(pthread_self(), "holder");
    pthread_mutex_lock(&lock);
    sem_post(&taken);
    nap();
    pthread_mutex_unlock(&lock);
    return unused;
}

__attribute__((noinline)) static void take_lock(void) {
    pthread_t holder;
    sem_init(&taken, 0, 0);
    pthread_create(&holder, NULL, hold_lock, NULL);
    need(sem_wait(&taken) == 0);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    pthread_join(holder, NULL);
}

__attribute__((noinline)) static void read_pipe(void) {
    int ends[2];
    char byte;
    need(pipe(ends) == 0);
    if (fork() == 0) execlp("sleep", "sleep", "0.15", (char *)NULL);
    close(ends[1]);
    need(read(ends[0], &byte, 1) == 0 && wait(NULL) > 0);
}

/* The kernel does not restart epoll_wait() after a stop. Nobody connects to the socket. */
__attribute__((noinline)) static void time_out(void) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int server = socket(AF_INET, SOCK_STREAM, 0);
    need(bind(server, (struct sockaddr *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    need(poll(&(struct pollfd){server, POLLIN}, 1, PAUSE_MS) == 0);
    need(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, PAUSE_MS) == 0);
}

static void *take_turns(void *own) {
    enum { TURNS = 20000 };
    for (int i = 0; i < TURNS; i++) sem_post(own == turns ? turns + 1 : turns), sem_wait(own);
    return NULL;
}

__attribute__((noinline)) static int spawn_many(void) {
    for (int i = 0; i < 300; i++) {
        pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): its stack is hard to unwind
        if (child == 0) execlp("uname", "uname", (char *)NULL), _exit(1);
        need(wait(NULL) == child);
    }
    return 0;
}

static pthread_mutex_t second_lock = PTHREAD_MUTEX_INITIALIZER;

static void *lock_backwards(void *unused) {
    pthread_mutex_lock(&second_lock);
    sem_post(&taken);
    pthread_mutex_lock(&lock);
    return unused;
}

__attribute__((noinline)) static int lock_forwards(void) {
    pthread_t other;
    sem_init(&taken, 0, 0);
    pthread_mutex_lock(&lock);
    pthread_create(&other, NULL, lock_backwards, NULL);
    sem_wait(&taken);
    need(write(STDOUT_FILENO, "\n", 1) == 1);
    return pthread_mutex_lock(&second_lock) + 1;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "spawn") == 0) return spawn_many();
    if (argc > 2 && strcmp(argv[1], "open") == 0) return open(argv[2], O_RDONLY) < 0;
    if (argc > 1 && strcmp(argv[1], "deadlock") == 0) return lock_forwards();
    if (argc > 1) {
        pthread_t other;
        sem_init(turns, 0, 0), sem_init(turns + 1, 0, 0);
        pthread_create(&other, NULL, take_turns, turns);
        take_turns(turns + 1);
        return pthread_join(other, NULL);
    }
    nap();
    take_lock();
    read_pipe();
    time_out();
    return 0;
}
