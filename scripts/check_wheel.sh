#!/usr/bin/env bash
# Builds the last commit's sdist and wheel, checks that neither leaves out a file, and uses the wheel
# outside the checkout with its folder read-only. To save minutes, dependencies come from .venv.
# With --full, or --git, it also trains, plays the default opponent, and installs from the git URL.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
case "${1:-}" in --full | --git) full=yes ;; *) full= ;; esac
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

site_packages() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

install() { # FOLDER SOURCE
    "$root/.venv/bin/python" -m venv --without-pip "$1"
    "$root/.venv/bin/python" -m pip --python "$1/bin/python" install --quiet --no-deps --no-compile "$2"
    # This does not bring that folder's own .pth files, so the editable install stays out.
    site_packages "$root/.venv" >"$(site_packages "$1")/dependencies.pth"
    # Root ignores permissions, so a file also stands wherever Python would make a cache folder.
    find "$(site_packages "$1")" -name __init__.py -exec sh -c 'touch "${1%/*}/__pycache__"' _ {} \;
    chmod -R a-w "$(site_packages "$1")"
}

use() { # FOLDER
    export XDG_CACHE_HOME="$work/cache" XDG_DATA_HOME="$work/data"
    local battleship="$work/$1/bin/battleship" opponent=hunt
    "$battleship" evaluate hunt --games 20
    if [ "$full" ]; then
        "$battleship" train ppo total_timesteps=2048 eval_games=10 run_dir="$work/run-$1"
        "$battleship" evaluate ppo dqn league --games 20 --placement human
        opponent=league
    fi
    printf 'auto\nready\nB4\nquit\n' | "$battleship" play --opponent $opponent --seed 0 >/dev/null
}

require_all() { # PROBLEM WANTED FOUND
    missing=$(comm -23 <(sort "$2") <(sort "$3"))
    if [ -n "$missing" ]; then
        printf '%s:\n%s\n' "$1" "$missing" >&2
        exit 1
    fi
}

git clone --quiet "$root" source
"$root/.venv/bin/python" -m build --outdir dist source >/dev/null
require_all "MANIFEST.in leaves these out of the sdist" \
    <(git -C source ls-files) <(tar -tzf dist/*.tar.gz | cut -d/ -f2-)
install from-wheel dist/*.whl
require_all "pyproject.toml leaves these out of the wheel" \
    <(git -C source ls-files battleship_env agents configs |
        sed 's,^agents,battleship_&,; s,^configs,battleship_agents/&,') \
    <(cd "$(site_packages from-wheel)" && find . -type f | cut -c3-)
use from-wheel
if [ "$full" ]; then
    install from-git "git+file://$root"
    use from-git
fi
echo "The installed package works."
