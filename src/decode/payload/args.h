/* The arguments of a slice: the fields of the events that began and ended it. Of two with one name, the later counts.
 */
#pragma once

#include "decode/payload/payload.h"

/* `key` is a path as for payload_find(), with or without `args.` or `debug.` before it. The value holds until `payload`
 * is used again. */
Value args_value(Payload *payload, const Trace *trace, uint32_t arg_set, const char *key);

/* All of them as one JSON object, in the payload's arena. */
Value args_json(Payload *payload, const Trace *trace, uint32_t arg_set);

/* Calls `visit` with each, which holds only for the call. */
void args_each(Payload *payload, const Trace *trace, uint32_t arg_set,
               void (*visit)(void *self, const PayloadItem *item), void *self);

/* A hint that they will soon be read. `arg_set` may be NONE. */
void args_prefetch(const Trace *trace, uint32_t arg_set);
