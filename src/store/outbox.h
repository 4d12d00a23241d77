#pragma once

/* The outbox of alerts, to rows and back. */

#include "outbox/outbox.h"
#include "store/store.h"

int store_load_outbox(struct store *store, struct outbox *outbox);

/* Adds the entries that have changed to the transaction. */
void store_put_outbox(struct store *store, const struct outbox *outbox);
