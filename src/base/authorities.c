#include "base/authorities.h"

#include <stddef.h>
#include <unistd.h>

static const char *const bundles[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Alpine, Arch */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora, RHEL, Amazon Linux */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* their older name for it */
    "/etc/ssl/ca-bundle.pem",                            /* SUSE */
    "/etc/ssl/cert.pem",                                 /* OpenSSL's own default */
    NULL,
};

const char *authorities_of_host(void) {
    const char *const *bundle = bundles;

    while (*bundle && access(*bundle, F_OK) < 0)
        bundle++;
    return *bundle;
}
