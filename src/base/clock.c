#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>
#include <time.h>

#include "base/cleanup.h"
#include "base/text.h"

static uint64_t clock_read(clockid_t clock) {
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

uint64_t clock_boot(void) {
    return clock_read(CLOCK_BOOTTIME);
}

uint64_t clock_wall(void) {
    return clock_read(CLOCK_REALTIME);
}

static uint64_t take_unit(char **text) {
    static const struct {
        const char *name;
        uint64_t length;
    } units[] = {{"ms", MILLISECOND}, {"s", SECOND}, {"min", MINUTE}, {"m", MINUTE}, {"h", HOUR}, {"d", DAY}};

    *text += strspn(*text, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncasecmp(*text, units[i].name, strlen(units[i].name)) == 0) {
            *text += strlen(units[i].name);
            *text += strspn(*text, " ");
            return units[i].length;
        }
    }
    return 0;
}

int duration_parse(const char *text, uint64_t *ret) {
    uint64_t total = 0;

    if (!text_equal(text, "0")) {
        do {
            char *rest;

            if (!isdigit((unsigned char)*text))
                return -EINVAL;
            uint64_t part = strtoull(text, &rest, 10);
            uint64_t unit = take_unit(&rest);
            if (unit == 0)
                return -EINVAL;
            if (__builtin_mul_overflow(part, unit, &part) || __builtin_add_overflow(total, part, &total))
                return -ERANGE;
            text = rest;
        } while (*text);
    }
    *ret = total;
    return 0;
}

void time_format(uint64_t wall, char text[static TIME_TEXT_SIZE]) {
    /* The record asks for many times within one second. */
    static _Thread_local char latest[TIME_TEXT_SIZE];
    static _Thread_local time_t latest_seconds = -1;
    time_t seconds = wall / SECOND;
    struct tm parts;

    if (take_value(latest_seconds, seconds) != seconds)
        strftime(latest, sizeof(latest), "%Y-%m-%dT%H:%M:%S.000000Z", gmtime_r(&seconds, &parts));
    char *digit = (char *)mempcpy(text, latest, TIME_TEXT_SIZE) - sizeof("Z");
    for (unsigned rest = wall % SECOND / MICROSECOND; rest; rest /= 10)
        *--digit = '0' + rest % 10;
}

/* Reads `HH:MM[:SS[.fraction]]`, and returns what follows or NULL. */
static const char *take_time_of_day(const char *text, struct tm *parts, uint64_t *nanoseconds) {
    text = strptime(text, "%H:%M", parts);
    if (!text || *text != ':')
        return text;
    text = strptime(text, ":%S", parts);
    if (!text || *text != '.')
        return text;
    for (uint64_t unit = SECOND / 10; isdigit((unsigned char)*++text); unit /= 10)
        *nanoseconds += (*text - '0') * unit;
    return text;
}

int time_parse(const char *text, uint64_t *ret) {
    struct tm parts = {.tm_isdst = -1}, zone = {0};
    uint64_t nanoseconds = 0;

    text = strptime(text, "%Y-%m-%d", &parts);
    if (text && *text && strchr("Tt ", *text))
        text = take_time_of_day(text + 1, &parts, &nanoseconds);
    if (!text)
        return -EINVAL;
    bool is_local = *text == '\0';
    if (!is_local && strcasecmp(text, "z") != 0 && (!(text = strptime(text, "%z", &zone)) || *text))
        return -EINVAL;

    /* The 30th of February passes strptime, and comes out of timegm as a day in March. */
    struct tm day = {.tm_year = parts.tm_year, .tm_mon = parts.tm_mon, .tm_mday = parts.tm_mday};
    timegm(&day);
    if (day.tm_mday != parts.tm_mday || parts.tm_year < 70)
        return -EINVAL;
    time_t seconds = is_local ? mktime(&parts) : timegm(&parts) - zone.tm_gmtoff;
    if (seconds >= (time_t)(UINT64_MAX / SECOND))
        return -ERANGE;
    *ret = seconds < 0 ? 0 : seconds * SECOND + nanoseconds;
    return 0;
}
