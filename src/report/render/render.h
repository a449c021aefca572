/* Writes a report in its format. */
#pragma once

#include "report/report.h"

/* Uses the command's own `render` if it has one, and else render_sections(). The caller finishes the writer. */
Status render_report(Report *report, TableWriter *writer, Error *error);

/* Writes the page in text, the main table in CSV, all tables and `health` in JSON, or else the one table that is named.
 */
Status render_sections(Report *report, TableWriter *writer, Error *error);
