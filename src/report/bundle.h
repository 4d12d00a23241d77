#pragma once

/*
 * A directory for someone else: a copy of the record, and the report made from that copy. A chain with lines left out
 * would prove nothing, so the copy is whole, whatever the report is about.
 */

#include "report/report.h"

/* Makes the directory, which must not exist. Logs any problem, leaves nothing behind then, and returns an exit code. */
int bundle_make(const char *directory, struct report_order *order, json_object **ret_report);
