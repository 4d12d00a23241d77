#include <ctype.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "policy/catalog.h"

static const char starter[] =
    "# What this agent may do. All else is refused, and each tier adds to the one before it.\n"
    "# After an edit, run `agentmon policy check FILE`.\n"
    "apiVersion: agentmon.io/v1\n"
    "kind: AgentPolicy\n"
    "metadata:\n"
    "  name: \"%s\"\n"
    "spec:\n"
    "  # Enough to start and compute. Nothing leaves the machine.\n"
    "  practice:\n"
    "    use: [%s]\n"
    "    programs: []  # the agent itself, such as /usr/local/bin/agent\n"
    "    read: []\n"
    "    write: [\"${WORKDIR}\"]  # where `agentmon run` starts; for a container, write the path out\n"
    "\n"
    "  # A few exact destinations. One unlisted program or destination costs this tier.\n"
    "  # Until the policy has a destination, its agents stay in practice.\n"
    "  leashed:\n"
    "    use: [%s]\n"
    "    destinations: []  # such as \"api.example.com:443\"\n"
    "    limits: {maxDestinations: %zu}\n"
    "\n"
    "  # Also wildcards and ranges. It takes a storm of refusals to lose this tier.\n"
    "  live:\n"
    "    use: [%s]\n"
    "    destinations: []  # such as \"*.example.com:443\" or \"10.2.0.0/24:5432\"\n"
    "\n"
    "  # Refused at every tier, even under an allowed path. A ! takes paths out again.\n"
    "  never:\n"
    "    - \"${WORKDIR}/**/.env*\"\n"
    "    - \"!${WORKDIR}/**/.env.example\"\n"
    "    - \"!${WORKDIR}/**/.env.sample\"\n"
    "    - \"!${WORKDIR}/**/.env.template\"\n"
    "    - \"!${WORKDIR}/**/.env.dist\"\n"
    "    - \"!${WORKDIR}/**/.env.*.example\"\n"
    "    - \"!${WORKDIR}/**/node_modules\"\n"
    "\n"
    "  # Paths, programs and destinations where no honest work leads: one touch costs a tier.\n"
    "  tripwires: []\n"
    "\n"
    "  # Programs and destinations that tools try and can do without: refused, at no cost.\n"
    "  quiet: []\n"
    "\n"
    "  # For all of its processes together, so that it cannot starve the machine.\n"
    "  resources: {memory: 8Gi, processes: 2048}\n";

struct choices {
    char *lists[PRESET_WILDCARD + 1];
    size_t leashed_destinations;
    uint64_t chosen; /* a bit for each preset */
};

static void choices_release(struct choices *choices) {
    for (size_t i = 0; i < COUNT_OF(choices->lists); i++)
        free(choices->lists[i]);
}

static void choose(struct choices *choices, const struct catalog *catalog, size_t index) {
    const struct catalog_entry *entry = &catalog->entries[index];

    if (choices->chosen >> index & 1)
        return;
    choices->chosen |= UINT64_C(1) << index;

    cleanup(freep) char *earlier = choices->lists[entry->kind];
    choices->lists[entry->kind] = format("%s%s%s", earlier ?: "", earlier ? ", " : "", entry->name);
    for (size_t i = 0; i < entry->policy->rule_count; i++)
        choices->leashed_destinations +=
            entry->kind == PRESET_SERVICE && entry->policy->rules[i].list == LIST_DESTINATIONS;
}

static int choose_all(struct choices *choices, const struct catalog *catalog, const char *names) {
    cleanup(freep) char *copy = text_copy(names);
    char *rest = copy;

    for (const char *name; (name = strtok_r(rest, ", ", &rest));) {
        struct problem problem;

        int index = preset_find(name, NOWHERE, &problem);
        if (index < 0)
            return log_error(index, "%s", problem.text);
        choose(choices, catalog, index);
    }
    return 0;
}

/*
 * `policy apply` switches every agent whose policy has the name, so two policies must not share one by default. This is
 * the directory's, and then that of the file which the output goes to.
 */
static char *default_name(void) {
    cleanup(freep) char *here = getcwd(NULL, 0), *output = realpath("/dev/stdout", NULL), *name = NULL;
    const char *directory = here ? basename(here) : "", *file = "";
    struct stat status;

    if (output && stat(output, &status) == 0 && S_ISREG(status.st_mode))
        file = basename(output);
    int stem = (int)((strrchr(file, '.') ?: strchr(file, '\0')) - file);
    bool is_same = strlen(directory) == (size_t)stem && strncmp(directory, file, stem) == 0;

    name = format("%.100s-%.*s", is_same ? "" : directory, stem < 100 ? stem : 100, file);
    /* As Kubernetes wants an object's name. */
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '-';
    for (size_t length = strlen(name); length > 0 && name[length - 1] == '-';)
        name[--length] = '\0';
    return text_copy(*name ? name + strspn(name, "-") : "agent");
}

static int run(const struct invocation *invocation) {
    cleanup(catalog_release) struct catalog catalog = catalog_compile(&symbolic_place);
    cleanup(choices_release) struct choices choices = {0};
    cleanup(freep) char *name = text_copy(option_value(invocation, "name")) ?: default_name();

    if (!name_is_valid(name))
        return log_error(EXIT_USAGE, "'%s' is not a valid name; " NAME_ADVICE, name);
    choose_all(&choices, &catalog, option_value(invocation, "use") ? "base" : "base, shell, git");
    for (size_t i = 0; i < invocation->option_count; i++)
        if (text_equal(invocation->options[i].name, "use") &&
            choose_all(&choices, &catalog, invocation->options[i].value) < 0)
            return EXIT_USAGE;
    printf(starter, name, choices.lists[PRESET_LOCAL], choices.lists[PRESET_SERVICE] ?: "",
           choices.leashed_destinations ?: 1, choices.lists[PRESET_WILDCARD] ?: "");
    return EXIT_DONE;
}

const struct command policy_init_command = {
    .name = "policy init",
    .summary = "Print a commented policy to start from",
    .options =
        {
            {.name = "name",
             .value = "NAME",
             .help = "The policy's name, and so its workload's (default: after this directory and the output file)"},
            {.name = "use",
             .value = "PRESETS",
             .help = "Presets besides base, such as python,anthropic (default: shell,git)",
             .repeats = true},
        },
    .run = run,
};
