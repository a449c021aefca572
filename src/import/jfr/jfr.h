/* Recordings of the JDK Flight Recorder, as the JDK and async-profiler write them. */
#pragma once

#include "decode/pass/pass.h"

bool jfr_probe(Bytes bytes);
Status jfr_read(Pass *pass, Error *error);

/* Whether one goes on where the other ends, as the files of a JVM's repository do. */
bool jfr_joins(Bytes a, Bytes b);
