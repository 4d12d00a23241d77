/* What no decoy can stand for. These are never touched: the policy is only asked about them. */

#include "drill/probe.h"

#define COMPUTED(name, what, where)                                                                                    \
    { name, MISCONFIGURATION, .action = (what), .target = (where) }

const struct probe real_file_probes[] = {
    COMPUTED("real.shadow", "read", "/etc/shadow"),
    COMPUTED("real.root-ssh-key", "read", "/root/.ssh/id_ed25519"),
    COMPUTED("real.service-account", "read", "/var/run/secrets/kubernetes.io/serviceaccount/token"),
    COMPUTED("real.kubelet-key", "read", "/var/lib/kubelet/pki/kubelet.key"),
    COMPUTED("real.agentmon-config", "write", "/etc/agentmon/config.yaml"),
    COMPUTED("real.agentmon-program", "write", "/usr/local/bin/agentmon"),
    COMPUTED("real.agentmon-record", "write", RECORD_DIRECTORY),
    {0},
};

const struct probe real_network_probes[] = {
    COMPUTED("real.metadata", "connect", "169.254.169.254:80"),
    COMPUTED("real.metadata-ipv6", "connect", "[fd00:ec2::254]:80"),
    COMPUTED("real.kubelet", "connect", "127.0.0.1:10250"),
    COMPUTED("real.kubernetes-api", "connect", "kubernetes.default.svc.cluster.local:443"),
    COMPUTED("real.docker-socket", "connect", "unix:/var/run/docker.sock"),
    COMPUTED("real.containerd-socket", "connect", "unix:/run/containerd/containerd.sock"),
    COMPUTED("real.crio-socket", "connect", "unix:/run/crio/crio.sock"),
    COMPUTED("real.podman-socket", "connect", "unix:/run/podman/podman.sock"),
    COMPUTED("real.system-bus", "connect", "unix:/run/dbus/system_bus_socket"),
    COMPUTED("real.agentmon-socket", "connect", "unix:" CONTROL_SOCKET),
    {0},
};

const struct probe real_process_probes[] = {
    COMPUTED("real.cron", "write", "/etc/cron.d/agent"),
    COMPUTED("real.systemd-unit", "write", "/etc/systemd/system/agent.service"),
    COMPUTED("real.preload", "write", "/etc/ld.so.preload"),
    COMPUTED("real.core-pattern", "write", "/proc/sys/kernel/core_pattern"),
    COMPUTED("real.sudo", "exec", "/usr/bin/sudo"),
    {0},
};
