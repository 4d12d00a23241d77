# The JDK, Maven and Gradle, from the system or from an official image. It names no repository.

# Maven and Gradle start as shell scripts.
use: [shell]

programs: [
  /usr/lib/jvm, /opt/java, /usr/bin/mvn, /usr/share/maven/bin, /usr/bin/gradle, /usr/share/gradle/bin, /opt/gradle,
]

# Not the user's settings.xml or gradle.properties, which hold passwords.
read:
  - /etc/java*
  - /etc/.java
  - /etc/maven
  - /opt/java
  - /opt/gradle
  - /proc/cgroups
  - /proc/sys/net/core/somaxconn
  - /sys/kernel/mm/hugepages

write:
  - ${HOME}/.m2/repository
  - ${HOME}/.gradle
  - /proc/self/coredump_filter
