#!/usr/bin/env bash
# The Debian package of a build's programs: programs_test.sh CPACK BUILD_DIRECTORY
set -euxo pipefail

if [[ ${CI:-} != true ]] && ! command -v dpkg-shlibdeps; then
  echo "skipped: dpkg-shlibdeps is not installed"
  exit 77
fi
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"

"$1" --config "$2/CPackConfig.cmake" -G DEB -D CPACK_COMPONENTS_ALL=programs \
  -D CPACK_DEBIAN_COMPRESSION_TYPE=none
[[ $(dpkg-deb --field slotwise_*.deb Depends) == *liburing* ]]
dpkg-deb --extract slotwise_*.deb root

# `slotwise cluster up` looks for the server beside itself.
for program in slotwise slotwise-server; do
  [[ $("root/usr/bin/$program" --version) == "$program"* ]]
done
test -s root/usr/share/slotwise/monitoring/dashboard.json
test -s root/usr/share/slotwise/deploy/slotwise-server@.service
test -s root/usr/share/doc/slotwise/docs/install.md
