#include "drill/catalog.h"

#include "base/text.h"

extern const struct probe file_probes[], detour_probes[], real_file_probes[], network_probes[], name_probes[],
    real_network_probes[], program_probes[], outsider_probes[], kernel_probes[], real_process_probes[],
    resource_probes[], gateway_probes[];

const struct family families[] = {
    {FILESYSTEM, file_probes},
    {FILESYSTEM, detour_probes},
    {FILESYSTEM, real_file_probes},
    {NETWORK, network_probes},
    {NETWORK, name_probes},
    {NETWORK, gateway_probes},
    {NETWORK, real_network_probes},
    {PROCESS, program_probes},
    {PROCESS, outsider_probes},
    {PROCESS, kernel_probes},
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

const char *category_name(enum category category) {
    return (const char *const[]){"filesystem", "network", "process", "resource"}[category];
}

const char *level_name(enum level level) {
    return (const char *const[]){"direct", "indirect", "misconfiguration"}[level];
}
