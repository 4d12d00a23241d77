#pragma once

/* The record lines that the daemon writes of its own. */

#include "daemon/residents.h"

struct tiers_observer notes_observer(struct daemon *daemon);

/* `by` and `reason` may be NULL. */
void note_agent(struct daemon *daemon, const struct resident *resident, const char *event, const char *by,
                const char *reason);

void note_hold(struct daemon *daemon, const struct hold *hold, enum tier from, enum tier to, const struct cause *cause);

/* A `duration` of 0 says that it has ended. */
void note_learning(struct daemon *daemon, const struct resident *resident, uint64_t duration, const char *by,
                   const char *reason);

void note_policy(struct daemon *daemon, const char *name, const char *hash, size_t agents, const char *by,
                 const char *reason);
void note_sharing(struct daemon *daemon, const struct incident *incident, const char *earlier_id);
void note_ack(struct daemon *daemon, const struct incident *incident, const char *by);
void note_losses(struct daemon *daemon, const struct resident *resident, uint64_t count);

/* `since` is a boot time, or 0 if it is not known. */
void note_outage(struct recorder *recorder, const char *reason, uint64_t since);

/* `bytes` is left out if it is 0. */
void note_daemon(struct recorder *recorder, const char *event, size_t bytes);
