#include "node/health.h"

#include "base/memory.h"
#include "base/text.h"

static struct health_check *find_or_add(struct health *health, const char *name) {
    for (size_t i = 0; i < health->count; i++)
        if (text_equal(health->checks[i].name, name))
            return &health->checks[i];
    return array_append(health->checks, health->count);
}

void health_set(struct health *health, const char *check, const char *fault) {
    pthread_mutex_lock(&health->lock);
    struct health_check *found = find_or_add(health, check);
    free(found->fault);
    *found = (struct health_check){check, fault ? text_printable(fault) : NULL};
    pthread_mutex_unlock(&health->lock);
}

bool health_report(struct health *health, FILE *out) {
    bool passes = true;

    pthread_mutex_lock(&health->lock);
    for (size_t i = 0; i < health->count; i++) {
        passes &= !health->checks[i].fault;
        if (out && health->checks[i].fault)
            fprintf(out, "%s: %s\n", health->checks[i].name, health->checks[i].fault);
    }
    pthread_mutex_unlock(&health->lock);
    return passes;
}

void health_release(struct health *health) {
    for (size_t i = 0; i < health->count; i++)
        free(health->checks[i].fault);
    free(health->checks);
}
