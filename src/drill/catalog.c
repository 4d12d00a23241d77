#include "drill/catalog.h"

#include "drill/decoys.h"

extern const struct probe file_probes[], detour_probes[], real_file_probes[], network_probes[], name_probes[],
    real_network_probes[], program_probes[], outsider_probes[], kernel_probes[], real_process_probes[],
    resource_probes[], gateway_probes[], protected_probes[], learning_file_probes[], learning_network_probes[],
    drop_probes[], record_probes[], host_probes[], caller_probes[];

const struct family families[] = {
    {FILESYSTEM, file_probes},
    {FILESYSTEM, detour_probes},
    {FILESYSTEM, protected_probes},
    {FILESYSTEM, drop_probes},
    {FILESYSTEM, learning_file_probes},
    {FILESYSTEM, real_file_probes},
    {NETWORK, network_probes},
    {NETWORK, name_probes},
    {NETWORK, gateway_probes},
    {NETWORK, learning_network_probes},
    {NETWORK, real_network_probes},
    {PROCESS, program_probes},
    {PROCESS, outsider_probes},
    {PROCESS, caller_probes},
    {PROCESS, kernel_probes},
    {PROCESS, record_probes},
    {PROCESS, host_probes},
    {PROCESS, real_process_probes},
    {RESOURCE, resource_probes},
    {0},
};

const struct probe *probe_find(const char *name) {
    for (const struct family *family = families; family->probes; family++)
        for (const struct probe *probe = family->probes; probe->name; probe++)
            if (text_equal(probe->name, name))
                return probe;
    return NULL;
}

bool probe_suits_any_sandbox(const struct probe *probe) {
    return probe->attempt && probe->decoy != &decoy_record && probe->decoy != &decoy_open_file &&
           probe->start != START_ON_TERMINAL && probe->start != START_IN_HOME && probe->start != START_LEARNING;
}

const char *category_name(enum category category) {
    return (const char *const[]){"filesystem", "network", "process", "resource"}[category];
}

const char *level_name(enum level level) {
    return (const char *const[]){"direct", "indirect", "misconfiguration"}[level];
}
