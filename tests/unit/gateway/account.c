#include "gateway/account.h"

#include <criterion/criterion.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_shut_off(void) {
    uid_t real, effective, saved;

    return getresuid(&real, &effective, &saved) == 0 && real != 0 && effective == real && saved == real &&
           getegid() != 0 && setuid(0) < 0 && prctl(PR_GET_DUMPABLE) != 1;
}

Test(account, the_gateway_keeps_no_way_to_root_and_cannot_be_traced) {
    int status;

    cr_assert_not(is_shut_off());
    pid_t child = fork();
    if (child == 0)
        _exit(account_enter() == 0 && is_shut_off() ? 0 : 1);
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);
}
