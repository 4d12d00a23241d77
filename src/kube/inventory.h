#pragma once

/* Which objects a watch has reported, so that it can tell news from repeats, and notice what a new list lacks. */

#include "kube/watch.h"

struct kube_inventory {
    struct kube_observer observer;
    struct kube_known *known;
    unsigned round;
};

/* Both give false for an object without a name, a uid and a resourceVersion. */
bool kube_inventory_put(struct kube_inventory *inventory, json_object *object);
bool kube_inventory_remove(struct kube_inventory *inventory, json_object *object);

/* The end of a list reports as deleted whatever has not been put since its beginning. */
void kube_inventory_begin_list(struct kube_inventory *inventory);
void kube_inventory_end_list(struct kube_inventory *inventory);

void kube_inventory_release(struct kube_inventory *inventory);
