# Repacks the tarball, so one RPM serves every distribution. scripts/rpm defines agentmon_version and tarball.

# The files stay as the tarball has them.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _binary_payload w6.xzdio

Name: agentmon
Version: %{agentmon_version}
Release: 1
Summary: Contain AI agents in the kernel
# agentmon's own. Those of its libraries are in /usr/share/licenses/agentmon/libraries.
License: Apache-2.0 AND (GPL-2.0-only OR BSD-2-Clause)
# It needs none of the system's libraries, and must not offer its own to other packages.
AutoReqProv: no
Recommends: ca-certificates
OrderWithRequires: systemd

%description
The kernel refuses every destination, host name, program and file that an
agent's policy does not name. An agent that tries to break out drops a trust
tier at once, one alert reaches a person, and only a person raises the tier.

It needs Linux 6.1 or newer with cgroup v2. "agentmon doctor" says whether a
host can enforce.

%install
tar --extract --file "%{tarball}" --strip-components 1
DESTDIR="%{buildroot}" PREFIX=/usr ./install
rm "%{buildroot}"/usr/lib/agentmon/installed "%{buildroot}"/usr/lib/agentmon/uninstall

# A host that cannot enforce still gets the package, and with it `agentmon doctor`.
%post
if [ "$1" = 1 ]; then action=start; else action=restart; fi
/usr/lib/agentmon/service $action || :

# An upgrade keeps the kernel's rules.
%preun
[ "$1" != 0 ] || /usr/lib/agentmon/service remove

%postun
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%files
%defattr(-,root,root)
/usr/bin/agentmon
/usr/bin/kubectl-agentmon
/usr/lib/agentmon
/usr/lib/systemd/system/agentmon*
/usr/lib/sysusers.d/agentmon.conf
/usr/share/bash-completion
/usr/share/fish
/usr/share/zsh
%doc /usr/share/man/man1/*
%doc /usr/share/doc/agentmon
%license /usr/share/licenses/agentmon
