#pragma once

/* A message in words. */

#include "outbox/notification.h"

/* One line, which holds nothing that an agent chose. */
char *message_headline(const struct message *message);

/* Lines that end in a newline. */
char *message_text(const struct message *message);

/* The names of a notification's agents, with spaces between. */
char *notification_agents(json_object *notification);
