"""Run tests against the oldest release of each dependency that pyproject.toml allows.

Run it with `.venv`'s Python; its arguments go to pytest. The old releases are installed in
`build/oldest`, in front of `.venv`, which supplies the test tools and the indirect dependencies.
It supplies torch too, whose old builds take gigabytes, unless the first argument is `--torch`.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDER = ROOT / "build" / "oldest"


def lower_bounds() -> dict[str, str]:
    """Return the lower bound of everything that a user installs, extras included."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    requirements = list(project["dependencies"])
    for extra, more in project["optional-dependencies"].items():
        requirements += more if extra != "dev" else []
    bounds = {}
    for requirement in requirements:
        if not (found := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
            sys.exit(f"{requirement} needs a lower bound in pyproject.toml")
        bounds[found[1]] = found[2]
    return bounds


def main(arguments: list[str]) -> None:
    """Install the lower bounds, and exit with pytest's status."""
    bounds = lower_bounds()
    if arguments[:1] == ["--torch"]:
        arguments = arguments[1:]
    else:
        del bounds["torch"]
    venv.create(FOLDER, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": FOLDER}))
    borrowed = sysconfig.get_path("purelib")
    (packages / "borrowed.pth").write_text(f"import site; site.addsitedir({borrowed!r})\n")
    python = FOLDER / "bin" / "python"
    pins = [f"{name}=={version}" for name, version in bounds.items()]
    install = [python, "-m", "pip", "install", "--quiet", "--no-warn-conflicts", *pins]
    if subprocess.call(install):
        sys.exit("The lower bounds cannot be installed together.")
    print("Testing with", *pins, flush=True)
    # Two releases of Numba would keep overwriting each other's cache.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(FOLDER / "kernels")}
    # The newer releases behind these may announce pytest plugins that the old ones lack.
    pytest = [python, "-m", "pytest", "--disable-plugin-autoload", "-p", "xdist"]
    sys.exit(subprocess.call([*pytest, *arguments], cwd=ROOT, env=environment))


if __name__ == "__main__":
    main(sys.argv[1:])
