/* One thread reads the messages and answers the quick ones. Another runs the calls of tools, one after another. */
#include "mcp/transport.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/limits.h"
#include "base/lines.h"
#include "base/units.h"
#include "mcp/protocol.h"
#include "os/clock.h"
#include "os/thread.h"

typedef struct {
    McpServer server;
    Mutex lock; /* on the output, and on the rest */
    ConditionVariable has_changed;
    json_t *waiting; /* an array of calls */
    json_t *running; /* or NULL */
    bool has_ended;
    atomic_bool is_cancelled; /* the one that is running */
    int64_t progress_due_ns;
    unsigned progress_count;
} Transport;

/* It takes over the message, which may be NULL. */
static void message_send(Transport *self, json_t *message) {
    char *text = message ? message_text(message) : NULL;
    os_mutex_lock(&self->lock);
    if (text && os_stream_write(stdout, text, strlen(text))) os_stream_write(stdout, "\n", 1);
    os_mutex_unlock(&self->lock);
    free(text);
    json_decref(message);
}

/* The number must rise, and a load has several stages of which each starts from nothing. So it only counts. */
static bool progress_tell(void *context, const char *doing, uint64_t done, uint64_t total) {
    enum { STEP_NS = 200 * NS_PER_MS };
    Transport *self = context;
    json_t *token = message_progress_token(self->running);
    if (self->is_cancelled) return false;
    if (!token || os_now_ns() < self->progress_due_ns) return true;
    self->progress_due_ns = os_now_ns() + STEP_NS;
    char text[128];
    snprintf(text, sizeof text, "%s%s%s", doing, total ? ": " : "",
             total ? label_share((double)done / (double)total).text : "");
    message_send(self, progress_message(token, ++self->progress_count, text));
    return true;
}

/* Returns false once no more will come. */
static bool call_await(Transport *self) {
    os_mutex_lock(&self->lock);
    json_decref(self->running);
    self->running = NULL;
    while (json_array_size(self->waiting) == 0 && !self->has_ended) os_condition_wait(&self->has_changed, &self->lock);
    self->running = json_incref(json_array_get(self->waiting, 0));
    json_array_remove(self->waiting, 0);
    self->is_cancelled = false;
    self->progress_due_ns = self->progress_count = 0;
    os_mutex_unlock(&self->lock);
    return self->running;
}

static void *calls_run(void *context) {
    Transport *self = context;
    while (call_await(self)) {
        json_t *response = message_answer(&self->server, self->running);
        if (self->is_cancelled)
            json_decref(response);
        else
            message_send(self, response);
    }
    return NULL;
}

/* It takes over the message. */
static void message_hand_over(Transport *self, json_t *message) {
    const json_t *cancelled = message_cancels(message);
    os_mutex_lock(&self->lock);
    if (json_equal(cancelled, json_object_get(self->running, "id"))) self->is_cancelled = true;
    for (size_t i = 0; cancelled && i < json_array_size(self->waiting); i++)
        if (json_equal(cancelled, json_object_get(json_array_get(self->waiting, i), "id")))
            json_array_remove(self->waiting, i);
    if (cancelled)
        json_decref(message);
    else
        json_array_append_new(self->waiting, message);
    os_condition_wake_all(&self->has_changed);
    os_mutex_unlock(&self->lock);
}

static void line_take(Transport *self, Bytes line) {
    json_t *response = NULL, *message = line.size > LIMIT_MESSAGE_BYTES || bytes_trim(line).size > 0
                                            ? message_parse(line, &response)
                                            : NULL;
    if (message_is_call(message) || message_cancels(message)) {
        message_hand_over(self, message);
        return;
    }
    message_send(self, message ? message_answer(NULL, message) : response);
    json_decref(message);
}

/* Of a line that is too long it keeps one byte more than may be. */
static void lines_read(Transport *self, FileHandle input, uint8_t *line) {
    size_t size = 0;
    uint8_t step[1 << 14];
    for (ptrdiff_t count; (count = os_file_read(input, step, sizeof step)) > 0;)
        for (ptrdiff_t i = 0; i < count; i++) {
            if (step[i] == '\n')
                line_take(self, (Bytes){line, size}), size = 0;
            else if (size <= LIMIT_MESSAGE_BYTES)
                line[size++] = step[i];
        }
    line_take(self, (Bytes){line, size});
}

Status mcp_serve(Arena *arena, McpSetup setup, Error *error) {
    Transport *self = ARENA_NEW(arena, Transport);
    uint8_t *line = arena_resize(arena, NULL, LIMIT_MESSAGE_BYTES + 1, 1);
    FileHandle *input = file_close_with(arena);
    void **waiting = json_tree_hold(arena);
    self->server = (McpServer){arena_new(arena), setup, {progress_tell, self}};
    os_mutex_init(&self->lock);
    os_condition_init(&self->has_changed);
    json_object_seed(0); /* before there are two threads */
    Thread caller;
    if ((*input = os_file_open(NULL)) == NO_FILE) return error_set(error, STATUS_INPUT, "standard input is closed");
    if (!(*waiting = self->waiting = json_array()) || !os_thread_start(&caller, calls_run, self))
        guard_raise_exhausted();
    lines_read(self, *input, line);
    os_mutex_lock(&self->lock);
    self->has_ended = true;
    os_condition_wake_all(&self->has_changed);
    os_mutex_unlock(&self->lock);
    os_thread_join(&caller);
    return STATUS_OK;
}
