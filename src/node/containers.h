#pragma once

/* Keeps each label on the container that has its name, and its rules true to that container's links. */

#include "node/node.h"

/* Follows the engines that have labelled containers, and no others. Never waits for one. */
void containers_tick(struct node *node);
void containers_stop(struct node *node);
