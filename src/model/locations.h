/* The table `location`. A row keeps what it takes to look an address up, so that it can be named later. */
#pragma once

#include "model/trace.h"

/* Says which symbol file can name an address, and how to look it up there. */
typedef struct {
    AddressKind address_kind;
    uint32_t source;
    Str path;              /* of the module, as on the traced machine */
    Str build_id;          /* in hexadecimal; for Windows and .NET, the GUID and the age of the PDB file */
    uint64_t base, anchor; /* of a kernel's image, and of its first symbol; 0 if not known */
    Str debug_name;        /* the path of the PDB file, as on the machine that built it */
} SymbolFile;

#define NULL_ADDRESS ((uint64_t)NULL_INT)

typedef struct {
    Str module;
    uint64_t address;
    bool is_relative; /* the address is an offset in the module */
    Str function;     /* STR_NULL while it has no name */
    SymbolFile symbols;
    uint32_t inlined_into_plus_1;
    bool is_inlined;      /* also where the location that it was inlined into is not known */
    bool is_return;       /* the address is that of the instruction after a call */
    bool replaces_caller; /* .NET has moved a running method to this code, and left its old frame as the caller */
    Str file;
    uint32_t line;         /* 0 if it is not known */
    Str checksum;          /* of that file; see SourceFrame */
    uint64_t start_plus_1; /* the address at which its function starts, if that has bounds and no name */
    Str callee;            /* the function that it calls, by which .NET's lines are told apart; it is not kept */
} Location;

/* Returns its row, which is new unless one has the same place and function. If two different files give the same
 * module and address, the row refers to no file, so that it is never named from the wrong one. */
uint32_t locations_add(Trace *trace, Location location);

Location locations_get(const Trace *trace, uint32_t row);

/* Returns the function, or else `module+0xoffset` or the bare address. */
Str location_label(Trace *trace, Location location);

/* Formats that carry only text give such a label for a name. Returns false for any other name. */
bool location_parse_label(const Trace *trace, Str label, Str module, Location *location);
