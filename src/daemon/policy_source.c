#include "daemon/policy_source.h"

#include <errno.h>

#include "base/base64.h"
#include "base/log.h"
#include "base/memory.h"
#include "daemon/recorder.h"
#include "record/policies.h"
#include "record/writer.h"

void policy_source_release(struct policy_source *source) {
    free(source->text);
    free(source->hash);
    policy_freep(&source->policy);
}

void policy_source_keep(struct daemon *daemon, const struct policy_source *source) {
    int r =
        kept_policy_save(record_directory(recorder_record(daemon->recorder)), source->hash, source->text, source->size);

    if (r < 0)
        log_line("reports will lack the text of the policy %s: %s", source->policy->name, strerror(-r));
    store_put_policy(daemon->store, source->hash, source->text, source->size);
}

void policy_sources_keep_again(struct daemon *daemon) {
    for_each_resident (daemon, resident) {
        const char *hash = resident->placement.policy_hash;
        cleanup(freep) char *text = NULL;
        size_t size;

        if (store_has_policy(daemon->store, hash) && store_load_policy(daemon->store, hash, &text, &size) >= 0)
            kept_policy_save(record_directory(recorder_record(daemon->recorder)), hash, text, size);
    }
}

int policy_source_load(struct store *store, const char *hash, struct policy_source *ret, struct problem *problem) {
    *problem = (struct problem){.text = "the stored state lacks it"};
    ret->hash = must(strdup(hash));
    int r = store_load_policy(store, hash, &ret->text, &ret->size);

    return r < 0 ? r : policy_parse_stored(ret->text, ret->size, &ret->policy, problem);
}

bool request_reject_policy(const struct request *request, const struct problem *problem) {
    cleanup(freep) char *message = problem_format(json_text(request->body, "policyFile") ?: "policy", problem);

    return connection_fail(request->connection, EXIT_USAGE, "%s", message);
}

static int decode(const char *encoded, struct policy_source *ret, struct problem *problem) {
    *problem = (struct problem){.text = "it is not in base64"};
    ret->text = base64_decode(encoded, &ret->size);
    if (!ret->text)
        return -EINVAL;
    ret->hash = policy_hash(ret->text, ret->size);
    return policy_parse(ret->text, ret->size, &ret->policy, problem);
}

bool request_policy(const struct request *request, struct policy_source *ret) {
    const char *encoded = json_text(request->body, "policy"), *name = json_text(request->body, "policyFile") ?: "";
    struct problem problem;

    if (encoded)
        return decode(encoded, ret, &problem) >= 0 || request_reject_policy(request, &problem);
    cleanup(freep) char *hash = store_applied_policy(request->daemon->store, name);
    if (!hash)
        return connection_fail(
            request->connection, EXIT_USAGE,
            "cannot read the policy %s: there is no such file, and none of that name has been applied", name);
    return policy_source_load(request->daemon->store, hash, ret, &problem) >= 0 ||
           request_reject_policy(request, &problem);
}
