#pragma once

/* Which objects a watch has reported, so that it can tell news from repeats, and notice what a new list lacks. */

#include "kube/api/watch.h"

struct watch_cache {
    struct kube_observer observer;
    struct kube_known *known;
    unsigned round;
};

/* Both give false for an object without a name, a uid and a resourceVersion. */
bool watch_cache_put(struct watch_cache *cache, json_object *object);
bool watch_cache_remove(struct watch_cache *cache, json_object *object);

/* The end of a list reports as deleted whatever has not been put since its beginning. */
void watch_cache_begin_list(struct watch_cache *cache);
void watch_cache_end_list(struct watch_cache *cache);

void watch_cache_release(struct watch_cache *cache);
