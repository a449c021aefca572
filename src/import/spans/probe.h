/* Tells the forms of a file of spans apart. */
#pragma once

#include "import/spans/envelope.h"

typedef struct {
    enum { FORM_NONE, FORM_OTLP_JSON, FORM_JAEGER_JSON, FORM_PROTOBUF } encoding;
    Framing framing;
} Form;

Form form_of(Bytes bytes);
