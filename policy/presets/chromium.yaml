# Headless Chromium from the system, started with --no-sandbox. It names no site.

# It starts as a shell script.
use: [shell]

programs: [/usr/bin/chromium, /usr/bin/chromium-browser, /usr/lib/chromium, /usr/lib64/chromium-browser]

read:
  - /etc/chromium
  - /etc/chromium.d
  - /etc/fonts
  - /var/cache/fontconfig

# It asks Google for updates, accounts and models, and whether the resolver works. A destination can still allow one.
quiet: [google.com, "*.google.com", "*.googleapis.com", "*.gstatic.com", "*.gvt1.com"]
