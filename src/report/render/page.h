/* A report as a page of text: its headline, what was lost, and each table under its title. */
#pragma once

#include "report/report.h"

void page_write(const Report *report, TableWriter *writer);

/* Writes only the tables of the page. */
void page_write_tables(const Report *report, TableWriter *writer);

/* The rest also serves the other formats. */
enum { DEFAULT_TEXT_ROWS = 10, ALONE_TEXT_ROWS = 40 };

static inline bool section_applies(const Report *report, const Section *section) {
    return !(section->flags & ON_REQUEST) && (!section->applies || section->applies(report));
}

/* Makes a table with as many rows as the format and the options ask for. */
ResultTable *section_result(const Report *report, const Section *section, Arena *arena, size_t text_rows);

/* In text, it also says how many rows were left out. */
void section_write(TableWriter *writer, const Section *section, const ResultTable *result);
