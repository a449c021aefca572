/* What a Java thread waits for, by the methods of the JDK that its own code has called. */
#pragma once

#include "model/trace.h"

/* Of several on one stack, the later counts. */
typedef enum {
    JAVA_CALL_OTHER,
    JAVA_CALL_READ,   /* of a file, a pipe or a terminal */
    JAVA_CALL_SYNC,   /* of a file */
    JAVA_CALL_FUTURE, /* the result of a task */
    JAVA_CALL_SOCKET,
    JAVA_CALL_HTTP,
    JAVA_CALL_CHILD,
    JAVA_CALL_EVENTS, /* whatever may come: a connection, a key, work */
} JavaCall;

/* `stack` may be NONE. */
JavaCall java_call_of(const Trace *trace, uint32_t stack);

/* Whether the stack is the flight recorder's own work, as it starts, stops or writes. */
bool java_stack_is_recorders(const Trace *trace, uint32_t stack);
