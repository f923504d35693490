#!/usr/bin/env bash
# The ways in which a user's project gets the libraries. Each of two builds varies many things.
# Usage: libraries_test.sh WORK_DIRECTORY SERVER [PREFIX_OF_THE_NEWEST_ASIO_AND_HIREDIS]
set -euo pipefail

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
service=$root/tests/package/service
work=$1 server=$2 newest=${3:-}

# Makes CMake act as on a machine with no library but Asio, OpenSSL and hiredis.
bare=(-DPKG_CONFIG_EXECUTABLE=/nonexistent)
for package in CLI11 CURL GTest fmt nlohmann_json prometheus-cpp spdlog; do
  bare+=("-DCMAKE_DISABLE_FIND_PACKAGE_$package=ON")
done

say() { echo "--- $*"; }

fail() {
  echo "FAILED: $*"
  exit 1
}

# Shows what a command printed only if it fails.
quietly() { "$@" >log 2>&1 || fail "$*"$'\n'"$(<log)"; }

# expect TEXT COMMAND...: it succeeds, and prints that.
expect() {
  quietly "${@:2}"
  grep -qF -- "$1" log || fail "no '$1' from ${*:2}"$'\n'"$(<log)"
}

# refuses TEXT COMMAND...: it fails, and prints that.
refuses() {
  ! "${@:2}" >log 2>&1 || fail "no error from ${*:2}"
  tr -s ' \n' ' ' <log | grep -F -- "$1" >/dev/null || fail "no '$1' from ${*:2}"$'\n'"$(<log)"
}

# configure SOURCE BUILD [SETTING...], for the quickest build.
configure() {
  cmake -GNinja -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 -DSLOTWISE_WERROR=ON "${@:3}"
}

# A server cannot be asked to pick its port, so this tries some that the kernel does not hand out.
start_server() {
  local port
  for _ in {1..20}; do
    port=$((20000 + RANDOM % 10000))
    : >server.log
    "$server" --bind 127.0.0.1 --port "$port" --save '' >>server.log 2>&1 &
    server_pid=$!
    url="127.0.0.1:$port?timeout=60s&connect_timeout=60s"
    while kill -0 "$server_pid" 2>/dev/null; do
      if grep -q 'Ready to accept' server.log; then return; fi
      sleep 0.05
    done
  done
  fail "$server does not start: $(<server.log)"
}

# run_with_pkg_config PROGRAM MODULE OUTPUT PREFIX...: builds and runs one of the user's programs.
run_with_pkg_config() {
  local prefix modules='' libraries='' flags
  for prefix in "${@:4}"; do
    modules+=$(find "$prefix" -name pkgconfig -printf %p:)
    libraries+=$(find "$prefix" -name pkgconfig -printf %h:)
  done
  PKG_CONFIG_PATH=$modules quietly pkg-config --cflags --libs "$2"
  read -ra flags <log
  quietly "$CXX" -std=c++20 "$service/$1.cpp" -o "$1" "${flags[@]}"
  LD_LIBRARY_PATH=${libraries%:} expect "$3" "./$1" "$url"
}

# check_headers INCLUDE_DIRECTORY: it has all that its headers include, and no parser.
check_headers() {
  local header
  while read -r header; do
    [[ -f $1/$header ]] || fail "$header is included, but not installed"
  done < <(grep -rhoP '^#include <\Kslotwise/[^>]+' "$1")
  [[ ! -e $1/slotwise/resp/parser.hpp ]] || fail "internal headers are installed"
}

shared_and_packaged() {
  export CXX=clang++-19
  say "Clang 19, shared, ${newest:+the newest Asio and hiredis, }through CPack"
  quietly configure "$root" shared -DSLOTWISE_CLIENT_ONLY=ON -DBUILD_SHARED_LIBS=ON \
    -DCMAKE_PREFIX_PATH="$newest"
  quietly cmake --build shared
  quietly cpack --config shared/CPackConfig.cmake -B packages
  rm -r shared

  say "find_package in the Debian packages"
  expect libssl dpkg-deb --field packages/libslotwise0*.deb Depends
  expect 'libslotwise0' dpkg-deb --field packages/libslotwise-dev_*.deb Depends
  local deb found="-DCMAKE_PREFIX_PATH=$PWD/a root/usr;$newest"
  for deb in packages/*.deb; do dpkg-deb --extract "$deb" "a root"; done
  check_headers "a root/usr/include"
  quietly configure "$service" user "$found" "-DADAPTERS=hiredis;prometheus"
  quietly cmake --build user
  expect libslotwise_client.so.0. ldd user/service
  expect hello user/service "$url"
  expect slotwise_client_requests_total user/metrics "$url"
  expect "hiredis ${newest:+1.3 }" user/legacy "$url"

  say "what the installed package needs, and does not"
  quietly configure "$service" lean "$found" "${bare[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_Hiredis=ON
  refuses "needs prometheus-cpp" configure "$service" lean -DADAPTERS=prometheus
  refuses "major version of hiredis" configure "$service" lean -DADAPTERS=hiredis
  if [[ $newest ]]; then
    refuses "built with standalone Asio 1.36" configure "$service" lean -DADAPTERS= \
      -DAsio_INCLUDE_DIR=/usr/include
  fi

  say "pkg-config in the tarball"
  mkdir unpacked
  tar -xf packages/slotwise-*.tar.gz -C unpacked --strip-components=1
  run_with_pkg_config metrics slotwise-prometheus slotwise_client_requests_total "$PWD/unpacked"
}

static_and_fetched() {
  export CXX=g++
  say "GCC, static, a file at a time, the system's Asio and hiredis, through FetchContent"
  # Of the files as they are now, committed or not.
  local git=(git --git-dir="$PWD/origin.git" --work-tree="$root" -c user.name=test
    -c user.email=test@localhost -c commit.gpgsign=false)
  git init --quiet --bare --initial-branch=main origin.git
  quietly "${git[@]}" add --all
  quietly "${git[@]}" commit --no-verify --message=snapshot
  quietly configure "$service" fetched -DSLOTWISE_REPOSITORY="file://$PWD/origin.git" \
    -DADAPTERS=hiredis -DCMAKE_UNITY_BUILD=OFF "${bare[@]}"
  quietly cmake --build fetched
  expect hello fetched/service "$url"
  expect "hiredis " fetched/legacy "$url"
  quietly cmake --install fetched --prefix "$PWD/static"
  [[ ! -e static ]] || fail "slotwise installs itself along with the project that fetched it"

  say "find_package and pkg-config in a static installation"
  quietly cmake fetched -DSLOTWISE_INSTALL=ON
  quietly cmake --install fetched --prefix "$PWD/static"
  quietly configure "$service" static-user -DCMAKE_PREFIX_PATH="$PWD/static" -DADAPTERS=hiredis
  quietly cmake --build static-user --target legacy
  expect "hiredis " static-user/legacy "$url"
  run_with_pkg_config legacy slotwise-hiredis "hiredis " "$PWD/static"

  say "the client alone needs only Asio and OpenSSL"
  refuses "CMake Error" configure "$root" alone "${bare[@]}" -DCMAKE_DISABLE_FIND_PACKAGE_Hiredis=ON
  expect "slotwise::hiredis is left out" configure "$root" alone -DSLOTWISE_CLIENT_ONLY=ON
}

rm -rf -- "$work"
mkdir -p -- "$work"
cd -- "$work"
trap 'kill "${server_pid:-}" 2>/dev/null || true' EXIT
start_server
shared_and_packaged
static_and_fetched
say passed
