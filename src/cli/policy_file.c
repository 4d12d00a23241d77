#include "cli/policy_file.h"

#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "control/protocol.h"

int policy_file_read(const char *file, char **ret, size_t *ret_size, struct problem *problem) {
    int r = file_read(file, MAX_POLICY_BYTES, ret, ret_size);

    if (r == -EFBIG)
        return problem_at(problem, NOWHERE, "the policy is larger than %d MiB", MAX_POLICY_BYTES >> 20);
    return r < 0 ? problem_at(problem, NOWHERE, "cannot read it: %s", strerror(-r)) : 0;
}

int policy_file_parse(const char *file, struct policy **ret, struct problem *problem) {
    cleanup(freep) char *text = NULL;
    size_t size;

    int r = policy_file_read(file, &text, &size, problem);
    return r < 0 ? r : policy_parse(text, size, ret, problem);
}

int policy_file_refuse(const char *file, const struct problem *problem) {
    cleanup(freep) char *line = problem_format(file, problem);

    return log_error(EXIT_USAGE, "%s", line);
}
