# shellcheck shell=bash
# What the scripts share. Source this file: it moves to the root of the checkout.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ocelot

export PYTHONDONTWRITEBYTECODE=1
# Checkouts in different folders share their objects.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
# With these ccache caches what uses a precompiled header, and hashes that only once.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1

fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

# Answers --help with the comment at the top of the calling script.
offer_help() {
    if [[ ${1:-} == -h || ${1:-} == --help ]]; then
        sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
        exit 0
    fi
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian, so nothing is installed. Ocelot needs: $*" >&2
        return
    fi
    local installed package missing=() sudo=()
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
    for package; do
        grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "run this as root first: apt-get install ${missing[*]}"
        sudo=(sudo)
    fi
    echo "Installing ${missing[*]}" >&2
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# usage: install_from_conda_forge [FOLDER:]PROGRAM ADVICE PACKAGE...
# Leaves the program in $cache/FOLDER/bin, by default under its own name. The advice is for machines
# with no installer.
install_from_conda_forge() {
    local program=${1#*:} advice=$2 prefix=$cache/${1%:*} installer
    shift 2
    [[ ! -x $prefix/bin/$program ]] || return 0
    installer=$(type -P micromamba mamba conda | head -n 1) || true
    [[ $installer ]] || fail "$advice Or install micromamba and run this again, to take it from conda-forge."
    echo "Installing $* from conda-forge into $prefix" >&2
    rm -rf "$prefix"
    "$installer" create -y -q -p "$prefix" --override-channels -c conda-forge "$@" >&2
}

use_cuda_13() {
    local folder
    for folder in "$(dirname "$(command -v nvcc || true)")" "${CUDA_HOME:-/usr/local/cuda}/bin" \
        "${CUDA_PATH:-/usr/local/cuda}/bin" /usr/local/cuda-13*/bin; do
        if [[ $("$folder/nvcc" --version 2>/dev/null) == *"release 13."* ]]; then
            [[ $(command -v nvcc) == "$folder/nvcc" ]] || PATH=$folder:$PATH
            return
        fi
    done
    install_from_conda_forge nvcc \
        "CUDA 13's nvcc was not found. Install NVIDIA's CUDA Toolkit 13 (no driver is needed) and put nvcc on PATH." \
        cuda-nvcc-impl cuda-nvtx-dev libcublas-dev libcufft-dev libcurand-dev cuda-version=13.0
    PATH=$cache/nvcc/bin:$PATH
}

# Microsoft's client of the Debug Adapter Protocol, for the tests of `ocelot debug --dap`.
install_dap_client() {
    command -v npm >/dev/null || install_packages nodejs npm
    [[ ! -d $cache/dap/node_modules/@vscode/debugadapter-testsupport ]] || return 0
    npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$cache/dap" \
        @vscode/debugadapter-testsupport@1.68.0 ||
        echo "The DAP client could not be installed, so its tests are skipped." >&2
}

install_dependencies() {
    install_packages g++ cmake ninja-build ccache python3 binutils catch2 libboost1.81-dev \
        libcli11-dev libdw-dev libfmt-dev liblz4-dev libxxhash-dev libzstd-dev nlohmann-json3-dev \
        libedit-dev libopenblas-pthread-dev gemmi-dev clang-19 llvm-19-dev libgl-dev
    use_cuda_13
}

# usage: [folder=FOLDER] configure [CMAKE OPTION...]
configure() {
    local first=() folder=${folder:-build}
    if [[ ! -f $folder/CMakeCache.txt ]]; then
        first=(-DOCELOT_NVCC="$(command -v nvcc)")
        if command -v ninja >/dev/null; then first+=(-G Ninja); fi
        if command -v ccache >/dev/null; then first+=(-DCMAKE_{C,CXX}_COMPILER_LAUNCHER=ccache); fi
    fi
    cmake -B "$folder" --log-level=WARNING "${first[@]}" "$@" >/dev/null
}
