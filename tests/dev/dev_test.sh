#!/usr/bin/env bash
# What tools/dev installs and stops, on a pretended machine whose programs only note their calls.
set -euo pipefail

dev=$1
machine=$(mktemp -d)
trap 'rm -rf -- "$machine"' EXIT
bin=$machine/bin

# pretend PROGRAM [SCRIPT]
pretend() {
  printf '#!%s\necho "%s $*" >>"%s/calls"\n%s\n' "$BASH" "$1" "$machine" "${2:-}" >"$bin/$1"
  chmod +x "$bin/$1"
}

# new_machine DESCRIPTION [PACKAGE...]: Debian, with every package but these.
# shellcheck disable=SC2016 # The pretended programs expand their own variables.
new_machine() {
  case=$1
  rm -rf -- "${machine:?}"/*
  mkdir -p "$bin" "$machine/missing"
  local name
  for name in bash cat dirname env getconf mkdir rm; do ln -s "$(type -P "$name")" "$bin"; done
  for name in cmake ctest service update-rc.d; do pretend "$name"; done
  for name in "${@:2}"; do touch "$machine/missing/$name"; done
  pretend sudo '"$@"'
  pretend dpkg-query '[[ ! -e $HOME/missing/${!#} ]] && echo installed'
  pretend apt-get 'for word; do rm -f -- "$HOME/missing/$word"; done; [[ ! -e $HOME/apt-fails ]]'
}

# run STATUS [NAME=VALUE...] JOB
run() {
  local status=0
  touch "$machine/calls"
  env -i PATH="$bin" HOME="$machine" "${@:2:$#-2}" "$dev" "${!#}" >"$machine/output" 2>&1 ||
    status=$?
  ((status == $1)) || fail "the exit status is $status, not $1"
}

fail() {
  echo "FAILED: $case: $1"
  grep -hv ^dpkg-query "$machine/output" "$machine/calls"
  exit 1
}

has() { grep -Eq -- "$2" "$machine/$1" || fail "no '$2' in $1"; }
lacks() { ! grep -Eq -- "$2" "$machine/$1" || fail "'$2' in $1"; }

new_machine "nothing is missing"
run 0 test
lacks calls 'apt-get|sudo|service|update-rc.d'
has calls '^ctest '

new_machine "a job installs only what it needs" cmake libgtest-dev shellcheck redis-server
run 0 build
has output 'installing cmake$'
has calls 'apt-get .* install .*-remove cmake$'
if ((EUID == 0)); then lacks calls ^sudo; else has calls '^sudo .*apt-get'; fi

new_machine "only a new service is retired" prometheus
run 0 test
[[ -f /etc/systemd/system/prometheus.service ]] || has calls '^service prometheus stop'
[[ -f /etc/systemd/system/prometheus.service ]] || has calls '^update-rc.d prometheus disable'
lacks calls '(service|update-rc.d) redis-server'

new_machine "a service may be named otherwise than its package" etcd-server
run 0 test
[[ -f /etc/systemd/system/etcd.service ]] || has calls '^service etcd stop'
[[ -f /etc/systemd/system/etcd.service ]] || has calls '^update-rc.d etcd disable'

new_machine "a failed installation leaves no service" redis-server
touch "$machine/apt-fails"
run 1 test
[[ -f /etc/systemd/system/redis-server.service ]] || has calls '^service redis-server stop'
lacks calls ^cmake

new_machine "a server from elsewhere is left alone" redis-server
pretend redis-server
run 0 test
lacks calls 'apt-get|service'

new_machine "another system gets a list"
rm "$bin/apt-get"
run 0 build
has output 'not Debian.*libasio-dev'
has calls '^cmake --build'

new_machine "CI insists on Valkey"
run 1 CI=true test
has output 'CI needs valkey-server 9.1'

new_machine "CI insists on the JavaScript clients"
pretend micromamba
run 1 CI=true test
has output 'CI needs ioredis@.* npm is not on PATH'

new_machine "the JavaScript clients are installed once"
pretend npm
run 0 test
has calls "^npm install --prefix $machine/.cache/slotwise/js-clients .* ioredis@[0-9]"
rm "$machine/calls"
run 0 test
lacks calls ^npm

new_machine "servers go in the cache"
pretend micromamba
pretend npm
run 0 CI=true XDG_CACHE_HOME="$machine/elsewhere" test
has calls '^micromamba create .*-p .*/elsewhere/slotwise/valkey-9.1 -c conda-forge .*valkey-server=9.1'
has calls '^micromamba create .*-p .*/elsewhere/slotwise/redis-8 -c conda-forge .*redis-server=8'

new_machine "a failing test fails the job"
pretend ctest 'exit 8'
run 8 test

new_machine "an unknown job"
run 2 tset
has output '^Usage'

echo passed
