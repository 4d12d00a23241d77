#include "record/progress.h"

#include <criterion/criterion.h>
#include <pty.h>
#include <string.h>
#include <unistd.h>

#define PAST_THE_DELAY_MICROSECONDS 550000

/* What reaches a terminal on standard error. */
static const char *shown(bool output_is_piped) {
    static char text[256];
    int screen, terminal, ends[2];

    cr_assert(openpty(&screen, &terminal, NULL, NULL, NULL) == 0 && pipe(ends) == 0);
    cr_assert(dup2(terminal, STDERR_FILENO) >= 0 && dup2(output_is_piped ? ends[1] : terminal, STDOUT_FILENO) >= 0);
    progress_start();
    usleep(PAST_THE_DELAY_MICROSECONDS);
    progress_show(1, 4);
    progress_clear();
    progress_clear();
    cr_assert_eq(write(terminal, "$", 1), 1);
    while (!strchr(text, '$'))
        cr_assert_gt(read(screen, text + strlen(text), sizeof(text) - strlen(text) - 1), 0);
    return text;
}

Test(progress, is_shown_on_a_terminal_and_taken_away) {
    const char *text = shown(false);

    cr_expect_str_eq(text, "\r\033[KReading the record: 25% (1 of 4 segments)\r\033[K$");
}

Test(progress, leaves_a_pager_alone) {
    const char *text = shown(true);

    cr_expect_str_eq(text, "$");
}
