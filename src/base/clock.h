#pragma once

#include <stdint.h>

#define NANOSECOND UINT64_C(1)
#define MICROSECOND (1000 * NANOSECOND)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* Nanoseconds since boot, suspend included. It never steps, so windows and expiries use it. */
uint64_t clock_boot(void);

/* Nanoseconds since 1970, for display. */
uint64_t clock_wall(void);

/* Reads `500ms`, `30s`, `1h30m`, `7d`. A bare number other than 0 is ambiguous: -EINVAL. Too long: -ERANGE. */
int duration_parse(const char *text, uint64_t *ret);

/* Writes RFC 3339 in UTC, with microseconds. */
#define TIME_TEXT_SIZE 28
void time_format(uint64_t wall, char text[static TIME_TEXT_SIZE]);

/* Reads a date with an optional time and zone, as in RFC 3339. No zone means local time. */
int time_parse(const char *text, uint64_t *ret);
