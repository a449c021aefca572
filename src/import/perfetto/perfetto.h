/* Perfetto's protobuf: a row of packets, as perfetto_trace.proto defines them. */
#pragma once

#include "decode/pass/pass.h"

bool perfetto_probe(Bytes bytes);
Status perfetto_read(Pass *pass, Error *error);
