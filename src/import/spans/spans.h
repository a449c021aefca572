/* The spans of distributed traces: OpenTelemetry's OTLP, as JSON or protobuf, and Jaeger's JSON. */
#pragma once

#include "decode/pass/pass.h"

bool otlp_probe(Bytes bytes);
bool jaeger_probe(Bytes bytes);

/* Any file may hold the parents of another's spans, so all are read together. */
bool spans_join(Bytes a, Bytes b);

Status spans_read(Pass *pass, Error *error);
