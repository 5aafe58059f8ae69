"""How every benchmark reports: it prints a table and, given `--store`, keeps it for the manual.

Stored tables are JSON files in `benchmarks/results/`. Running this file copies each one into
`docs/results.md`, between the comments `<!-- NAME -->` and `<!-- end -->`.
"""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "results.md"


def parts(*names: str) -> list[str]:
    """Return the parts of a benchmark that the command line names, or else all of them."""
    chosen = [argument for argument in sys.argv[1:] if argument != "--store"]
    if set(chosen) - set(names):
        sys.exit(f"usage: {Path(sys.argv[0]).name} [--store] [{' | '.join(names)}]...")
    return chosen or list(names)


def table(name: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table of figures, and store it under `name` if the command line asks."""
    data = {"header": list(header), "rows": [list(row) for row in rows]}
    print(_markdown(**data), flush=True)
    if "--store" in sys.argv:
        text = json.dumps(data, indent=1, ensure_ascii=False) + "\n"
        (RESULTS / f"{name}.json").write_text(text, encoding="utf-8")


def filled_page() -> str:
    """Return the results page with every table as it is stored."""

    def fill(found: re.Match[str]) -> str:
        data = json.loads((RESULTS / f"{found[1]}.json").read_text(encoding="utf-8"))
        return f"<!-- {found[1]} -->\n{_markdown(**data)}<!-- end -->"

    page = PAGE.read_text(encoding="utf-8")
    return re.sub(r"<!-- ([\w-]+) -->\n.*?<!-- end -->", fill, page, flags=re.DOTALL)


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(filled_page(), encoding="utf-8")
