#include "base/file.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "base/cleanup.h"

Test(base_file, only_memory_that_nobody_can_change_is_sealed) {
    cleanup(closep) int memory = memfd_create("test", MFD_ALLOW_SEALING), file = open("Makefile", O_RDONLY);

    cr_assert(memory >= 0 && file >= 0);
    cr_expect_not(file_is_sealed(file));
    cr_assert_eq(fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), 0);
    cr_expect_not(file_is_sealed(memory));
    cr_assert_eq(fcntl(memory, F_ADD_SEALS, F_SEAL_WRITE), 0);
    cr_expect(file_is_sealed(memory));
}
