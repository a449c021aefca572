/* Finds what a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *typed;
    const char *best; /* NULL until a word that is close enough has been offered */
    size_t distance;  /* that the next must beat */
} Spelling;

Spelling spelling_new(const char *typed);

/* Of equally close words the first is kept. */
void spelling_offer(Spelling *spelling, const char *word);
