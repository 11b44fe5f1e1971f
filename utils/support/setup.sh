# shellcheck shell=bash
# Sourced by utils/run, check and bench: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build=$root/build
export PATH=/usr/lib/llvm-22/bin:$PATH
export STILLPOINT_OCAML_PREFIX=${STILLPOINT_OCAML_PREFIX:-$root/.cache/ocaml}

build_packages=(cmake ninja-build g++ llvm-22-dev clang-22 lld-22)
test_packages=(llvm-22-tools libclang-rt-22-dev libgtest-dev libgc-dev python3
  spin gdb git pkg-config dpkg-dev file nodejs node-jsdom)
# Without its preloader, about one start of Wine in 2,000 finds the address of
# Windows' shared page taken, and exits.
cross_packages=(g++-aarch64-linux-gnu qemu-user g++-mingw-w64-x86-64-posix
  wine wine64 wine64-preloader)
bench_packages=(linux-perf libgc-dev libtbb-dev python3)

say() { echo "stillpoint: $*" >&2; }

# need_packages NAME...: installs the Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "not Debian; assuming the equivalents of these are installed: $*"
    return
  fi
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  say "installing ${missing[*]}"
  # One unreachable source must not hide the others.
  "${sudo[@]}" apt-get update -qq >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs OCaml 5.3, the oracle and the peer; Debian's is too old for domains.
need_ocaml() {
  [[ -e $STILLPOINT_OCAML_PREFIX/bin/ocamlopt ]] && return
  if ! command -v micromamba >/dev/null; then
    say "OCaml 5.3 comes from conda-forge: install micromamba and try again"
    return 1
  fi
  say "installing OCaml 5.3 in $STILLPOINT_OCAML_PREFIX"
  micromamba create -q -y -p "$STILLPOINT_OCAML_PREFIX" -c conda-forge ocaml=5.3.0 >&2
}

# configure [CMAKE_OPTION...]: a new build directory uses clang and Ninja.
configure() {
  local first=()
  [[ -e $build/CMakeCache.txt ]] ||
    first=(-G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0)
  CC=${CC:-clang} CXX=${CXX:-clang++} \
    cmake -S "$root" -B "$build" --log-level=WARNING "${first[@]}" "$@" >/dev/null
}

# configure_checked [CMAKE_OPTION...]: turns to the build that is linted and
# tested. It has assertions, so it is apart from the one that is run and timed.
configure_checked() {
  build=$root/build/check
  configure -DSTILLPOINT_TESTS=ON -DSTILLPOINT_ASSERTIONS=ON "$@"
}

# Builds the plugin, the tools and the libraries, but no tests.
build_product() {
  if [[ ! -e $build/CMakeCache.txt ]]; then
    say "building in $build; this takes a few minutes, once"
    configure -DSTILLPOINT_TESTS=OFF
  fi
  cmake --build "$build" --target product >"$build/build.log" 2>&1 || {
    cat "$build/build.log" >&2
    return 1
  }
}
