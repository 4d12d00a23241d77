#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "manifest/inject.h"

#define MAX_MANIFEST_MIB 64
#define IMAGE_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:/@"

static int inject_file(const char *path, const char *title, const struct injection *injection, struct injected *ret) {
    cleanup(freep) char *text = NULL;
    struct problem problem;
    size_t size;

    int r = file_read(path, MAX_MANIFEST_MIB << 20, &text, &size);
    if (r == -EFBIG)
        return log_error(r, "%s: a manifest may be at most %d MiB", title, MAX_MANIFEST_MIB);
    if (r < 0)
        return log_error(r, "cannot read %s: %s", title, strerror(-r));
    r = manifest_inject(text, size, injection, ret, &problem);
    if (r < 0) {
        cleanup(freep) char *message = problem_format(title, &problem);

        return log_error(r, "%s", message);
    }
    return 0;
}

static int run_inject(const struct invocation *invocation) {
    bool is_piped = invocation->operand_count == 0 || text_equal(invocation->operands[0], "-");
    const char *title = is_piped ? "standard input" : invocation->operands[0];
    const char *image = option_value(invocation, "image");
    struct injection injection = {
        .remove = option_value(invocation, "remove"),
        .only_labelled = option_value(invocation, "labelled"),
        .image = image,
    };
    struct injected injected;

    if (image && (!*image || image[strspn(image, IMAGE_CHARACTERS)]))
        return log_error(EXIT_USAGE, "--image takes the name of an image, such as " DEFAULT_GATE_IMAGE ", not '%s'",
                         image);
    if (inject_file(is_piped ? "/dev/stdin" : title, title, &injection, &injected) < 0)
        return EXIT_USAGE;
    fputs(injected.text, stdout);
    free(injected.text);
    if (injected.pods == 0)
        log_line("%s has no %spod or pod template, so nothing is changed", title,
                 injection.only_labelled ? "labelled " : "");
    if (injected.unlabelled > 0 && !injection.remove)
        log_line("%zu of %zu pods have no label agentmon.io/tier, and will start only if their namespace has it; "
                 "--labelled leaves them out",
                 injected.unlabelled, injected.pods);
    return EXIT_DONE;
}

const struct command kube_inject_command = {
    .name = "kube inject",
    .operands = "[FILE]",
    .summary = "Print a manifest with the gate in its pods, so that none starts unconfined",
    .max_operands = 1,
    .options =
        {
            {.name = "image", .value = "IMAGE", .help = "agentmon's image (default: " DEFAULT_GATE_IMAGE ")"},
            {.name = "labelled", .help = "Only the pods that have the label agentmon.io/tier themselves"},
            {.name = "remove", .help = "Take the gate out"},
        },
    .run = run_inject,
};
