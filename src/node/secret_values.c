#include "node/secret_values.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "node/private.h"
#include "redact/variables.h"

/* A file for each agent, named as its `run` in the record. It holds {"values": [{kind, text, doubtful}]}. */
#define VALUES_DIRECTORY RUNTIME_DIRECTORY "/values"

static char *path_of(const struct managed_agent *managed) {
    return format(VALUES_DIRECTORY "/%" PRIx64, managed->spec.serial);
}

static int save(const struct managed_agent *managed) {
    const struct known_values *known = &managed->secret_values;
    scoped_json *file = must(json_object_new_object());
    json_object *values = json_add_array(file, "values");
    cleanup(freep) char *path = path_of(managed);

    for (size_t i = 0; i < known->count; i++) {
        json_object *value = json_append_object(values);

        json_set_text(value, "kind", known->list[i].kind);
        json_set_text(value, "text", known->list[i].text);
        json_set_flag(value, "doubtful", known->list[i].secrecy == SECRECY_DOUBTFUL);
    }
    if (mkdir(VALUES_DIRECTORY, 0700) < 0 && errno != EEXIST)
        return -errno;
    cleanup(closep) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    const char *text = json_line(file);
    return write_at(fd, text, strlen(text), 0);
}

int secret_values_keep(struct managed_agent *managed, json_object *variables, const struct policy_source *source) {
    if (!variables)
        return 0;
    /* A mask for a part of these would hide nothing, and would cover the agent's ordinary targets. */
    cleanup(freep) char *told =
        format("%s\n%s\n%.*s", managed->spec.workdir ?: "", managed->spec.home ?: "", (int)source->size, source->text);

    json_object_object_foreach (variables, name, value)
        known_add_variable(&managed->secret_values, name, json_object_get_string(value) ?: "", told);
    return managed->secret_values.count ? save(managed) : 0;
}

static void load(struct managed_agent *managed) {
    cleanup(freep) char *path = path_of(managed), *text = NULL;
    size_t size;
    int r = file_read(path, MAX_REQUEST_BYTES, &text, &size);
    scoped_json *file = r < 0 ? NULL : json_parse_object(text, size);
    json_object *values = json_list(file, "values");

    if (!values) {
        log_line("cannot read %s: %s; that agent's values of --env are no longer masked", path,
                 strerror(r < 0 ? -r : EBADMSG));
        unlink(path);
        return;
    }
    for_each_element (values, value)
        known_add(&managed->secret_values, json_text(value, "kind") ?: "secret", json_text(value, "text") ?: "",
                  json_flag(value, "doubtful") ? SECRECY_DOUBTFUL : SECRECY_FULL);
}

void secret_values_restore(struct node *node) {
    cleanup(closedirp) DIR *directory = opendir(VALUES_DIRECTORY);

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        uint64_t serial = strtoull(entry->d_name, NULL, 16);
        struct managed_agent *owner = managed_of_serial(node, serial);

        if (owner)
            load(owner);
        else if (serial)
            unlinkat(dirfd(directory), entry->d_name, 0);
    }
}

void secret_values_remove(const struct managed_agent *managed) {
    cleanup(freep) char *path = managed->secret_values.count ? path_of(managed) : NULL;

    if (path)
        unlink(path);
}

void secret_values_save_again(const struct node *node) {
    for_each_managed (node, managed)
        if (managed->secret_values.count)
            save(managed);
}

const struct known_values *secret_values_of(const struct node *node, const struct managed_agent *managed) {
    return managed ? &managed->secret_values : &node->credential_values;
}
