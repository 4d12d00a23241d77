# shellcheck shell=bash
# A site with TLS and a git repository, at the peer.
# shellcheck source=tests/scenarios/lib/dns.sh
source "$CHECKOUT/tests/scenarios/lib/dns.sh"

readonly SITE=/usr/local/share/site
readonly CERTIFICATE=$SITE/certificate.pem

ensure_site() {
    [[ ! -d $SITE ]] || return 0
    install -D -m 644 "$LIB/nginx-tls.conf" $SITE/nginx.conf
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout $SITE/key.pem -out $CERTIFICATE \
        -subj /CN=site -addext 'subjectAltName=DNS:git.test,DNS:wiki.test,DNS:tenant.test,DNS:example.com' 2>/dev/null
    git init --quiet --bare --template= --initial-branch=main $SITE/project.git
    printf '%s\n' 'commit refs/heads/main' 'committer Ann <ann@git.test> 0 +0000' 'data 0' 'M 644 inline README' \
        'data 6' hello | git -C $SITE/project.git fast-import --quiet
    git -C $SITE/project.git update-server-info
    ip -netns peer address add $SHARED_HOST6 dev lo nodad
    nsenter --net=/run/netns/peer "/proc/$(<"$RUN/nginx.pid")/exe" -p $SITE -e $SITE/errors.log -c $SITE/nginx.conf
}

# expect_readme_steps DIR: it has README.md and policy/examples. The guest has no network: example.com is the peer.
expect_readme_steps() {
    local step
    step=$(grep -m1 '^sudo agentmon run .*first.yaml' "$1/README.md")
    cp $CERTIFICATE /etc/ssl/certs/ca-certificates.crt
    cd "$1" || exit
    SUDO_UID=65534 expect_exit 6 bash -c "${step#sudo }"
    expect_in "$OUT" HTTP/
    expect_in "$ERR" 'dropped leashed -> practice'
    expect_never_asked example.org
    expect_exit 0 agentmon top --once
    expect_in "$OUT" 'resolve example.org'
    expect_exit 0 agentmon promote first --reason why
    expect_in "$OUT" 'no longer on hold'
}
