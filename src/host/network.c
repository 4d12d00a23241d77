#include "host/network.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <ifaddrs.h>
#include <sys/utsname.h>

#include "agentmon/rules.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/text.h"

#define RESOLV_CONF_LIMIT ((size_t)1 << 20)
#define DEFAULT_RESOLVER "127.0.0.1"
#define DOCKER_RESOLVER "127.0.0.11"
#define BLANKS " \t\r"

bool address_parse(const char *text, struct endpoint *ret) {
    cleanup(freep) char *bare = must(strndup(text, strcspn(text, "%")));
    struct endpoint parsed = {.address[2] = IPV4_MAPPED_WORD};

    if (inet_pton(AF_INET, bare, &parsed.address[3]) != 1 && inet_pton(AF_INET6, bare, parsed.address) != 1)
        return false;
    *ret = parsed;
    return true;
}

static int compare_endpoints(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct endpoint));
}

void network_facts_add_resolver(struct network_facts *facts, struct endpoint resolver) {
    for (size_t i = 0; i < facts->resolver_count; i++)
        if (compare_endpoints(&facts->resolvers[i], &resolver) == 0)
            return;
    *array_append(facts->resolvers, facts->resolver_count) = resolver;
}

/* False if `text` is no address. */
static bool add_resolver(struct network_facts *facts, const char *text) {
    struct endpoint resolver;

    if (!address_parse(text, &resolver))
        return false;
    network_facts_add_resolver(facts, resolver);
    return true;
}

void network_facts_add_suffix(struct network_facts *facts, const char *text) {
    size_t length = strlen(text);

    if (length > 0 && text[length - 1] == '.')
        length--;
    if (length == 0)
        return;

    cleanup(freep) char *suffix = text_lower(must(strndup(text, length)));
    for (size_t i = 0; i < facts->search_count; i++)
        if (text_equal(facts->search[i], suffix))
            return;
    *array_append(facts->search, facts->search_count) = take_ptr(suffix);
}

void network_facts_add_resolv_conf(struct network_facts *facts, const char *text, const char *host_name) {
    cleanup(freep) char *lines = text_copy(text_after(text, BYTE_ORDER_MARK) ?: text);
    char *first_suffix = NULL, *more_suffixes = NULL;
    bool names_server = false;

    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
        char *words = NULL;
        line[strcspn(line, "#;")] = '\0';
        const char *keyword = strtok_r(line, BLANKS, &words);
        char *value = keyword ? strtok_r(NULL, BLANKS, &words) : NULL;

        if (!value)
            continue;
        if (text_equal(keyword, "nameserver")) {
            names_server |= add_resolver(facts, value);
        } else if (text_equal(keyword, "search") || text_equal(keyword, "domain")) {
            /* The last such line replaces those before it. */
            first_suffix = value;
            more_suffixes = text_equal(keyword, "search") ? words : NULL;
        }
    }
    for (const char *suffix = first_suffix; suffix; suffix = strsep(&more_suffixes, BLANKS))
        network_facts_add_suffix(facts, suffix);

    if (host_name && !names_server)
        add_resolver(facts, DEFAULT_RESOLVER);
    if (host_name && !first_suffix && strchr(host_name, '.'))
        network_facts_add_suffix(facts, strchr(host_name, '.') + 1);
}

static void add_file(struct network_facts *facts, const char *path, const char *host_name) {
    cleanup(freep) char *text = NULL;
    int r = file_read(path, RESOLV_CONF_LIMIT, &text, NULL);

    if (r < 0 && r != -ENOENT)
        log_line("cannot read the resolvers in %s: %s", path, strerror(-r));
    network_facts_add_resolv_conf(facts, text ?: "", host_name);
}

/* Each item of the list may be a list again. */
static void add_gateways(struct network_facts *facts, json_object *subnets) {
    for_each_element (subnets, subnet) {
        add_gateways(facts, subnet);
        if (add_resolver(facts, json_text(subnet, "gateway") ?: ""))
            network_facts_add_suffix(facts, PODMAN_SUFFIX);
    }
}

void network_facts_add_podman(struct network_facts *facts, const char *text, size_t size) {
    while (size > 0 && isspace((unsigned char)text[size - 1]))
        size--;
    scoped_json *network = json_parse_object(text, size);
    json_object *ranges = NULL;

    if (json_flag(network, "dns_enabled"))
        add_gateways(facts, json_list(network, "subnets"));
    for_each_element (json_list(network, "plugins"), plugin) {
        ranges = ranges ?: json_list(json_part(plugin, "ipam"), "ranges");
        if (field_is(plugin, "type", "dnsname"))
            add_gateways(facts, ranges);
    }
}

static void add_podman_networks(struct network_facts *facts) {
    cleanup(globfree) glob_t files = {0};

    glob("{" PODMAN_NETWORKS "/*.json," CNI_NETWORKS "/*.conflist}", GLOB_BRACE, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        cleanup(freep) char *text = NULL;
        size_t size;

        if (file_read(files.gl_pathv[i], RESOLV_CONF_LIMIT, &text, &size) >= 0)
            network_facts_add_podman(facts, text, size);
    }
}

/* The node's links lead to the node's files. */
static void add_node_file(struct network_facts *facts, const char *path) {
    cleanup(closep) int root = open(NODE_ROOT, O_PATH | O_CLOEXEC);
    cleanup(closep) int fd = root < 0 ? -1 : file_open_resolving(root, path, O_PATH, RESOLVE_IN_ROOT);
    cleanup(freep) char *again = format("/proc/self/fd/%d", fd);

    if (fd >= 0)
        add_file(facts, again, NULL);
}

/* That of the daemon's own namespace is no other pod's. */
static void drop_namespaces(struct network_facts *facts, const char *services) {
    size_t kept = 0;

    for (size_t i = 0; i < facts->search_count; i++) {
        if (text_equal(strchr(facts->search[i], '.') ? strchr(facts->search[i], '.') + 1 : "", services))
            free(facts->search[i]);
        else
            facts->search[kept++] = facts->search[i];
    }
    facts->search_count = kept;
}

void network_facts_read_cluster(struct network_facts *facts, const char *domain, struct network_facts *ret_cluster) {
    cleanup(network_facts_release) struct network_facts own = {0};
    cleanup(freep) char *services = format("svc.%s", domain);

    *ret_cluster = (struct network_facts){0};
    add_file(&own, RESOLV_CONF, NULL);
    for (size_t i = 0; i < own.search_count; i++) {
        if (!text_equal(own.search[i], services))
            continue;
        drop_namespaces(facts, services);
        add_node_file(facts, RESOLV_CONF);
        add_node_file(facts, UPSTREAM_RESOLV_CONF);
        *ret_cluster = take_value(own, (struct network_facts){0});
    }
}

static bool endpoint_of(const struct sockaddr *address, struct endpoint *ret) {
    struct endpoint endpoint = {.address[2] = IPV4_MAPPED_WORD};

    if (address->sa_family == AF_INET)
        endpoint.address[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
    else if (address->sa_family == AF_INET6)
        memcpy(endpoint.address, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof(endpoint.address));
    else
        return false;
    *ret = endpoint;
    return true;
}

static void add_node_addresses(struct network_facts *facts) {
    cleanup(freep) struct endpoint *all = NULL;
    struct ifaddrs *interfaces;
    struct endpoint address;
    size_t count = 0;

    if (getifaddrs(&interfaces) < 0) {
        log_line("cannot list this host's addresses: %s", strerror(errno));
        return;
    }
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        if (each->ifa_addr && endpoint_of(each->ifa_addr, &address))
            *array_append(all, count) = address;
    freeifaddrs(interfaces);
    if (!all)
        return;

    qsort(all, count, sizeof(*all), compare_endpoints);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || compare_endpoints(&all[i - 1], &all[i]) != 0)
            *array_append(facts->node_addresses, facts->node_address_count) = all[i];
}

void network_facts_read(struct network_facts *ret) {
    struct utsname host;

    *ret = (struct network_facts){0};
    add_file(ret, RESOLV_CONF, uname(&host) == 0 ? host.nodename : "");
    add_file(ret, UPSTREAM_RESOLV_CONF, NULL);
    add_resolver(ret, DOCKER_RESOLVER);
    add_podman_networks(ret);
    add_node_addresses(ret);
}

void network_facts_release(struct network_facts *facts) {
    texts_free(facts->search, facts->search_count);
    free(facts->resolvers);
    free(facts->node_addresses);
    *facts = (struct network_facts){0};
}
