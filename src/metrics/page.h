#pragma once

/* The metrics, in Prometheus's text format. */

#include "base/json.h"
#include "node/tally.h"
#include "tiers/tiers.h"

struct metrics_sample {
    const struct tiers *tiers;
    json_object *summary; /* of the `status` request */
    uint64_t reloads, refused_reloads;
    uint64_t now;
};

/* What can be said while the daemon is still starting. */
void page_write_process(FILE *out, bool ready);

void page_write_sample(FILE *out, struct tally *tally, const struct metrics_sample *sample);
