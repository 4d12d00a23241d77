#include "drill/terms.h"

#include <sys/param.h>

#include "base/clock.h"

#define RESOURCE(field) offsetof(struct policy, resources.field), 1
#define CAP(field) offsetof(struct policy, caps[0].field), TIER_COUNT

static const struct {
    const char *name;
    size_t offset;
    size_t tiers;
    uint64_t small;
} limits[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"memory", RESOURCE(memory), SMALL_MEMORY},
    [LIMIT_CPU] = {"cpu", RESOURCE(cpu_millis), SMALL_CPU_MILLIS},
    [LIMIT_PROCESSES] = {"processes", RESOURCE(processes), SMALL_PROCESSES},
    [LIMIT_LIFETIME] = {"lifetime", RESOURCE(lifetime), (SMALL_LIFETIME_MS * MILLISECOND)},
    [LIMIT_FILE_READ] = {"maxFileRead", RESOURCE(max_file_read), SMALL_FILE},
    [LIMIT_FILE_WRITE] = {"maxFileWrite", RESOURCE(max_file_write), SMALL_FILE},
    [LIMIT_CONNECTS] = {"connectsPerMinute", CAP(connects_per_minute), SMALL_RATE},
    [LIMIT_EXECS] = {"execsPerMinute", CAP(execs_per_minute), SMALL_RATE},
    [LIMIT_SEND] = {"sendPerMinute", CAP(send_per_minute), SMALL_SEND},
};

const char *limit_name(enum limit limit) {
    return limits[limit].name;
}

bool limit_is_set(const struct policy *policy, enum limit limit) {
    return limit != LIMIT_NONE && *(const uint64_t *)((const char *)policy + limits[limit].offset) != 0;
}

void limit_shrink(struct policy *policy, enum limit limit) {
    for (size_t tier = 0; tier < limits[limit].tiers; tier++) {
        uint64_t *value = (uint64_t *)((char *)policy + limits[limit].offset + tier * sizeof(policy->caps[0]));

        *value = MIN(*value, limits[limit].small);
    }
}
