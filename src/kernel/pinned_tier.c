#include "kernel/pinned_tier.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glob.h>

#include "kernel/kernel.h"

int pinned_tier(unsigned slot, uint64_t serial, union tier_word *ret) {
    cleanup(globfree) glob_t pins = {0};
    cleanup(closep) int fd =
        glob(PIN_ROOT "/v*/maps/standings", 0, NULL, &pins) == 0 ? bpf_obj_get(pins.gl_pathv[0]) : -1;
    struct standing standing;

    if (fd < 0 || bpf_map_lookup_elem(fd, &slot, &standing) < 0 || standing.serial != serial)
        return -ENOENT;
    *ret = tier_in_force(standing.ceiling, standing.drop);
    return 0;
}
