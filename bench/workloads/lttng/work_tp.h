/* Tracepoints of work.c: one event per family of field layout. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER work
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "./work_tp.h"

#if !defined(WORK_TP_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define WORK_TP_H
#include <lttng/tracepoint.h>
#include <stdint.h>

LTTNG_UST_TRACEPOINT_ENUM(work, outcome,
                          LTTNG_UST_TP_ENUM_VALUES(lttng_ust_field_enum_value("DONE", 0)
                                                       lttng_ust_field_enum_value("RETRY", 1)
                                                           lttng_ust_field_enum_range("FAILED", 2, 9)))

LTTNG_UST_TRACEPOINT_EVENT(work, job_begin, LTTNG_UST_TP_ARGS(uint64_t, job, int, worker, const char *, name),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, job, job)
                                                   lttng_ust_field_integer(uint8_t, worker, worker)
                                                       lttng_ust_field_string(name, name)))

LTTNG_UST_TRACEPOINT_EVENT(work, step, LTTNG_UST_TP_ARGS(int, index, int, delta, uint64_t, address, double, load),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint16_t, index, index)
                                                   lttng_ust_field_integer(int32_t, delta, delta)
                                                       lttng_ust_field_integer_hex(uint64_t, address, address)
                                                           lttng_ust_field_float(double, load, load)))

LTTNG_UST_TRACEPOINT_EVENT(work, io,
                           LTTNG_UST_TP_ARGS(int, port, const uint32_t *, words, unsigned, count, const char *, text),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_network(uint16_t, port, port)
                                                   lttng_ust_field_array(uint32_t, head, words, 2)
                                                       lttng_ust_field_sequence(uint32_t, words, words, uint8_t, count)
                                                           lttng_ust_field_sequence_text(char, text, text, uint32_t,
                                                                                         count)
                                                               lttng_ust_field_float(float, ratio, count / 8.0f)))

LTTNG_UST_TRACEPOINT_EVENT(work, job_end, LTTNG_UST_TP_ARGS(uint64_t, job, int, outcome),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(uint64_t, job, job)
                                                   lttng_ust_field_enum(work, outcome, int32_t, outcome, outcome)))

#endif
#include <lttng/tracepoint-event.h>
