#include "daemon/last_config.h"

#include "base/file.h"
#include "base/log.h"
#include "node/own_files.h"
#include "survey/found.h"
#include "tiers/incidents.h"

/* The path of the config on one line, and then its text. */
#define COPY_FILE STATE_DIRECTORY "/config.last-good"
#define MAX_COPY_BYTES (2 * MAX_POLICY_BYTES)

static char *first_line(const struct config_flags *flags) {
    cleanup(freep) char *here = getcwd(NULL, 0), *path = found_path(here ?: "/", flags->file ?: DEFAULT_CONFIG_FILE);

    return format("%s\n", path);
}

/* Returns the text of the last good config with the same path, or NULL. */
static char *read_copy(const struct config_flags *flags, size_t *ret_size) {
    cleanup(freep) char *line = first_line(flags), *copy = NULL;

    if (file_read(COPY_FILE, MAX_COPY_BYTES, &copy, ret_size) < 0 || !text_after(copy, line))
        return NULL;
    *ret_size -= strlen(line);
    memmove(copy, copy + strlen(line), *ret_size + 1);
    return take_ptr(copy);
}

char *last_config_doubt(const struct config_flags *flags, const struct config *config) {
    size_t size = 0;
    cleanup(freep) char *text = config->file && !config->size ? read_copy(flags, &size) : NULL;

    return text && size ? format("%s: " EMPTY_CONFIG, config->file) : NULL;
}

int last_config_load(const struct config_flags *flags, struct config **ret) {
    size_t size = 0;
    cleanup(freep) char *text = read_copy(flags, &size);

    if (own_files_are_locked() || (!text && (flags->file || access(STORE_FILE, F_OK) < 0)))
        return -ENOENT;
    if (text && config_load_text(flags, text, size, ret) >= 0)
        return 0;
    /* The defaults would take the cluster's DNS from running pods, and watch for no new ones. */
    if (getenv("KUBERNETES_SERVICE_HOST") || (text && config_has_kubernetes(text, size)))
        return -EINVAL;
    /* The config may have kept arguments out of the record. */
    const char defaults[] = "record: {arguments: false}";
    int r = config_load_text(flags, defaults, strlen(defaults), ret);

    if (r >= 0)
        (*ret)->is_makeshift = true;
    return r;
}

static void keep_copy(void *context) {
    const struct daemon *daemon = context;

    if (daemon->config->is_makeshift)
        return;
    cleanup(freep) char *line = first_line(daemon->flags), *earlier = NULL;
    size_t length = strlen(line), size = length + daemon->config->size, earlier_size = 0;
    cleanup(freep) char *copy = memcpy(must(malloc(size + 1)), line, length + 1);

    memcpy(copy + length, daemon->config->text ?: "", daemon->config->size);
    if (file_read(COPY_FILE, MAX_COPY_BYTES, &earlier, &earlier_size) >= 0 && earlier_size == size &&
        memcmp(earlier, copy, size) == 0)
        return;
    int r = file_replace(COPY_FILE, copy, size);
    if (r < 0)
        log_line("cannot keep a copy of the config in " COPY_FILE ": %s", strerror(-r));
}

void last_config_review(struct daemon *daemon) {
    bool is_makeshift = daemon->config->is_makeshift;

    health_set(node_health(daemon->parts.node), "config", is_makeshift ? daemon->parts.config_error : NULL);
    if (!daemon->parts.config_error) {
        keep_copy(daemon);
        return;
    }
    cleanup(freep) char *reason =
        format("%s. The daemon runs on %s: mend the file, and reload", daemon->parts.config_error,
               is_makeshift ? "the defaults, with no arguments in the record" : "the last good one");

    node_raise_alert(daemon->parts.node, ALL_WORKSPACES, TRIGGER_STATE, "the config is not valid", reason);
}

void last_config_start(struct daemon *daemon) {
    node_add_feature(daemon->parts.node, (struct node_feature){.context = daemon, .state_deleted = keep_copy});
    last_config_review(daemon);
}
