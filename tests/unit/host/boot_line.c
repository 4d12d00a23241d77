#include <criterion/criterion.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/directory.h"
#include "base/memory.h"
#include "host/boot_line.h"

#define ARGUMENT "lsm=yama,apparmor,bpf"

/* `programs` ends with NULL. */
static char *advice_for(const char *release, const char *const *programs) {
    char root[] = "/tmp/boot-line-XXXXXX", *text;
    size_t size;

    cr_assert_not_null(mkdtemp(root));
    cleanup(closep) int fd = open(root, O_RDONLY);
    cr_assert(mkdirat(fd, "usr", 0700) == 0 && mkdirat(fd, "usr/sbin", 0700) == 0 && mkdirat(fd, "usr/bin", 0700) == 0);
    for (; *programs; programs++)
        cr_assert_eq(mknodat(fd, *programs, S_IFREG | 0700, 0), 0);
    FILE *out = must(open_memstream(&text, &size));
    boot_line_advise(out, root, release, ARGUMENT);
    fclose(out);
    directory_remove(root);
    return text;
}

Test(boot_line, each_system_gets_its_own_commands_and_no_others) {
    static const struct {
        const char *release, *programs[3], *expected;
    } systems[] = {
        {"6.8.0-45-generic", {"usr/sbin/update-grub", "usr/sbin/grub-mkconfig"}, "sudo update-grub"},
        {"6.14.0-63.fc42.x86_64", {"usr/bin/grubby", "usr/sbin/grub2-mkconfig"}, "--args='" ARGUMENT "'"},
        {"6.4.0-150600.21-default", {"usr/sbin/grub2-mkconfig"}, "grub2-mkconfig -o /boot/grub2/grub.cfg"},
        {"6.17.1-arch1-1", {"usr/bin/grub-mkconfig"}, "grub-mkconfig -o /boot/grub/grub.cfg"},
        {"6.6.87.2-microsoft-standard-WSL2", {"usr/sbin/update-grub"}, "wsl --shutdown"},
    };

    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        cleanup(freep) char *text = advice_for(systems[i].release, systems[i].programs);

        cr_expect(strstr(text, systems[i].expected) && strstr(text, ARGUMENT), "%s", text);
        cr_expect_null(strstr(text + 1, "\n# "), "%s", text);
    }
}

Test(boot_line, a_container_gets_the_commands_of_each) {
    cleanup(freep) char *text = advice_for("6.8.0-45-generic", (const char *[]){NULL});

    cr_expect(strstr(text, "update-grub") && strstr(text, "grubby --") && strstr(text, ".wslconfig"), "%s", text);
}
