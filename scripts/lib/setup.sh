# shellcheck shell=bash disable=SC2034  # the scripts that source this file use the lists
# What the scripts share: the Debian and Ubuntu packages for each purpose, and how to build.

BUILD_PACKAGES=(
    gcc libc6-dev make cmake ninja-build pkg-config protobuf-compiler protobuf-c-compiler
    libprotobuf-c-dev libzmq3-dev libczmq-dev libsodium-dev libseccomp-dev libsystemd-dev
    libmicrohttpd-dev libunistring-dev libjansson-dev libyajl-dev libdw-dev
    libelf-dev libsqlite3-dev libpq-dev libssl-dev
)
TEST_PACKAGES=(
    g++ git gdb valgrind libcriterion-dev python3-pytest python3-zmq python3-protobuf
    python3-pip python3-venv python3-setuptools python3-wheel python3-build
    dpkg-dev file man-db strace procps systemd haproxy prometheus postgresql openssl sqlite3 minizinc
)
# For tests/integration/test_toolchain_*.py, the examples in other languages and the recipes.
TOOLCHAIN_PACKAGES=(
    golang-go rustc gringo coinor-cbc glpk-utils z3 cadical cryptominisat minisat
    default-jdk-headless libjeromq-java libprotobuf-java libjna-java
)
# Node's own packages bring npm with them, and conflict with Debian's.
command -v npm >/dev/null || TOOLCHAIN_PACKAGES+=(nodejs npm)
PEER_LIBRARIES=(libgearman-dev libnats-dev libm4ri-dev libpng-dev) # m4ri.pc requires libpng
BENCH_PACKAGES=(
    "${PEER_LIBRARIES[@]}" gearman-job-server nats-server postgresql python3-zmq python3-protobuf
    cadical minisat
)
FUZZ_PACKAGES=(clang libclang-rt-dev)
LINT_PACKAGES=(
    git g++ clang clang-format clang-tidy clang-tools libc6-dev-arm64-cross flake8 mypy
    python3-zmq shellcheck golang-go rustfmt libcriterion-dev "${PEER_LIBRARIES[@]}"
    "${FUZZ_PACKAGES[@]}"
)

# These packages would start a system service of the same name. Only their programs are needed.
SERVER_PACKAGES=(haproxy prometheus gearman-job-server nats-server postgresql)

step() {
    printf '\n== %s\n' "$*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) =~ ^installed ]]
}

apt_install() {
    as_root apt-get -qq update &&
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq -o Dpkg::Use-Pty=0 install --no-install-recommends "$@" >&2
}

hold_service() {
    if [[ -d /run/systemd/system ]]; then as_root systemctl --quiet mask --runtime "$1"; fi
}

disable_service() {
    if [[ -d /run/systemd/system ]]; then
        as_root systemctl --quiet unmask --runtime "$1"
        as_root systemctl --quiet disable "$1"
    elif [[ -x /etc/init.d/$1 ]]; then
        as_root invoke-rc.d "$1" stop
        as_root update-rc.d "$1" disable
    fi
}

# Like apt_install, but the servers among the packages neither start now nor at the next boot.
apt_install_without_services() {
    local package services=() status=0
    for package; do
        [[ ! -e /etc/init.d/$package ]] || continue # a service that is already here stays as it is
        if [[ " ${SERVER_PACKAGES[*]} " == *" $package "* ]]; then services+=("$package"); fi
    done
    ((${#services[@]} == 0)) || echo "These services stay off: ${services[*]}" >&2
    for package in "${services[@]}"; do hold_service "$package"; done
    apt_install "$@" || status=$?
    for package in "${services[@]}"; do disable_service "$package"; done
    return "$status"
}

# install_packages PACKAGE...: installs those that are missing. Without apt it only lists them.
install_packages() {
    local package wanted missing=()
    mapfile -t wanted < <(printf '%s\n' "$@" | sort -u)
    if ! command -v apt-get >/dev/null; then
        step "This is not Debian or Ubuntu. If a step fails, install your equivalents of:"
        echo "${wanted[*]}" | fold -s >&2
        return
    fi
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    step "Installing ${missing[*]}"
    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
    apt_install_without_services "${missing[@]}"
}

# configure FOLDER [CMAKE_FLAG...]: a folder that is already configured keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja cmake --log-level=WARNING -S . -B "$@"
}

# build FOLDER [CMAKE_FLAG...]
build() {
    step "Building in $1/"
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)"
}

# targets FOLDER PATTERN: the Ninja targets whose whole name matches.
targets() {
    ninja -C "$1" -t targets all | cut -d: -f1 | grep -x "$2"
}
