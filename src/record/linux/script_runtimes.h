/* Has Node, Java and Python name their code in /tmp/perf-PID.map, and removes the files that this leaves. */
#pragma once

#include "record/linux/code_map.h"

/* Adds NAME=VALUE for each variable. What the user has set there is kept, and counts last. */
void script_runtimes_set_up(Arena *arena, PathVec *settings);

/* Once the names are stored: removes the files that the user did not ask for, and says where names are missing. */
void script_runtimes_finish(Session *session, const CodeMap *code);
