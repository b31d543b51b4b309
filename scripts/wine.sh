#!/usr/bin/env bash
# Run the README's example and the tests on Windows Python, under Wine.
#
#     scripts/wine.sh FOLDER [ARGUMENTS OF PYTEST]
#
# Needs Debian's wine and wine64, micromamba, and uv. FOLDER keeps the Python and its packages for
# the next run; delete it after a change of dependencies.
set -euo pipefail
mkdir -p "${1:?name a folder for the Windows Python}"
folder=$(cd "$1" && pwd)
shift
cd "$(dirname "$0")/.."

version=3.11
prefix=$folder/python
packages=$prefix/Lib/site-packages
if [ ! -f "$prefix/python.exe" ]; then
    micromamba create -q -y -p "$prefix" --platform win-64 -c conda-forge "python=$version"
fi
install() {
    uv pip install -q --no-python-downloads --target "$packages" \
        --python-platform x86_64-pc-windows-msvc --python-version $version "$@"
}
if [ ! -f "$folder/installed" ]; then
    # Later wheels of safetensors need a DLL that Wine 8 lacks.
    install --only-binary=:all: -r pyproject.toml --extra test safetensors==0.4.3
    touch "$folder/installed"
fi
install --no-deps --reinstall .

# Wine 8's own C runtime lacks functions that NumPy calls, so conda's is used.
export WINEPREFIX=$folder/prefix WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml='
export WINEPATH="Z:${prefix//\//\\}\\Library\\bin"
unset PYTHONPATH
windows_python() {
    # Under Wine, Python needs pipes as its standard streams.
    : | wine "$prefix/python.exe" "$@" 2>&1 | cat
}
windows_python -m plosive detect examples/speech.wav
windows_python -m plosive measure examples/speech.wav
windows_python -m pytest -q -p no:cacheprovider "$@"
