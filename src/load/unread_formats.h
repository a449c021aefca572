/* Formats that Weft knows by their content and does not read, so that it can say what a file is and what to do. */
#pragma once

#include "base/bytes.h"

typedef struct {
    const char *name;             /* with its article */
    const char *advice;           /* a command in it writes a format that Weft reads */
    Bytes magic;                  /* that the file starts with; may be empty */
    bool (*confirm)(Bytes bytes); /* may be NULL */
    const char *mistaken_for;     /* the input format whose probe may take such a file, or NULL */
} UnreadFormat;

/* NULL if it is none of them. Some are told by little, so ask only about a file that no reader takes. */
const UnreadFormat *unread_format_of(Bytes bytes);

/* Whether a file that the probe of this input format has taken is really in one of them. */
bool unread_format_is_mistaken(Bytes bytes, const char *format_name);
