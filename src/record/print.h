#pragma once

#include "record/filter.h"

struct print_options {
    struct filter filter;
    bool json;   /* the stored lines, untouched */
    bool follow; /* go on until nobody reads `out` */
};

void record_print_for_person(const struct entry *entry, FILE *out);

/* Logs its errors. Damage is reported and passed over, and returns -EBADMSG at the end. */
int record_print(const char *directory, const struct print_options *options, FILE *out);
