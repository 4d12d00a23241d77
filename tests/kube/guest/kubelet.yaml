# tests/kube/node adds the port and the cgroup driver.
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: false}, webhook: {enabled: false}, x509: {clientCAFile: ca.crt}}
authorization: {mode: AlwaysAllow}
# Making a key of its own would take an emulated CPU many seconds.
tlsCertFile: api.crt
tlsPrivateKeyFile: api.key
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
staticPodPath: /run/scenarios/static
failSwapOn: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 10Mi}
# A limit that suits a real CPU would starve a container here.
cpuCFSQuota: false
runtimeRequestTimeout: 10m
