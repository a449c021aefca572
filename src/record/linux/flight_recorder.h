/* Has a JVM write a flight recording beside the kernel's. That takes an option which a JVM without the module jdk.jfr
 * refuses to start with. So it goes on the command line of a `java` that is known to have it, and not into the
 * environment, which other JVMs would inherit. */
#pragma once

#include "record/session.h"

/* Returns the command to run, which ends in NULL. It is the user's own unless that is such a `java`. */
const char *const *flight_recorder_set_up(Session *session);

/* Once the command has ended, finds what it has recorded. */
void flight_recorder_finish(Session *session);
