#include "schema/number.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool number_parse(const char *text, unsigned least, unsigned most, unsigned *ret) {
    char *end;
    unsigned long long number = strtoull(text, &end, 10);

    if (!isdigit((unsigned char)text[0]) || (text[0] == '0' && text[1]) || *end || number < least || number > most)
        return false;
    *ret = number;
    return true;
}

bool size_parse(const char *text, uint64_t most, uint64_t *ret) {
    static const char prefixes[] = "KMGT";
    char *unit;
    uint64_t number = strtoull(text, &unit, 10), factor = 1;

    if (*unit) {
        const char *prefix = strchr(prefixes, *unit == 'k' ? 'K' : *unit);
        bool is_binary = strcmp(unit + 1, "i") == 0;

        if (!prefix || (unit[1] && !is_binary))
            return false;
        for (const char *step = prefixes; step <= prefix; step++)
            factor *= is_binary ? 1024 : 1000;
    }
    if (text[0] < '1' || text[0] > '9' || number > most / factor)
        return false;
    *ret = number * factor;
    return true;
}

bool thousandths_parse(const char *text, unsigned least, unsigned most, uint64_t *ret) {
    size_t digits = strspn(text, "0123456789");
    uint64_t number = strtoull(text, NULL, 10);
    const char *rest = text + digits;

    if ((digits == 0 && *rest != '.') || number > most)
        return false;
    if (strcmp(rest, "m") != 0) {
        number *= 1000;
        rest += *rest == '.';
        for (unsigned weight = 100; weight && isdigit((unsigned char)*rest); weight /= 10)
            number += (uint64_t)(*rest++ - '0') * weight;
        if (*rest)
            return false;
    }
    if (number < least || number > most)
        return false;
    *ret = number;
    return true;
}
