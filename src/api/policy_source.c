/* The policy that comes with a request. */

#include "api/requests.h"
#include "base/base64.h"

bool request_reject_policy(const struct request *request, const struct problem *problem) {
    cleanup(freep) char *message = problem_format(json_text(request->body, "policyFile") ?: "policy", problem);

    return call_fail(request->call, EXIT_USAGE, "%s", message);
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
    cleanup(freep) char *hash = store_applied_policy(node_store(request->node), name);
    if (!hash)
        return call_fail(request->call, EXIT_USAGE,
                         "cannot read the policy %s: there is no such file, and none of that name has been applied",
                         name);
    return policy_source_load(node_store(request->node), hash, ret, &problem) >= 0 ||
           request_reject_policy(request, &problem);
}
