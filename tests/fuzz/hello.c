/* Compares bpf/net/hello.h with the TLS parser alone, with a pattern of a sound request, and with itself in segments.
 */

#include <regex.h>

#include "fuzz.h"

#define TOKEN "[-!#$%&'*+.^_`|~0-9A-Za-z]+"
#define FIELD "[^Hh[:space:]][-A-Za-z]*:[ -~]*\r?\n"
#define HOST "[Hh][Oo][Ss][Tt]:[ \t]*([A-Za-z][-0-9A-Za-z]*(\\.[-0-9A-Za-z]+)*)\\.?(:[0-9]*)?[ \t]*\r?\n"
#define NAME_GROUP 3

/* Null unless the input begins with a sound request for a path, as far as its Host. */
static char *expected_of_request(const uint8_t *bytes, size_t size) {
    static regex_t request;
    cleanup(freep) char *text = must(strndup((const char *)bytes, size));
    regmatch_t groups[NAME_GROUP + 1];

    if (!request.re_nsub &&
        regcomp(&request, "^(\r?\n)*" TOKEN " +/[!-~]* +HTTP/1\\.[01]\r?\n(" FIELD ")*" HOST, REG_EXTENDED))
        abort();
    if (regexec(&request, text, COUNT_OF(groups), groups, 0) != 0)
        return NULL;
    char *name = text + groups[NAME_GROUP].rm_so;
    int length = groups[NAME_GROUP].rm_eo - groups[NAME_GROUP].rm_so;

    for (int i = 0; i < length; i++)
        name[i] = name[i] == '.' ? '.' : label_character(name[i]);
    return length <= 253 ? format("name %.*s, end", length, name) : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size > UINT16_MAX)
        return 0;
    cleanup(freep) char *whole = hello_events(bytes, size, UNSPLIT);
    cleanup(freep) char *parts = hello_events(bytes, size, split_for(bytes, size));
    cleanup(freep) char *as_tls = tls_events(bytes, size, UNSPLIT);
    cleanup(freep) char *as_request = expected_of_request(bytes, size);

    require_events(parts, whole);
    if (strncmp(as_tls, "name ", strlen("name ")) == 0)
        require_events(whole, as_tls);
    if (as_request)
        require_events(whole, as_request);
    return 0;
}
