/* A game engine's dump of its profiling buffers: zones, markers, frames, tasks and thread switches. */
#pragma once

#include "decode/pass/pass.h"

bool capture_probe(Bytes bytes);
Status capture_read(Pass *pass, Error *error);
