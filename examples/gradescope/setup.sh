#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder.
set -euo pipefail
cd "$(dirname "$0")"
[ ! -d source ] || cd source

# Its Ubuntu 22.04 has Python 3.10 as python3.
python=python3
if ! python3 -c 'import ctypes, ensurepip, sys; ctypes.CDLL("libseccomp.so.2"); sys.exit(sys.version_info < (3, 11))'; then
  apt-get update
  apt-get install --yes libseccomp2 python3.11 python3.11-venv
  python=python3.11
fi

"$python" -m venv venv
wheels=(sandtutor-*.whl)
venv/bin/pip install --quiet "${wheels[0]}[wasm]"  # For numpy, pandas and matplotlib, write [wasm,science].

# Where a container allows neither Landlock nor namespaces, WebAssembly holds the program. Build it once, now.
SANDTUTOR_HOME="$PWD/home" venv/bin/sandtutor setup wasm
