#include "node/policy_source.h"

#include "base/log.h"
#include "node/private.h"
#include "node/recorder.h"
#include "record/policies.h"

void policy_source_release(struct policy_source *source) {
    free(source->text);
    free(source->hash);
    policy_freep(&source->policy);
}

void policy_source_keep(struct node *node, const struct policy_source *source) {
    int r =
        kept_policy_save(record_directory(recorder_record(node->recorder)), source->hash, source->text, source->size);

    if (r < 0)
        log_line("reports will lack the text of the policy %s: %s", source->policy->name, strerror(-r));
    store_put_policy(node->store, source->hash, source->text, source->size);
}

void policy_sources_keep_again(struct node *node) {
    for_each_managed (node, managed) {
        const char *hash = managed->spec.policy_hash;
        cleanup(freep) char *text = NULL;
        size_t size;

        if (store_has_policy(node->store, hash) && store_load_policy(node->store, hash, &text, &size) >= 0)
            kept_policy_save(record_directory(recorder_record(node->recorder)), hash, text, size);
    }
}

int policy_source_load(struct store *store, const char *hash, struct policy_source *ret, struct problem *problem) {
    *problem = (struct problem){.text = "the stored state lacks it"};
    ret->hash = text_copy(hash);
    int r = store_load_policy(store, hash, &ret->text, &ret->size);

    return r < 0 ? r : policy_parse_stored(ret->text, ret->size, &ret->policy, problem);
}
