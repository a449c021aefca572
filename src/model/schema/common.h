/* Columns that mean the same in every table that has them. */
#pragma once

#define COLUMN_ID(C) C(ID, id, "The row's number, from 0.")
#define COLUMN_SOURCE(C) C(REF, source_id, "The input that it came from.", TABLE_SOURCE)
#define COLUMN_UPID(C) C(REF, upid, "The process.", TABLE_PROCESS)
#define COLUMN_UTID(C) C(REF, utid, "The thread.", TABLE_THREAD)
#define COLUMN_CPU(C) C(U16, cpu, "The core.")
#define COLUMN_STACK(C) C(REF, stack_id, "The innermost frame of its call stack.", TABLE_STACK)
