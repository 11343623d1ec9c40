/* Windows hosts: COFF objects, and PE programs and DLLs. */
#pragma once

#include "host/file.h"

bool coff_is(span bytes);
offkit_status search_coff(struct search *search, offkit_error *err);
