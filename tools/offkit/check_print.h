/* How the reports of `check` are shown. */
#pragma once

#include "support/buffer.h"

#include <offkit/check.h>

void print_answers(struct buffer *out, const offkit_reports *reports, offkit_devices devices);
void print_findings(struct buffer *out, const offkit_reports *reports);
void print_reports_json(struct buffer *out, const offkit_reports *reports, bool for_gpus);
/* "whole", "broken", "unknown" or "none". */
const char *wholeness_word(const offkit_report *checked);
