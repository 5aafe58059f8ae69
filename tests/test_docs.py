import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in examples(page):
        exec(compile(example, str(page), "exec"), {})


def test_the_examples_of_users_classes_work_as_described(cli, monkeypatch):
    sources = [examples(ROOT / "docs" / page)[-1] for page in ("agents.md", "networks.md")]
    Path("mine.py").write_text("\n".join(sources))
    monkeypatch.syspath_prepend(Path.cwd())
    assert (
        "42.00" in cli("evaluate", "mine:Sweeper", "--placement", "mine:Corner", "--games", 2).out
    )
    trained = cli("train", "ppo", "network=mine:Trunk", "total_timesteps=1", "eval_games=2")
    assert trained.status == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_results_page_shows_every_stored_table_as_it_is_stored():
    report = runpy.run_path(str(ROOT / "benchmarks" / "report.py"))
    page = report["PAGE"].read_text(encoding="utf-8")
    assert page == report["filled_page"](), "run `python benchmarks/report.py`"
    stored = {file.stem for file in report["RESULTS"].glob("*.json")}
    assert stored == set(re.findall(r"<!-- ([\w-]+) -->", page)) - {"end"}
