#!/bin/bash
# A real one-node Kubernetes cluster with no Docker and no registry, in its own namespaces. Needs root.
#
#   cluster.sh up DIR BIN      start it; the kubeconfig is DIR/kubeconfig, the audit log DIR/audit.log
#   cluster.sh run DIR CMD...  run a command inside its network
#   cluster.sh image DIR ROOTFS ENTRYPOINT NAME...   load a folder as an image under each NAME
#   cluster.sh down DIR        stop everything in it
#
# PATH must hold the kube* programs (conda-forge: kubernetes) and Debian's containerd,
# runc, containernetworking-plugins, iproute2, iptables, conntrack and busybox-static. BIN is the folder that tools.sh
# builds into, and must hold etcd and coredns. `up` reads CLUSTER_DOMAIN, and enforces network policies if NETWORK_POLICIES is set.
# Containers see the folder SUPPLIED under its own path. If NODES is a command, it runs in place of the node's programs.
set -euo pipefail
verb=$1 dir=$(realpath -m "$2"); shift 2
node_ip=10.244.0.1 domain=${CLUSTER_DOMAIN:-cluster.local}
# The API server runs in a group of its own, by which the firewall tells its connections from the kubelet's.
apiserver_group=6443
# Every sandbox has the same address, so a shared discovery cache would show kubectl the kinds of an earlier one.
export KUBECACHEDIR=$dir/kubectl

inside() { nsenter -t "$(cat "$dir/init.pid")" -n "$@"; }
retry() { for _ in $(seq 240); do "$@" >/dev/null 2>&1 && return; sleep 0.25; done; echo "timed out: $*" >&2; return 1; }
start() { setpriv --keep-groups --regid "${group:-0}" "$@" >"$dir/log/$(basename "$1").log" 2>&1 & }

image() {
  local rootfs=$1 entrypoint=$2 work; shift 2; work=$(mktemp -d)
  tar -C "$rootfs" -cf "$work/layer.tar" .
  printf '{"architecture":"amd64","os":"linux","config":{"Entrypoint":["%s"],"User":"65532","Env":["PATH=/bin"]},"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$entrypoint" "$(sha256sum "$work/layer.tar" | cut -d' ' -f1)" >"$work/config.json"
  printf '[{"Config":"config.json","Layers":["layer.tar"],"RepoTags":[%s]}]' "$(printf '"%s",' "$@" | sed 's/,$//')" >"$work/manifest.json"
  tar -C "$work" -c config.json manifest.json layer.tar | ctr -a "$dir/containerd.sock" -n k8s.io images import - >/dev/null
  rm -rf "$work"
}

isolate() {
  mount --make-rshared /
  mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /var/log
  for d in cni kubelet; do mkdir -p "/var/lib/$d" "$dir/$d"; mount --bind "$dir/$d" "/var/lib/$d"; done
  # The kubelet rewrites these machine-wide settings unless they already hold what it wants: show it copies.
  for s in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    echo "${s#*=}" >"/run/${s//[\/=]/_}"; mount --bind "/run/${s//[\/=]/_}" "/proc/sys/${s%=*}"
  done
  # No default route: nothing sent from inside can leave.
  ip link set lo up; ip link add cni0 type bridge; ip addr add $node_ip/24 dev cni0; ip link set cni0 up
  ip route add 10.96.0.0/16 dev cni0
}

configure() {
  # kubeadm makes no certificates for an etcd that it is told is external.
  cat >"$dir/kubeadm.yaml" <<EOF
{"apiVersion":"kubeadm.k8s.io/v1beta4","kind":"InitConfiguration","localAPIEndpoint":{"advertiseAddress":"$node_ip"}}
---
{"apiVersion":"kubeadm.k8s.io/v1beta4","kind":"ClusterConfiguration","kubernetesVersion":"$(kubeadm version -o short)",
 "certificatesDir":"$dir/pki","etcd":{"external":{"endpoints":["http://127.0.0.1:2379"]}},
 "networking":{"serviceSubnet":"10.96.0.0/16","dnsDomain":"$domain"}}
EOF
  kubeadm init phase certs all --config "$dir/kubeadm.yaml" >"$dir/log/kubeadm.log" 2>&1
  for user in installer system; do
    token=$(head -c16 /dev/urandom | od -An -tx1 | tr -d ' \n')
    echo "$token,$user,$user,system:masters" >>"$dir/tokens.csv"
    cat >"$dir/$user.conf" <<EOF
{"apiVersion":"v1","kind":"Config","current-context":"sandbox",
 "clusters":[{"name":"sandbox","cluster":{"server":"https://$node_ip:6443","certificate-authority":"$dir/pki/ca.crt"}}],
 "users":[{"name":"$user","user":{"token":"$token"}}],"contexts":[{"name":"sandbox","context":{"cluster":"sandbox","user":"$user"}}]}
EOF
  done
  mv "$dir/installer.conf" "$dir/kubeconfig"
  echo '{"apiVersion":"audit.k8s.io/v1","kind":"Policy","omitStages":["RequestReceived"],"rules":[{"level":"Metadata","users":["installer"]}]}' >"$dir/audit.json"
  # Programs that run in no pod find these where a pod's would be.
  local account=/run/secrets/kubernetes.io/serviceaccount
  mkdir -p $account; cp "$dir/pki/ca.crt" $account; printf %s "$token" >$account/token
  export KUBERNETES_SERVICE_HOST=$node_ip KUBERNETES_SERVICE_PORT=6443
}

configure_node() {
  mkdir -p "$dir/net.d" "$dir/cni-bin"; ln -s /usr/lib/cni/* "$dir/cni-bin"
  # Every container sees the built programs and the libraries that they load, so that no image has to hold them.
  ctr oci spec | node -e '
    const spec = JSON.parse(fs.readFileSync(0));
    delete spec.process.rlimits; delete spec.process.noNewPrivileges;
    const folders = { "/sandbox": process.argv[1], "/lib64": "/lib64", "/lib/x86_64-linux-gnu": "/lib/x86_64-linux-gnu" };
    if (process.env.SUPPLIED) folders[process.env.SUPPLIED] = process.env.SUPPLIED;
    for (const [destination, source] of Object.entries(folders))
      spec.mounts.push({ destination, source, type: "bind", options: ["rbind", "ro"] });
    console.log(JSON.stringify(spec))' "$(dirname "$bin")" >"$dir/spec.json"
  cat >"$dir/Corefile" <<EOF
.:53 {
  bind $node_ip
  errors
  kubernetes $domain in-addr.arpa {
    kubeconfig $dir/system.conf sandbox
    pods insecure
  }
}
EOF
  echo '{"cniVersion":"0.4.0","name":"sandbox","plugins":[{"type":"bridge","bridge":"cni0","isGateway":true,"hairpinMode":true,
    "ipam":{"type":"host-local","subnet":"10.244.0.0/24","routes":[{"dst":"0.0.0.0/0"}]}}]}' >"$dir/net.d/10.conflist"
  cat >"$dir/containerd.toml" <<EOF
version = 2
root = "$dir/containerd"
state = "/run/containerd"
[grpc]
address = "$dir/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "local/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$dir/cni-bin"
conf_dir = "$dir/net.d"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "$dir/spec.json"
EOF
  cat >"$dir/kubelet.json" <<EOF
{"apiVersion":"kubelet.config.k8s.io/v1beta1","kind":"KubeletConfiguration","cgroupDriver":"cgroupfs","cgroupsPerQOS":false,
 "enforceNodeAllocatable":[],"failSwapOn":false,"imageGCHighThresholdPercent":100,"resolvConf":"","maxPods":200,
 "clusterDNS":["$node_ip"],"clusterDomain":"$domain",
 "evictionHard":{"nodefs.available":"1Mi"},"containerRuntimeEndpoint":"unix://$dir/containerd.sock",
 "authentication":{"x509":{"clientCAFile":"$dir/pki/ca.crt"}},"authorization":{"mode":"AlwaysAllow"}}
EOF
}

# kube-network-policies judges the first packet of each connection. Its own rule for handing it those packets needs
# nftables' queue, which not every kernel has, so iptables does that here. It would also exempt whatever the node sends.
# These rules do not exempt the API server, which therefore meets the policies as one on another machine does.
enforce_policies() {
  local queue=(-d 10.244.0.0/24 ! -o lo -m conntrack --ctstate NEW -j NFQUEUE --queue-num 100)
  iptables -w -t mangle -A FORWARD "${queue[@]}"
  iptables -w -t mangle -A POSTROUTING -m owner --gid-owner $apiserver_group "${queue[@]}"
  start "$bin/kube-network-policies" --hostname-override=sandbox --disable-nri --netfilter-bug-1766-fix=false
}

start_control_plane() {
  local pki=$dir/pki
  # The limits let one transaction put a whole platform back.
  start "$bin/etcd" --data-dir "$dir/etcd" --unsafe-no-fsync --max-txn-ops 100000 --max-request-bytes 200000000
  group=$apiserver_group start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address=$node_ip --service-cluster-ip-range=10.96.0.0/16 \
    --tls-cert-file="$pki/apiserver.crt" --tls-private-key-file="$pki/apiserver.key" --client-ca-file="$pki/ca.crt" \
    --token-auth-file="$dir/tokens.csv" --authorization-mode=RBAC --allow-privileged \
    --service-account-issuer=https://kubernetes.default.svc.cluster.local \
    --service-account-key-file="$pki/sa.pub" --service-account-signing-key-file="$pki/sa.key" \
    --kubelet-client-certificate="$pki/apiserver-kubelet-client.crt" --kubelet-client-key="$pki/apiserver-kubelet-client.key" \
    --kubelet-preferred-address-types=InternalIP \
    --requestheader-client-ca-file="$pki/front-proxy-ca.crt" --requestheader-allowed-names=front-proxy-client \
    --requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group \
    --requestheader-extra-headers-prefix=X-Remote-Extra- \
    --proxy-client-cert-file="$pki/front-proxy-client.crt" --proxy-client-key-file="$pki/front-proxy-client.key" \
    --audit-policy-file="$dir/audit.json" --audit-log-path="$dir/audit.log" --audit-log-maxsize=2000
  retry curl --fail --noproxy '*' --cacert "$pki/ca.crt" https://$node_ip:6443/readyz
  start kube-controller-manager "$conf" --leader-elect=false --kube-api-qps=200 --kube-api-burst=400 \
    --root-ca-file="$pki/ca.crt" --service-account-private-key-file="$pki/sa.key"
  start kube-scheduler "$conf" --leader-elect=false
}

start_runtime() {
  start containerd -c "$dir/containerd.toml"
  mkdir -p "$dir/pause/bin"; cp "$(command -v busybox)" "$dir/pause/bin/busybox"; ln -s busybox "$dir/pause/bin/sh"
  printf '#!/bin/sh\ntrap exit TERM\nbusybox sleep 9999999 & wait\n' >"$dir/pause/pause"; chmod +x "$dir/pause/pause"
  retry test -S "$dir/containerd.sock"; image "$dir/pause" /pause local/pause:1
}

start_node() {
  start kubelet "$conf" --config="$dir/kubelet.json" --node-ip=$node_ip --hostname-override=sandbox
  start kube-proxy "$conf" --hostname-override=sandbox --cluster-cidr=10.244.0.0/24 --conntrack-max-per-core=0 \
    --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
  start "$bin/coredns" -conf "$dir/Corefile"
  [ -z "${NETWORK_POLICIES:-}" ] || enforce_policies
}

serve() {
  local bin=$1 conf=--kubeconfig=$dir/system.conf
  # Where the kernel schedules each session as a group, a new session would otherwise lose its caller's niceness.
  nice 2>/dev/null >/proc/self/autogroup || true
  isolate; configure
  if [ -n "${NODES:-}" ]; then
    start_control_plane; start sh -c "$NODES"
  else
    configure_node; start_runtime; start_control_plane; start_node
  fi
  wait
}

case $verb in
  up)
    mkdir -p "$(dirname "$dir")"; mkdir "$dir" "$dir/log"
    setsid unshare -n -m -u -p -f --mount-proc --kill-child "$0" serve "$dir" "$(realpath "$1")" </dev/null >"$dir/log/serve.log" 2>&1 &
    retry pgrep -P $!; pgrep -P $! >"$dir/init.pid"
    retry test -e "$dir/log/kube-scheduler.log"
    retry inside kubectl --kubeconfig="$dir/system.conf" wait --for=condition=Ready node/sandbox --timeout=1s
    retry inside kubectl --kubeconfig="$dir/system.conf" get serviceaccount default ;;
  serve) serve "$1" ;;
  run) KUBECONFIG=$dir/kubeconfig inside "$@" ;;
  image) image "$@" ;;
  # Killing the first process of a PID namespace ends every process in it.
  down)
    pid=$(cat "$dir/init.pid")
    # After a crash the number may belong to another process.
    if grep -qaF "$dir" "/proc/$pid/cmdline" 2>/dev/null; then kill -KILL "$pid"; retry test ! -e "/proc/$pid"; fi
    rm -rf "$dir" ;;
  *) sed -n 2,12p "$0" >&2; exit 2 ;;
esac
