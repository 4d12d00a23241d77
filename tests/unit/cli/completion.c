#include <criterion/criterion.h>

#include "base/cleanup.h"
#include "cli/completion.h"
#include "cli/manual.h"

static const struct command show = {.name = "log",
                                    .summary = "Show",
                                    .options = {{.name = "denied", .help = "Refusals"}}},
                            verify = {.name = "log verify",
                                      .summary = "Check",
                                      .options = {{.name = "deep", .help = ".all of \\it"}}},
                            check = {.name = "policy check", .summary = "Lint"},
                            explain = {.name = "policy explain",
                                       .summary = "Why",
                                       .operands = "FILE…",
                                       .options = {{.name = "tier", .value = "TIER", .help = "At", .required = true},
                                                   {.name = "home", .value = "DIR", .help = "Home", .repeats = true}}};
static const struct command *const commands[] = {&show, &verify, &check, &explain, NULL};

static void expect_offers(const char *expected, char *const words[]) {
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    completion_list(out, commands, words);
    fclose(out);
    cr_expect_str_eq(text, expected);
}
#define offers(expected, ...) expect_offers(expected, (char *[]){__VA_ARGS__, NULL})

Test(completion, commands_and_families_are_offered_once) {
    offers("log\tShow\npolicy\tA family of commands\n", "");
    offers("explain\tWhy\n", "policy", "e");
    offers("verify\tCheck\n", "log", "");
}

Test(completion, options_are_those_of_the_longest_command) {
    offers("--denied\tRefusals\n", "log", "--de");
    offers("--deep\t.all of \\it\n", "log", "verify", "--de");
    offers("--denied\tRefusals\n", "log", "--denied", "-");
}

Test(completion, tiers_are_offered_and_files_are_left_to_the_shell) {
    offers("leashed\tA tier\nlive\tA tier\n", "policy", "explain", "--tier", "l");
    offers("", "policy", "explain", "--home", "-");
    offers("", "policy", "explain", "");
    offers("", "log", "--", "--de");
    offers("", "nonsense", "-");
}

Test(manual, text_stays_text_in_roff) {
    cleanup(freep) char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    manual_write_page(out, &verify);
    manual_write_page(out, &explain);
    fclose(out);
    cr_expect_not_null(strstr(text, ".TH AGENTMON-LOG-VERIFY 1"));
    cr_expect_not_null(strstr(text, "\n\\&.all of \\[u005C]it\n"));
    cr_expect_not_null(
        strstr(text, "\n\\fB\\-\\-tier\\ \\fITIER\\fR\n[\\fB\\-\\-home\\ \\fIDIR\\fR]...\n\\fIFILE\\[u2026]"));
}
