#pragma once

/* The directories in which all users keep temporary files and terminals. A set of them has a bit for each. */

enum common_place {
    COMMON_TMP,
    COMMON_VAR_TMP,
    COMMON_SHM,
    COMMON_PTS,
    COMMON_PLACE_COUNT
};

#define ALL_COMMON_PLACES ((1U << COMMON_PLACE_COUNT) - 1)

static const char *const common_places[COMMON_PLACE_COUNT] = {"/tmp", "/var/tmp", "/dev/shm", "/dev/pts"};
