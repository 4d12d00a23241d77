#include "schema/set.h"

#include <search.h>

#include "base/memory.h"

const void *set_add(struct set *set, const void *item) {
    const void **equal = tfind(item, &set->root, set->compare);

    if (equal)
        return *equal;
    must(tsearch(item, &set->root, set->compare));
    return NULL;
}

static void leave_to_owner(void *) {
}

void set_release(struct set *set) {
    tdestroy(set->root, leave_to_owner);
}

const void *set_find(const struct set *set, const void *item) {
    const void *const *found = tfind(item, &set->root, set->compare);

    return found ? *found : NULL;
}
