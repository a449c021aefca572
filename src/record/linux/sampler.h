/* CPU samples, switches, waits, page faults and wake-ups, through perf_event_open, to a perf.data file.
 *
 * The caller's thread empties the kernel's buffers. A second thread puts the records in time order and unwinds each
 * sample's copy of its stack to a list of addresses, so that programs need no frame pointers and the file stays small.
 */
#pragma once

#include <poll.h>

#include "record/linux/process.h"

typedef struct Sampler Sampler;
typedef VEC(struct pollfd) PollVec;

/* NULL if the kernel allows none of it. Adds what to wait for to `waits`. */
Sampler *sampler_open(Session *session, PollVec *waits);

/* `waits` are those that sampler_open() added, after a poll. Returns how soon to call it again. */
int64_t sampler_drain(Sampler *sampler, struct pollfd *waits);

/* Stops or resumes samples and switches, unless a rate was asked for. Any thread may call it. */
void sampler_pause(Sampler *sampler, bool pauses);

/* Takes what is left, and records nothing further. */
void sampler_stop(Sampler *sampler);

/* Once every recorder has stopped: completes the file, and stores the names of the addresses in it. */
void sampler_finish(Sampler *sampler);
