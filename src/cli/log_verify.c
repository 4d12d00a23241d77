#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "cli/request.h"
#include "record/verify.h"

static int run(const struct invocation *invocation) {
    const char *directory = invocation->operands[0];
    cleanup(checkpoints_release) struct checkpoints checkpoints = {0};
    struct verified verified;

    for (size_t i = 0; i < invocation->option_count; i++)
        if (checkpoints_parse(invocation->options[i].value, &checkpoints) < 0)
            return log_error(EXIT_USAGE,
                             "--checkpoint '%.200s' is neither SEQ:HASH nor like 'line SEQ of the record has SHA-256 "
                             "HASH', with 64 hex digits",
                             invocation->options[i].value);
    if (!directory)
        ask_daemon_to_flush();
    int r = record_verify_against(directory ?: RECORD_DIRECTORY, &checkpoints, &verified);
    if (r < 0)
        return directory && (r == -ENOENT || r == -ENOTDIR) ? EXIT_USAGE : EXIT_NO;
    printf("The record is intact: %" PRIu64 " line%s, the last with SHA-256 %s\n", verified.end.seq,
           verified.end.seq == 1 ? "" : "s", verified.end.hash);
    if (verified.pruned)
        printf("It begins at line %" PRIu64 ": those before were pruned, and it says so.\n", verified.pruned + 1);
    if (verified.kept)
        printf("Of those, %" PRIu64 " %s kept for open incidents, unchanged since.\n", verified.kept,
               verified.kept == 1 ? "is" : "are");
    if (checkpoints.count)
        printf("It matches the checkpoint%s, up to line %" PRIu64 ".\n", checkpoints.count == 1 ? "" : "s",
               checkpoints.items[checkpoints.count - 1].seq);
    return EXIT_DONE;
}

const struct command log_verify_command = {
    .name = "log verify",
    .operands = "[DIR]",
    .summary = "Check the hash chain of the record, or of a copy in DIR",
    .max_operands = 1,
    .options = {{.name = "checkpoint",
                 .value = "TEXT",
                 .repeats = true,
                 .help = "Also find a cut tail or a rewritten chain: SEQ:HASH, or as an alert or the journal has it"}},
    .run = run,
};
