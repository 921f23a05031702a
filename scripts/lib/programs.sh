# Finds and installs the servers that tests and demos start. Source it; it is no command.

has_program() {
    [[ $1 == /* && -e $1 ]] || command -v "$1" >/dev/null || [[ -x /usr/sbin/$1 ]] || compgen -G "/usr/lib/postgresql/*/bin/$1" >/dev/null
}

# need_programs PROGRAM:DEBIAN_PACKAGE..., where a PROGRAM may also be the path of a library
need_programs() {
    local pair missing=() as_root=()
    for pair in "$@"; do
        has_program "${pair%:*}" || missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if command -v apt-get >/dev/null; then
        echo "Installing Debian's ${missing[*]}. The tests start servers of their own, and need none of the packages' services." >&2
        "${as_root[@]}" apt-get update -qq >&2 || true
        # A machine that has just started may still be installing packages of its own.
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq \
            --no-install-recommends "${missing[@]}" >/dev/null && return 0
    fi
    echo "Could not install the servers. Install ${missing[*]} (their names on Debian), and run this again." >&2
    exit 1
}

# conda_bin NAME PACKAGE: installs a conda-forge package unless it is there, and prints its directory of programs.
conda_bin() {
    local prefix=${TMPDIR:-/tmp}/holdfast-programs-$EUID/$1
    # Not under the home directory, since root's PostgreSQL runs as another user.
    mkdir -p "${prefix%/*}"
    [[ -O ${prefix%/*} ]] || { echo "${prefix%/*} belongs to another user: remove it, or set TMPDIR." >&2; exit 1; }
    if [[ ! -f $prefix/complete ]]; then
        command -v micromamba >/dev/null || { echo "This needs micromamba, to install $2 from conda-forge." >&2; exit 1; }
        echo "Installing $2 from conda-forge in $prefix" >&2
        rm -rf "$prefix"
        micromamba create -q -y -p "$prefix" -c conda-forge --override-channels "$2" >&2 || exit 1
        touch "$prefix/complete"
    fi
    echo "$prefix/bin"
}

# Debian has no MongoDB. Its directory goes last on the PATH, so that conda-forge's other programs hide none.
need_mongod() {
    local bin
    ! has_program mongod || return 0
    bin=$(conda_bin mongodb mongodb=8.0) || exit 1
    export PATH=$PATH:$bin
}
