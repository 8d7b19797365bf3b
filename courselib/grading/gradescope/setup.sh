#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
umask 022
root=${AUTOGRADER:-/autograder}
home=$root/environment

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq python3-venv libseccomp2

# The system's Python is Gradescope's own, and may be too old. uv finds or fetches another.
python3 -m venv "$home/tools"
"$home/tools/bin/pip" install --quiet 'uv>=0.14,<0.15'
export UV_PYTHON_INSTALL_DIR=$home/pythons UV_NO_CACHE=1
"$home/tools/bin/uv" venv --quiet --python "$(cat "$root/source/python-version")" "$home/venv"
"$home/tools/bin/uv" pip install --quiet --compile-bytecode --python "$home/venv" \
  --requirements "$root/source/requirements.txt"

mkdir "$home/library"
cp -r --no-preserve=mode "$root/source/courselib" "$home/library"
"$home/venv/bin/python" -m compileall -q "$home/library"

# The build fails here, before any student hands in, unless the model answers earn full points.
bash "$root/source/run_autograder" --prove
