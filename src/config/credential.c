#include "config/credential.h"

#include "base/memory.h"
#include "config/reading.h"
#include "policy/upstream.h"

static const struct {
    const char *reason, *text;
} objections[] = {
    [OBJECTION_UNKNOWN] = {"credential-unknown", "is not in the daemon's config"},
    [OBJECTION_UPSTREAM] = {"credential-unbound", "is bound to another upstream"},
    [OBJECTION_WORKSPACE] = {"credential-withheld", "is not for this workspace"},
    [OBJECTION_EXPIRED] = {"credential-expired", "has expired"},
    [OBJECTION_REVOKED] = {"credential-revoked", "has been revoked"},
    [OBJECTION_UNREADABLE] = {"credential-unreadable", "cannot be read from its file"},
};

const char *objection_reason(enum objection objection) {
    return objections[objection].reason;
}

const char *objection_text(enum objection objection) {
    return objections[objection].text;
}

void gateway_settings_release(struct gateway_settings *settings) {
    for (size_t i = 0; i < settings->credential_count; i++) {
        struct credential_settings *credential = &settings->credentials[i];

        texts_free(credential->workspaces, credential->workspace_count);
        free(credential->name);
        free(credential->file);
        free(credential->upstream);
    }
    free(settings->credentials);
    free(settings->ca_file);
}

const struct credential_settings *credential_named(const struct gateway_settings *settings, const char *name) {
    for (size_t i = 0; i < settings->credential_count; i++)
        if (text_equal(settings->credentials[i].name, name))
            return &settings->credentials[i];
    return NULL;
}

static bool serves(const struct credential_settings *credential, const char *workspace) {
    for (size_t i = 0; i < credential->workspace_count; i++)
        if (text_equal(credential->workspaces[i], workspace))
            return true;
    return !credential->workspaces;
}

enum objection credential_objection(const struct credential_settings *credential, const char *upstream,
                                    const char *workspace, uint64_t now) {
    if (!credential)
        return OBJECTION_UNKNOWN;
    if (!serves(credential, workspace))
        return OBJECTION_WORKSPACE;
    if (!upstream_within(upstream, credential->upstream))
        return OBJECTION_UPSTREAM;
    return credential->expires && credential->expires <= now ? OBJECTION_EXPIRED : OBJECTION_NONE;
}

const char *credential_read(const char *path, char **ret) {
    cleanup(freep) char *line = NULL;
    const char *complaint = secret_file_read(path, &line);

    if (complaint)
        return complaint;
    const char *value = line + strspn(line, " \t");
    size_t length = strlen(value);
    while (length > 0 && strchr(" \t", value[length - 1]))
        length--;
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)value[i] < ' ' || (unsigned char)value[i] > '~')
            return "it holds a character that no header can carry";
    if (length == 0)
        return "it is empty";
    *ret = must(strndup(value, length));
    return NULL;
}
