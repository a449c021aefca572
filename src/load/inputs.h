/* Finds the traces that a path leads to: the file itself, or those in an archive or a folder. */
#pragma once

#include "load/load.h"

/* See recordings.h. */
/* The command line of a process that the recorded command started. */
typedef struct {
    int64_t pid, ns;
    Bytes command;
} ManifestChild;

typedef struct {
    IndexVec parts; /* inputs, in the order in which to read them */
    SideFileVec side_files;
    VEC(const char *) missing, not_recorded;
    Bytes command;
    VEC(ManifestChild) children;
    bool is_whole;       /* the command ran from its start to an end of its own */
    const char *failure; /* how the command ended, if not well; or NULL */
    int64_t pid;         /* may be NULL_INT */
} Manifest;

typedef struct Input {
    Blob blob;
    const Format *format;         /* NULL for a file that is no trace */
    uint32_t source;              /* NONE until it has been read */
    const char *failure;          /* why it could not be, or NULL */
    const Manifest *manifest;     /* that it holds, or NULL */
    bool is_listed, is_side_file; /* by a manifest; as something that helps to read a trace */
    const char *same_as;          /* the name of the input that is read in place of this duplicate, or NULL */
    uint64_t hash;                /* 0 until input_fingerprint() is asked */
} Input;

static inline void input_drop(Input *duplicate, const Input *kept) {
    duplicate->format = NULL;
    duplicate->same_as = kept->blob.name;
}

/* Without the folders and the archives that it is in. */
const char *input_file_name(const Input *input);

/* A file's name without the extension of its format, and those of its compressions. */
const char *trace_file_stem(Arena *arena, const char *name);

/* By when their files were changed. False if either is in an archive. */
bool input_is_older(const Input *input, const Input *other);

/* Fails unless at least one input has a format. With `is_read_next` nothing looks at the bytes before the reader, so
 * they may still be coming as that starts. */
Status inputs_find(Arena *arena, const LoadRequest *request, size_t index, bool is_read_next, InputVec *inputs,
                   Error *error);
