# The set-up that tools/run and tools/test share. It writes to standard output; they redirect it.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ulpine

# install_packages LIST...: installs whichever packages of each tools/setup/LIST.packages are missing.
install_packages() {
  local package missing=() as_root=()
  for package in $(cd "$root/tools/setup" && grep -hv '^#' "${@/%/.packages}"); do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    # Once it has built, this system evidently has them under other names.
    [[ $* == build && -x $root/build/ulpine ]] ||
      echo "This system has no apt. If what follows fails, install what Debian calls: ${missing[*]}"
    return 0
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  if ! "${as_root[@]}" apt-get update -qq ||
    ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends "${missing[@]}"; then
    echo "Could not install packages. As root, run: apt-get install ${missing[*]}"
    return 2
  fi
} </dev/null

# build [TARGET]: builds what is stale, with the Python package if $package_python names an
# interpreter for it. Two runs at once take turns.
build() (
  cd "$root" && mkdir -p build && exec 9>build/.lock && flock 9 || exit 2
  local python=${package_python:+-DPython_EXECUTABLE=$package_python}
  if [[ $python || ! -f build/build.ninja ]]; then
    cmake --preset default --log-level=WARNING ${python:+"$python"} || exit 2
  fi
  cmake --build --preset default --parallel "$(nproc)" ${1:+--target "$1"} || exit 2
) </dev/null

# install_python LIST: puts tools/setup/LIST.requirements into the tests' own environment, and that
# environment first on PATH.
install_python() {
  [[ -x $cache/python/bin/pip ]] || python3 -m venv --clear "$cache/python"
  export PATH=$cache/python/bin:$PATH
  pip install --quiet --disable-pip-version-check -r "$root/tools/setup/$1.requirements"
}

# install_conda NAME PACKAGE...: puts conda-forge packages in $cache/NAME. Without micromamba, the
# tests that need them are skipped, and say so.
install_conda() {
  [[ -d $cache/$1/conda-meta ]] && return 0
  command -v micromamba >/dev/null || return 1
  micromamba create --yes --quiet --prefix "$cache/$1" --channel conda-forge "${@:2}"
}
