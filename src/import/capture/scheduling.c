/* Task events and thread switches. Every pass goes through them in the file's order, for their ids and times; they
 * are sorted only if their tables are wanted. */
#include "import/capture/reader.h"
#include "model/sched.h"
#include "model/tasks.h"

static TaskKey task_key(Reader *reader, uint32_t id) {
    uint32_t number = names_number(reader, &reader->task_names, id);
    return (TaskKey){number, reader->task_names.names.at[number].text};
}

static void task_event_survey(Reader *reader, const CaptureTask *event) {
    if (event->kind > TASK_GATE) {
        pass_note(reader->pass, HEALTH_DROPPED_RECORD, 1, NULL);
        return;
    }
    reader_context(reader, event->context, reader_ts(reader, event->ticks));
    if (event->a) names_number(reader, &reader->task_names, event->a);
    if (event->kind == TASK_GATE && event->b) names_number(reader, &reader->task_names, event->b);
}

static void task_event_take(Reader *reader, TaskBuilder *tasks, const CaptureTask *event) {
    int64_t ts = reader_ts(reader, event->ticks);
    const Context *context = event->kind <= TASK_GATE ? reader_context(reader, event->context, ts) : NULL;
    if (context) tasks->upid = context->upid;
    if (event->kind == TASK_START && event->a) {
        tasks_start(tasks, task_key(reader, event->a), ts, context ? context->utid : NONE);
    } else if (event->kind == TASK_END && event->a) {
        tasks_end(tasks, task_key(reader, event->a), ts);
    } else if (event->kind == TASK_GATE && event->b) {
        TaskKey to = task_key(reader, event->b);
        if (event->a)
            tasks_depend(tasks, task_key(reader, event->a), to);
        else
            tasks_close(tasks, to);
    }
}

void task_events_survey(Reader *reader) {
    const CaptureTask *events = capture_record(&reader->file, CAPTURE_TASKS, 0);
    for (uint32_t i = 0; i < reader->file.sections[CAPTURE_TASKS].count; i++) task_event_survey(reader, &events[i]);
}

Reader task_reader_new(const Reader *reader) {
    Reader own = *reader;
    Map *numbers = &own.context_names.numbers;
    own.arena = arena_new(reader->arena);
    own.contexts.at = ARENA_ARRAY(own.arena, Context, own.contexts.count);
    numbers->slots = ARENA_ARRAY(own.arena, MapSlot, numbers->capacity);
    for (size_t i = 0; i < own.contexts.count; i++) own.contexts.at[i] = reader->contexts.at[i];
    for (size_t i = 0; i < numbers->capacity; i++) numbers->slots[i] = reader->context_names.numbers.slots[i];
    return own;
}

void task_events_read(Reader *own) {
    const CaptureTask *events = capture_record(&own->file, CAPTURE_TASKS, 0);
    uint32_t count = own->file.sections[CAPTURE_TASKS].count;
    TaskBuilder tasks = {own->arena, own->trace, own->upid};
    const uint32_t *order = capture_order(own->arena, &own->file, CAPTURE_TASKS);
    for (uint32_t i = 0; i < count; i++) task_event_take(own, &tasks, &events[order[i]]);
    blob_release_bytes(own->pass->blob, (const uint8_t *)events, (const uint8_t *)(events + count));
}

static void os_thread_turn(Reader *reader, SchedBuilder *sched, uint32_t os_thread, int64_t ts, bool runs) {
    for (uint32_t number = map_get(&reader->os_threads, 0, os_thread); number != NONE;
         number = reader->contexts.at[number].next_of_os_thread) {
        span_cover(&reader->contexts.at[number].seen, ts);
        if (sched) sched_turn(sched, ts, reader->contexts.at[number].utid, runs ? STATE_RUNNING : STATE_ASLEEP);
    }
}

void switches_read(Reader *reader) {
    const CaptureSwitch *switches = capture_record(&reader->file, CAPTURE_SWITCHES, 0);
    SchedBuilder builder = {reader->arena, reader->trace, reader->pass->source},
                 *sched = reader->pass->parts & PART(SCHED) ? &builder : NULL;
    const uint32_t *order = sched ? capture_order(reader->arena, &reader->file, CAPTURE_SWITCHES) : NULL;
    for (uint32_t i = 0; i < reader->file.sections[CAPTURE_SWITCHES].count; i++) {
        CaptureSwitch at = switches[order ? order[i] : i];
        if (at.from == at.to) continue;
        os_thread_turn(reader, sched, at.from, reader_ts(reader, at.ticks), false);
        os_thread_turn(reader, sched, at.to, reader_ts(reader, at.ticks), true);
    }
}
