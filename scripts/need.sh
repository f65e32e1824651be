#!/bin/sh
# Installs those of the named programs that are missing, with apt or Homebrew. Each is named as its package is.
set -eu
PATH="$PATH:/usr/sbin"

missing=
for program in "$@"; do
  command -v "$program" > /dev/null || missing="$missing $program"
done
[ -n "$missing" ] || exit 0

echo "Installing$missing"
if command -v apt-get > /dev/null; then
  [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
  $sudo apt-get update -qq
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing > /dev/null
elif command -v brew > /dev/null; then
  brew install $(echo $missing | sed s/firefox-esr/firefox/)
else
  echo "Install$missing with this system's package manager, then try again." >&2
  exit 1
fi
