# Git on local repositories, and over HTTPS to the destinations of the policy. No SSH and no stored credentials.
programs: [
  # The helpers have a directory of their own, with a second copy of git.
  /usr/bin/git, /usr/bin/git-receive-pack, /usr/bin/git-upload-archive, /usr/bin/git-upload-pack, /usr/lib/git-core,
  /usr/libexec/git-core,

  # Some commands, such as submodule, are shell scripts.
  /usr/bin/sh, /usr/bin/dash, /usr/bin/basename, /usr/bin/dirname, /usr/bin/envsubst, /usr/bin/gettext,
  /usr/bin/gettext.sh, /usr/bin/sed, /usr/bin/uname,

  # On a terminal, git starts a pager.
  /usr/bin/pager, /usr/bin/less,
]

# Git gives up if a configuration file exists and cannot be read.
read:
  - /etc/gitconfig
  - /etc/gitattributes
  - ${HOME}/.gitconfig
  - ${HOME}/.gitignore
  - ${HOME}/.gitignore_global
  - ${HOME}/.config/git/config
  - ${HOME}/.config/git/attributes
  - ${HOME}/.config/git/ignore

# Git starts an editor for a message that it was not given. Without one it stops, and says how to give the message.
quiet: [/usr/bin/editor, /usr/bin/vi]
