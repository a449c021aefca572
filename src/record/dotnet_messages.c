#include "record/dotnet_messages.h"

#include <unistr.h>

#include "base/text.h"

enum { HEADER_BYTES = 20, SIZE_AT = 14, COMMAND_AT = 17 };
enum { SET_EVENT_PIPE = 2, SET_PROCESS = 4 };

static Text message_begin(Arena *arena, uint8_t set, uint8_t command) {
    const uint8_t rest[] = {0, 0, 0, set, command, 0, 0};
    Text message = {.arena = arena};
    text_add(&message, "DOTNET_IPC_V1");
    text_add_bytes(&message, (Bytes){rest, sizeof rest});
    return message;
}

/* Its length in units, with the zero that ends it; or only a length of 0. */
static void message_add_text(Text *message, const char *text) {
    size_t count = strlen(text) + 1;
    uint16_t *room = ARENA_ARRAY(message->arena, uint16_t, count);
    if (!*text || !u8_to_u16((const uint8_t *)text, count, room, &count)) count = 0;
    text_add_le(message, count, 4);
    text_add_bytes(message, (Bytes){(const uint8_t *)room, 2 * count});
}

static Bytes message_end(Text *message) {
    if (message->size > UINT16_MAX) return (Bytes){0};
    memcpy(message->at + SIZE_AT, &(uint16_t){(uint16_t)message->size}, sizeof(uint16_t));
    return text_bytes(message);
}

Bytes message_to_start_trace(Arena *arena, TraceSettings settings) {
    const ProviderVec providers = settings.providers;
    enum { COLLECT_TRACING_2 = 3, BUFFER_MB = 256, NETTRACE = 1 };
    Text message = message_begin(arena, SET_EVENT_PIPE, COLLECT_TRACING_2);
    text_add_le(&message, settings.buffer_mb ? settings.buffer_mb : BUFFER_MB, 4);
    text_add_le(&message, NETTRACE, 4);
    text_add_le(&message, settings.ends_with_names, 1);
    text_add_le(&message, providers.count, 4);
    for (const Provider *provider = providers.at; provider < providers.at + providers.count; provider++) {
        text_add_le(&message, provider->keywords, 8);
        text_add_le(&message, provider->level, 4);
        message_add_text(&message, provider->name);
        message_add_text(&message, provider->arguments);
    }
    return message_end(&message);
}

Bytes message_to_stop_trace(Arena *arena, uint64_t id) {
    enum { STOP_TRACING = 1 };
    Text message = message_begin(arena, SET_EVENT_PIPE, STOP_TRACING);
    text_add_le(&message, id, 8);
    return message_end(&message);
}

Bytes message_to_resume(Arena *arena) {
    enum { RESUME_RUNTIME = 1 };
    Text message = message_begin(arena, SET_PROCESS, RESUME_RUNTIME);
    return message_end(&message);
}

bool start_answer_read(Bytes answer, uint64_t *id) {
    if (answer.size != START_ANSWER_BYTES || answer.at[COMMAND_AT] != 0) return false;
    *id = load_u64(answer.at + HEADER_BYTES);
    return true;
}
