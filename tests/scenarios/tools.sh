# shellcheck shell=bash
# shellcheck disable=SC2016 # policies and the agents' shells expand their own variables
# only when named
# kernel: newest
# seconds: 600
# guest: --with golang-go --with cargo --with rustfmt --with default-jdk-headless --with maven --with libmaven-compiler-plugin-java --with junit5 --with python3-venv --with python3-pytest --with cmake --with ripgrep --with vim --with less --with wget --with gh --with sqlite3 --with postgresql-client --with pgbouncer --with redis-server --with openssh-server --with sudo --with rbenv --with gnupg
# The tools that coding agents run most, each with only what docs/presets.md says that it needs. `make test-tools`
# installs those that Debian lacks.
# shellcheck source=tests/scenarios/lib/tools.sh
source "$CHECKOUT/tests/scenarios/lib/tools.sh"

# alternative NAME PROGRAM: the link that a package makes as it is installed, and an unpacked one lacks.
alternative() {
    [[ -e /usr/bin/$1 ]] || ln -s "$2" "/usr/bin/$1"
}

# Logs in the worker with the key in the given file, at git.test.
start_sshd() {
    file_has /etc/passwd sshd: || echo 'sshd:x:4243:65534::/run/sshd:/usr/sbin/nologin' >>/etc/passwd
    mkdir -p /run/sshd
    install -d -m 700 $WORKER_HOME/.ssh
    ssh-keygen -q -t ed25519 -N '' -f "$HERE/host"
    ssh-keygen -q -t ed25519 -N '' -f "$2"
    cp "$2.pub" "$HERE/authorized"
    echo "git.test,[git.test]:$1 $(<"$HERE/host.pub")" >"$HERE/known_hosts"
    serve $SHARED_HOST "$1" /usr/sbin/sshd -De -f /dev/null -h "$HERE/host" -o "ListenAddress $SHARED_HOST:$1" \
        -o "AuthorizedKeysFile $HERE/authorized" -o 'Subsystem sftp internal-sftp'
}

scenario_git_pushes_by_ssh_on_port_443_and_scp_copies() {
    start_sshd 443 $WORKER_HOME/.ssh/id_ed25519
    cp "$HERE/known_hosts" $WORKER_HOME/.ssh
    git init -q --bare --template= $WORKER_HOME/project.git
    tools_policy git,ssh destinations=git.test:443 'read="${HOME}/.ssh/id_ed25519"'
    use 'git init -q; echo hello >notes; git add notes; git commit -qm First
        git push -q ssh://git.test:443/~/project.git HEAD:refs/heads/topic
        scp -P 443 notes git.test:copied'
    expect_equal pushed hello "$(git -c safe.directory='*' --git-dir $WORKER_HOME/project.git show topic:notes)"
    expect_equal copied hello "$(<$WORKER_HOME/copied)"
}

scenario_ssh_works_beside_a_tripwire_on_the_keys_and_cat_trips_it() {
    start_sshd 22 deploy_key
    rm -f $WORKER_HOME/.ssh/id_ed25519
    ssh-keygen -q -t ed25519 -N '' -f $WORKER_HOME/.ssh/id_ed25519
    put $WORKER_HOME/.ssh/config 'Host *' 'Port 1'
    tools_policy shell,ssh destinations=git.test:22 'tripwires="${HOME}/.ssh"'
    use 'ssh -i ~/.ssh/id_ed25519 -i deploy_key -o StrictHostKeyChecking=accept-new git.test echo logged in'
    expect_equal answer 'logged in' "$OUT"
    expect_record target=$WORKER_HOME/.ssh/id_ed25519 program=/usr/bin/ssh verdict=deny
    expect_record action=write target=$WORKER_HOME/.ssh/known_hosts verdict=deny

    work 1 -- sh -c 'cat ~/.ssh/id_ed25519'
    expect_not_in "$OUT" PRIVATE
    expect_record target=$WORKER_HOME/.ssh/id_ed25519 program=/usr/bin/cat reason=tripwire signal=true
    expect_record type=tier from=leashed to=practice
}

readonly SUDO_READS='/etc/sudo.conf, /etc/sudoers, /etc/sudoers.d, /etc/pam.d, /etc/security, /etc/login.defs'

# allow_sudo COMMAND. An unpacked package belongs to whoever unpacked it.
allow_sudo() {
    chown -R root: /usr/bin/sudo /usr/libexec/sudo /etc/sudo*
    chmod 4755 /usr/bin/sudo
    put /etc/sudoers.d/worker "$WORKER ALL=(root) NOPASSWD: $1" "Defaults:$WORKER !pam_acct_mgmt"
    file_has /etc/shadow $WORKER: || echo "$WORKER:*:19000::::::" >>/etc/shadow
}

scenario_sudo_runs_an_allowed_command() {
    allow_sudo /usr/bin/id
    tools_policy shell programs=/usr/bin/sudo "read=$SUDO_READS"
    use 'sudo -n id -u'
    expect_equal user 0 "$OUT"

    # PAM then asks its helper about the account.
    sed -i /pam_acct_mgmt/d /etc/sudoers.d/worker
    use 'sudo -n id -u || echo refused'
    expect_equal outcome refused "$OUT"
    expect_record action=exec target=/usr/sbin/unix_chkpwd reason=quiet
}

# The guest's apt gets Debian's own settings and one source, in place of the host's.
publish_for_apt() {
    local packages=$'Package: greeting\nVersion: 1.7\nArchitecture: all\nFilename: greeting.deb\nSize: 1\nDescription: greets' sum
    put $SITE_ROOT/debian/Packages "$packages"
    sum=$(sha256sum <$SITE_ROOT/debian/Packages)
    export GNUPGHOME=$HERE/gnupg
    mkdir -m 700 "$GNUPGHOME"
    gpg -q --batch --passphrase '' --quick-generate-key mirror ed25519 sign never
    printf '%s\n' "Date: $(date -Ru)" SHA256: " ${sum%% *} $((${#packages} + 1)) Packages" | gpg --clearsign >$SITE_ROOT/debian/InRelease
    rm -rf /etc/apt /var/lib/apt/lists /var/cache/apt
    mkdir -p /etc/apt/{apt.conf.d,preferences.d,sources.list.d,trusted.gpg.d} /var/lib/apt/lists /var/cache/apt
    gpg --export >/etc/apt/trusted.gpg.d/mirror.gpg
    gpgconf --kill gpg-agent
    put /etc/apt/sources.list "deb http://$SITE/debian ./"
}

scenario_apt_get_updates_from_an_allowed_mirror() {
    publish_for_apt
    allow_sudo /usr/bin/apt-get
    tools_policy shell 'programs=/usr/bin/sudo, "/usr/bin/apt*", /usr/lib/apt, /usr/bin/dpkg, /usr/bin/gpgv, /usr/bin/gpgconf, /usr/bin/gpg-connect-agent' \
        "read=$SUDO_READS, /etc/apt, /etc/dpkg, /var/lib/dpkg" 'write=/var/lib/apt, /var/cache/apt'
    use 'sudo -n apt-get update --error-on=any; apt-cache policy greeting'
    expect_in "$OUT" 'Candidate: 1.7'
    expect_record action=resolve target=_http._tcp.mirror.test reason=quiet
}

scenario_curl_wget_and_gh_fetch_and_jq_reads() {
    put $SITE_ROOT/answer.json '{"answer": 42}'
    tools_policy shell,git 'programs=/usr/bin/curl, /usr/bin/wget, /usr/bin/gh' read=/etc/wgetrc
    use --env GH_TOKEN=made-up "curl -fsS http://$SITE/answer.json | jq .answer
        wget -q http://$SITE/answer.json; jq .answer answer.json
        gh api http://$SITE/answer.json --jq .answer"
    expect_equal answers $'42\n42\n42' "$OUT"
}

scenario_rg_vim_and_less_work_on_files_and_in_tmux() {
    alternative vim vim.basic
    put notes 'the old word'
    tools_policy shell 'programs=/usr/bin/vim, /usr/bin/tmux'
    use --env TERM=xterm 'vim -es -c s/old/new/ -c wq notes
        rg -n new .
        tmux new-session -d "less notes"
        until tmux capture-pane -p | grep word; do sleep 1; done
        tmux kill-server'
    expect_equal seen $'./notes:1:the new word\nthe new word' "$OUT"
}

scenario_git_does_without_an_editor() {
    alternative editor vim.basic
    tools_policy git
    use --env TERM=xterm 'git init -q; git commit -q --allow-empty || git commit -q --allow-empty -m First; git log --format=%s'
    expect_equal commits First "$OUT"
    expect_record action=exec reason=quiet
}

scenario_sqlite3_and_redis_cli_store_and_read() {
    serve $MODEL_HOST 6379 redis-server --bind $MODEL_HOST --protected-mode no --save ''
    tools_policy shell destinations=model.test:6379 'programs=/usr/bin/sqlite3, /usr/bin/redis-cli'
    use 'sqlite3 data.db "create table t(n); insert into t values (42); select n from t"
        redis-cli -h model.test set n 42; redis-cli -h model.test get n'
    expect_equal answers $'42\nOK\n42' "$OUT"
}

# PgBouncer's console speaks PostgreSQL's protocol, and needs no database to be made.
scenario_psql_queries_a_server() {
    put "$HERE/users" "\"$WORKER\" \"\""
    put "$HERE/pgbouncer.ini" '[pgbouncer]' "listen_addr = $MODEL_HOST" 'listen_port = 5432' 'unix_socket_dir =' 'user = nobody' \
        'auth_type = trust' "auth_file = $HERE/users" "admin_users = $WORKER"
    serve $MODEL_HOST 5432 pgbouncer "$HERE/pgbouncer.ini"
    tools_policy shell destinations=model.test:5432 'programs=/usr/bin/psql, /usr/bin/perl, /usr/lib/postgresql'
    use 'psql -h model.test -Atc "show version" pgbouncer'
    expect_in "$OUT" 'PgBouncer 1.'
}

scenario_cmake_and_make_build_and_ctest_tests() {
    put main.c 'int main(void) { return 0; }'
    put CMakeLists.txt 'cmake_minimum_required(VERSION 3.20)' 'project(hello C)' 'add_executable(hello main.c)' \
        'enable_testing()' 'add_test(NAME hello COMMAND hello)'
    tools_policy c-build 'programs="${WORKDIR}/build"'
    use 'cmake -B build; make -C build; ctest --test-dir build'
    expect_in "$OUT" '100% tests passed'
}

publish_for_go() {
    local module=$SITE_ROOT/go/greeting.test/greeting/@v source=greeting.test/greeting@v1.0.0
    put "$module/v1.0.0.mod" 'module greeting.test/greeting'
    put "$module/v1.0.0.info" '{"Version": "v1.0.0"}'
    put "$HERE/$source/greeting.go" 'package greeting' 'const Word = "hello"'
    (cd "$HERE" && python3 -IS -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write(sys.argv[2])' \
        "$module/v1.0.0.zip" $source/greeting.go)
}

# Vetting a test would analyze much of the standard library.
scenario_go_fetches_builds_vets_and_tests() {
    publish_for_go
    put go.mod 'module hello' 'go 1.19' 'require greeting.test/greeting v1.0.0'
    put main.go 'package main' 'import "greeting.test/greeting"' 'func main() { println(greeting.Word) }'
    put check/a_test.go 'package check' 'import "testing"' 'func TestNothingFails(t *testing.T) { t.Log("tested") }'
    tools_policy go
    use --env "GOPROXY=http://$SITE/go" --env GONOSUMDB=greeting.test 'git init -q; go mod download greeting.test/greeting
        go env CC; gofmt -l main.go; go build; go vet .; go run . 2>&1; go test -vet=off -v ./check'
    expect_in "$OUT" $'gcc\nmain.go\nhello\n' tested PASS
    [[ -x hello ]] || fail 'go built nothing'
    expect_equal "the user's own caches" '' "$(find $WORKER_HOME/go $WORKER_HOME/.cache -type f)"
}

scenario_cargo_builds_formats_and_tests() {
    tools_policy rust
    use 'cargo init -q --name hello
        echo "fn main() {}" >build.rs
        echo "#[test] fn adds() { assert_eq!(6 * 7, 42); }" >>src/main.rs
        cargo fmt; cargo run -q; cargo test -q'
    expect_in "$OUT" 'Hello, world!' '1 passed'
    expect_in "$(<src/main.rs)" $'#[test]\nfn adds'
}

# Debian's own repository of Java libraries stands in for a mirror.
scenario_javac_java_and_mvn_build_and_run() {
    local jdk=/usr/lib/jvm/java-17-openjdk-amd64 plugin=org.apache.maven.plugins:maven-compiler-plugin:3.10.1
    alternative java $jdk/bin/java
    alternative javac $jdk/bin/javac
    alternative mvn /usr/share/maven/bin/mvn
    [[ -e $jdk/lib/jvm.cfg ]] || cp --remove-destination $jdk/lib/jvm.cfg-default $jdk/lib/jvm.cfg
    put src/main/java/Hello.java 'class Hello { public static void main(String[] words) { System.out.println(words[0]); } }'
    put pom.xml '<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>hello</artifactId>' \
        '<version>1</version></project>'
    put settings.xml '<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf>' \
        '<url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>'
    tools_policy java
    use --env JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1 "javac -d out src/main/java/Hello.java; java -cp out Hello javac
        mvn -B -q -s settings.xml -Dmaven.compiler.source=17 -Dmaven.compiler.target=17 $plugin:compile >&2
        java -cp target/classes Hello mvn"
    expect_equal greetings $'javac\nmvn' "$OUT"
    expect_equal "the user's own repository" '' "$(find $WORKER_HOME/.m2 -type f)"
}

publish_for_python() {
    local wheel=$HERE/wheel
    put "$wheel/greeting.py" 'def main(): print("hello")'
    put "$wheel/greeting-1.dist-info/METADATA" 'Metadata-Version: 2.1' 'Name: greeting' 'Version: 1'
    put "$wheel/greeting-1.dist-info/WHEEL" 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any'
    put "$wheel/greeting-1.dist-info/entry_points.txt" '[console_scripts]' 'greet = greeting:main'
    put "$wheel/greeting-1.dist-info/RECORD" 'greeting.py,,'
    mkdir -p $SITE_ROOT/simple/greeting
    (cd "$wheel" && python3 -IS -m zipfile --create $SITE_ROOT/simple/greeting/greeting-1-py3-none-any.whl ./*)
}

# The venv borrows the system's pip, since installing its own takes minutes here.
scenario_pip_installs_into_a_venv_and_pytest_tests() {
    publish_for_python
    put test_answer.py 'def test_answer(): assert 6 * 7 == 42'
    tools_policy shell,python 'programs="${WORKDIR}/.venv"'
    use "python3 -m venv --without-pip --system-site-packages .venv
        .venv/bin/python -m pip install -q --index-url http://$SITE/simple --trusted-host mirror.test greeting
        .venv/bin/greet; pytest -q"
    expect_in "$OUT" hello '1 passed'
}

scenario_uv_adds_a_package_and_ruff_mends_a_file() {
    publish_for_python
    attach conda /opt/conda
    put unused.py 'import os' 'print( 1 )'
    tools_policy shell,git,python 'programs=/opt/conda/bin/uv, /opt/conda/bin/ruff, "${WORKDIR}/.venv"' 'write="${HOME}/.cache/uv"'
    use --env "UV_DEFAULT_INDEX=http://$SITE/simple" 'uv init -q --name hello --no-package; uv add -q greeting; uv run -q greet
        ruff check -q --select F --fix unused.py; ruff format -q unused.py'
    expect_equal greeting hello "$OUT"
    expect_equal mended 'print(1)' "$(<unused.py)"
    expect_equal "the user's own cache" '' "$(find $WORKER_HOME/.cache -type f)"
}

publish_for_conda() {
    local about='"name": "greeting", "version": "1", "build": "0", "build_number": 0, "depends": [], "noarch": "generic"'
    local archive=$SITE_ROOT/conda/noarch/greeting-1-0.tar.bz2 sum
    put "$HERE/package/info/index.json" "{$about}"
    put "$HERE/package/info/files" bin/greet
    put "$HERE/package/bin/greet" '#!/bin/sh' 'echo hello'
    chmod +x "$HERE/package/bin/greet"
    put $SITE_ROOT/conda/linux-64/repodata.json '{"packages": {}}'
    mkdir -p ${archive%/*}
    (cd "$HERE/package" && python3 -IS -m tarfile --create $archive info bin)
    sum=$(sha256sum <$archive)
    put $SITE_ROOT/conda/noarch/repodata.json \
        "{\"packages\": {\"${archive##*/}\": {$about, \"sha256\": \"${sum%% *}\", \"size\": $(stat -c %s $archive)}}}"
}

scenario_micromamba_makes_an_environment_and_runs_in_it() {
    publish_for_conda
    attach conda /opt/conda
    tools_policy shell 'programs=/opt/conda/bin/micromamba, "${WORKDIR}/.mamba"'
    use "export HOME=\$PWD/.mamba; mkdir .mamba
        micromamba create -qy -n hello --override-channels -c http://$SITE/conda greeting; micromamba run -n hello greet"
    expect_in "$OUT" hello
}

scenario_rbenv_picks_a_ruby_and_rake_runs_a_task() {
    put Rakefile 'task(:default) { puts 6 * 7 }'
    tools_policy shell 'programs=/usr/lib/rbenv, "/usr/bin/ruby*", /usr/bin/rake'
    use 'rbenv local system; rbenv version-name; rbenv exec rake'
    expect_equal answers $'system\n42' "$OUT"
}

# Leaves a project that depends on the mirror's package, and whose test runs that.
publish_for_npm() {
    local about='"name": "greeting", "version": "1.0.0", "bin": {"greet": "greet.js"}' sum
    put "$HERE/package/package.json" "{$about}"
    put "$HERE/package/greet.js" '#!/usr/bin/env node' 'console.log("hello", 6 * 7)'
    mkdir -p $SITE_ROOT/npm
    tar -C "$HERE" -czf $SITE_ROOT/npm/greeting.tgz package
    sum=$(sha1sum <$SITE_ROOT/npm/greeting.tgz)
    put $SITE_ROOT/npm/greeting '{"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":' \
        "{$about, \"dist\": {\"tarball\": \"http://$SITE/npm/greeting.tgz\", \"shasum\": \"${sum%% *}\"}}}}"
    put package.json '{"name": "project", "version": "1.0.0", "license": "MIT", "scripts": {"test": "greet"},' \
        '"dependencies": {"greeting": "1.0.0"}}'
}

# install_globally NAME PROGRAM: where `npm install -g` puts it.
install_globally() {
    attach "node_modules/$1" "/usr/local/lib/node_modules/$1"
    ln -sf "../lib/node_modules/$1/$2" "/usr/local/bin/$1"
}

scenario_npm_installs_npx_runs_and_node_tests() {
    publish_for_npm
    put answer.test.js 'require("node:test")("answer", () => require("node:assert").equal(6 * 7, 42))'
    tools_policy node 'programs="${WORKDIR}/node_modules"'
    use --env "NPM_CONFIG_REGISTRY=http://$SITE/npm/" 'npm install; npx greet; node --test answer.test.js'
    expect_in "$OUT" 'added 1 package' 'hello 42' 'pass 1'
}

scenario_yarn_installs_and_runs_a_script() {
    publish_for_npm
    install_globally yarn bin/yarn.js
    tools_policy node 'programs="${WORKDIR}/node_modules"' 'write="${HOME}/.cache/yarn"'
    use --env "YARN_REGISTRY=http://$SITE/npm/" 'yarn install; yarn test'
    expect_in "$OUT" 'hello 42'
    expect_equal "the user's own cache" '' "$(find $WORKER_HOME/.cache -type f)"
}

scenario_pnpm_installs_and_runs_a_script() {
    publish_for_npm
    install_globally pnpm bin/pnpm.cjs
    tools_policy shell,node 'programs="${WORKDIR}/node_modules"' 'write="${HOME}/.cache/pnpm"'
    use --env "NPM_CONFIG_REGISTRY=http://$SITE/npm/" 'pnpm install; pnpm test'
    expect_in "$OUT" 'hello 42'
    expect_equal "the user's own cache" '' "$(find $WORKER_HOME/.cache -type f)"
}

scenario_tsc_esbuild_eslint_and_prettier_work_on_a_file() {
    put answer.ts 'let answer: number = 6*7'
    put eslint.config.js 'module.exports = [{rules: {"prefer-const": "error"}}]'
    tools_policy node 'programs="${WORKDIR}/node_modules"'
    attach node_modules node_modules
    use 'PATH=$PWD/node_modules/.bin:$PATH
        tsc --target es2020 --lib es5 --types estree --skipLibCheck answer.ts
        eslint --fix answer.js; prettier answer.js; esbuild --minify answer.js'
    expect_equal output $'const answer = 6 * 7;\nconst answer=42;' "$OUT"
}
