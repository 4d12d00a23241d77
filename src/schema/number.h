#pragma once

/* Each returns whether the text is such a number within the bounds, and sets `ret` only then. */

#include <stdbool.h>
#include <stdint.h>

/* Reads plain decimal digits. A leading zero is refused, since some YAML readers take it for octal. */
bool number_parse(const char *text, unsigned least, unsigned most, unsigned *ret);

/* Reads a size above 0 as Kubernetes writes it: `512`, `500k`, `4G`, `64Mi`. */
bool size_parse(const char *text, uint64_t most, uint64_t *ret);

/* Reads `2`, `0.5` or `500m` as 2000, 500 and 500. */
bool thousandths_parse(const char *text, unsigned least, unsigned most, uint64_t *ret);
