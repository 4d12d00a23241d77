#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "cli/policy_request.h"

Test(policy_request, any_bytes_travel_unchanged) {
    scoped_json *request = json_object_new_object();
    cleanup(closep) int fd = memfd_create("policy", 0);
    cleanup(freep) char *path = format("/proc/self/fd/%d", fd);

    cr_assert_eq(write(fd, "\xff\xfek\0", 4), 4);
    cr_assert_eq(request_set_policy(request, path), 0);
    cr_expect_str_eq(json_text(request, "policy"), "//5rAA==");
    cr_expect_str_eq(json_text(request, "policyFile"), path);
}

Test(policy_request, an_endless_or_missing_file_is_refused, .init = cr_redirect_stderr) {
    scoped_json *request = json_object_new_object();

    cr_expect_eq(request_set_policy(request, "/dev/zero"), -EFBIG);
    cr_expect_eq(request_set_policy(request, "/no/such/policy.yaml"), -ENOENT);
    cr_expect_eq(json_object_object_length(request), 0);
}
