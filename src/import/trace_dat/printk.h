/* The messages of trace_printk() and trace_puts(), whose records have only the address of a format, and arguments. */
#pragma once

#include "import/trace_dat/file.h"

typedef struct {
    const DatFile *dat;
    KernelSymbols symbols;
    Map format_indexes; /* by address */
    VEC(Bytes) formats;
} Printk;

void printk_init(Printk *printk, const DatFile *dat);

/* Adds `function: message`, as trace-cmd prints it. The record is in the file's byte order. */
void printk_print(Printk *printk, const TracepointFormat *format, Bytes record, Text *text);
