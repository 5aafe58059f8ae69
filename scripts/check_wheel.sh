#!/usr/bin/env bash
# Installs the last commit from a wheel, and with --git from its URL too, outside the checkout, and
# uses it with the package folder read-only. To save minutes, dependencies are borrowed from .venv.
# It also checks that the sdist, from which that wheel is built, holds every file of the commit.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
cd "$work"

site_packages() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }

install() { # FOLDER SOURCE
    "$root/.venv/bin/python" -m venv --without-pip "$1"
    "$root/.venv/bin/python" -m pip --python "$1/bin/python" install --quiet --no-deps --no-compile "$2"
    # This does not bring that folder's own .pth files, so the editable install stays out.
    site_packages "$root/.venv" >"$(site_packages "$1")/dependencies.pth"
    # Root ignores permissions, so a file also stands wherever Numba would make its cache folder.
    find "$(site_packages "$1")" -name __init__.py -exec sh -c 'touch "${1%/*}/__pycache__"' _ {} \;
    chmod -R a-w "$(site_packages "$1")"
}

use() { # FOLDER
    export XDG_CACHE_HOME="$work/cache" XDG_DATA_HOME="$work/data"
    "$1/bin/battleship" --version
    "$1/bin/battleship" train ppo total_timesteps=2048 eval_games=10 run_dir="$work/run-$(basename "$1")"
    "$1/bin/battleship" evaluate ppo dqn league --games 20 --placement human
    printf 'auto\nready\nB4\nquit\n' | "$1/bin/battleship" play --seed 0 >/dev/null
}

git clone --quiet "$root" source
"$root/.venv/bin/python" -m build --outdir dist source >/dev/null
missing=$(comm -23 <(git -C source ls-files | sort) <(tar -tzf dist/*.tar.gz | cut -d/ -f2- | sort))
if [ -n "$missing" ]; then
    printf 'MANIFEST.in leaves these out of the sdist:\n%s\n' "$missing" >&2
    exit 1
fi
install from-wheel dist/*.whl
use "$work/from-wheel"
if [ "${1:-}" = --git ]; then
    install from-git "git+file://$root"
    use "$work/from-git"
fi
echo "The installed package works."
