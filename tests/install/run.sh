#!/usr/bin/env bash
# Install the last commit as a user would, and run the commands from an empty folder.
# Usage: run.sh PATH_TO_UV VERSION:SOURCE..., where SOURCE is wheel or git.
set -euo pipefail

uv=$(realpath "${1:?usage: run.sh PATH_TO_UV 3.11:wheel 3.13:git}")
shift
project=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT
unset PYTHONPATH PYTHONDONTWRITEBYTECODE
export NUMBA_CACHE_DIR=$work/kernels
git clone --quiet "$project" "$work/clone"

contents() { find "$1" -type f -printf '%p %s %T@\n' | sort; }

for case in "$@"; do
    version=${case%:*} home=$work/${case/:/-}
    if ! python=$(PYENV_VERSION=$version "$uv" python find --system --no-project "$version" 2> /dev/null); then
        echo "SKIPPED $case: there is no Python $version"
        continue
    fi
    source=git+file://$work/clone
    if [[ $case == *:wheel ]]; then
        "$uv" build --quiet --out-dir "$work/dist" "$work/clone" # by way of the sdist
        source=$(echo "$work"/dist/*.whl)
    fi
    mkdir -p "$home/empty"
    cd "$home/empty"
    "$uv" venv --quiet --python "$python" "$home/venv"
    "$uv" pip install --quiet --python "$home/venv" --compile-bytecode "$source"
    # Root can write to a read-only folder, so the contents are compared as well.
    find "$home/venv" -type d -exec chmod a-w {} +
    contents "$home/venv" > "$home/before"

    slopewise=$home/venv/bin/slopewise
    "$slopewise" init study.yaml
    "$slopewise" simulate study.yaml --out study
    "$slopewise" reproduce --out papers --quick 2> >(grep -v 'steps (' >&2)
    test -s study/report.html
    grep --quiet "Quick run" papers/index.html
    (($(wc -l < papers/verdicts.csv) == 201))
    [[ $case == *:wheel ]] || grep --quiet "$(git -C "$work/clone" rev-parse HEAD)" papers/provenance.json
    contents "$home/venv" | diff "$home/before" -
    echo "PASSED $case"
done
