/* The container of a PDB file: numbered streams, each in blocks that lie anywhere in the file. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

#define MSF_MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS"

typedef struct {
    uint32_t size_bytes;
    Bytes blocks; /* their numbers */
    Bytes bytes;  /* once it has been read */
} MsfStream;

typedef struct {
    Arena *arena;
    Bytes file;
    size_t block_bytes;
    size_t unread_bytes; /* of the file; streams that share blocks cannot make more than it has */
    VEC(MsfStream) streams;
    bool is_damaged; /* a stream could not be read */
} Msf;

/* Returns false if its directory cannot be read. */
bool msf_open(Arena *arena, Bytes file, Msf *msf);

/* Returns a failed cursor for a stream that is absent or damaged. */
Cursor msf_stream(Msf *msf, uint32_t number);
