#include <criterion/criterion.h>

#include "base/base64.h"
#include "base/cleanup.h"

Test(base64, a_nul_follows_the_bytes_whatever_the_unused_bits_are) {
    size_t size;
    cleanup(freep) char *bytes = base64_decode("QR==", &size);

    cr_assert_not_null(bytes);
    cr_expect_eq(size, 1);
    cr_expect_str_eq(bytes, "A");
}
