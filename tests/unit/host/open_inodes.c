#include <criterion/criterion.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "host/open_inodes.h"

Test(open_inodes, a_file_counts_until_it_is_closed) {
    cleanup(open_inodes_release) struct open_inodes before = {0}, after = {0};
    int fd = memfd_create("file", MFD_CLOEXEC);
    struct stat status;

    cr_assert_eq(fstat(fd, &status), 0);
    cr_assert_eq(open_inodes_add_thread(&before, getpid()), 0);
    close(fd);
    cr_assert_eq(open_inodes_add_thread(&after, getpid()), 0);
    cr_expect(open_inodes_have(&before, status.st_ino));
    cr_expect_not(open_inodes_have(&after, status.st_ino));
}

Test(open_inodes, a_thread_that_is_gone_has_none) {
    cleanup(open_inodes_release) struct open_inodes inodes = {0};

    cr_expect_eq(open_inodes_add_thread(&inodes, INT_MAX), 0);
    cr_expect_eq(inodes.count, 0);
}
