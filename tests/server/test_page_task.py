"""A teacher's task on the page: its pictures, files, formulas, tables and HTML."""

from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect

from tests.support import model_servers
from tests.support.exercises import write
from tests.support.page import accessibility_problems, run
from tests.support.servers import serving

pytestmark = pytest.mark.needs("chromium")

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="700" height="40" onload="alert(1)">
<script>alert(2)</script><image href="https://site.invalid/b.png"/><circle cx="20" cy="20" r="15"/></svg>"""
TASK = r"""# Sales
<!-- TEACHER: they forget the tax -->
<p hidden>TEACHER: the answer is 1</p>

![A circle](pictures/circle.svg) ![A chart](https://site.invalid/a.png) ![The key](solution/key.svg)

Read [the report](report.html), then [the sums](#the-sums). Tickets cost $5 and $10, and a hall has 90 m<sup>2</sup>.

| town | people | takings | tax | share | remark |
|:--|--:|--:|--:|:-:|---|
| Saint Petersburg | 5 600 000 | 123456789.25 | -1234.5 | 12.5 % | a long remark, which may go over lines |

<details><summary>A tip</summary>

Use **two** loops. <img src=x onerror=alert(3)> <a href="javascript:alert(4)">Go</a>

</details>

## The sums

$\newcommand{\half}[1]{\frac{#1}{2}}$ The mean is $\half{a_1 + a_2}$, and not $\nonsense$.

\begin{eqnarray}
s &=& a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q
\end{eqnarray}
"""


def test_a_teachers_task_is_shown_whole_and_her_notes_are_not_sent(tmp_path, visit, axe):
    files = {"README.md": TASK, "pictures/circle.svg": SVG, "solution/key.svg": SVG, "report.html": SVG}
    manifest = "format = 1\nfiles = ['a.py']\n[[case]]\nstdout = '1'\n"
    write(tmp_path / "course/sales", files | {"exercise.toml": manifest, "unlinked.txt": ""})
    with (
        model_servers.serving() as model,
        serving(tmp_path, "--exercises", tmp_path / "course", *model.flags) as server,
    ):
        page = visit(server, "sales")
        task = page.locator("#lesson")
        expect(task.get_by_role("img", name="A circle")).to_have_js_property("naturalWidth", 700)
        expect(task.locator("img")).to_have_count(1)
        expect(task).to_contain_text("Picture on the web: A chart Picture not shown: The key")
        expect(task).to_contain_text("Tickets cost $5 and $10")
        expect(task.locator("sup")).to_have_text("2")
        expect(task.locator("math mfrac")).to_have_text("a1+a22")
        expect(task.locator("math mtable")).to_be_visible()
        expect(task.locator(".formula code")).to_have_text([r"\nonsense"])
        expect(task.get_by_text("two", exact=True)).to_be_hidden()
        task.get_by_text("A tip").press("Enter")
        expect(task.get_by_text("two", exact=True)).to_be_visible()
        expect(task.get_by_role("link")).to_have_text(
            ["Picture on the web: A chart", "the report", "the sums"]
        )
        with page.expect_download() as download:
            task.get_by_role("link", name="the report").press("Enter")
        assert download.value.suggested_filename == "report.html"
        assert Path(download.value.path()).read_text() == SVG
        task.get_by_role("link", name="the sums").click()
        expect(task.get_by_role("heading", name="The sums")).to_be_focused()

        page.evaluate(axe)
        page.set_viewport_size({"width": 360, "height": 700})
        page.emulate_media(color_scheme="dark")
        for name in ("Table", "Formula"):
            expect(task.get_by_role("group", name=name)).to_have_attribute("tabindex", "0")
        assert accessibility_problems(page) == []
        lines = """cells => cells.map((cell) => {
            const range = new Range();
            range.selectNodeContents(cell);
            return [range.getClientRects().length > 1, getComputedStyle(cell).textAlign];
        })"""
        numbers = [[False, "right"]] * 3 + [[False, "center"]]
        assert task.locator("td").evaluate_all(lines) == [[True, "left"], *numbers, [True, "left"]]

        run(page, "print(2)", "Check")
        expect(page.locator(".chat .model")).to_be_visible()
        sent = [server.http.get(path).text for path in ("/page/lessons/sales", "/api/v1/exercises/sales")]
        statuses = [server.http.get(f"/page/lessons/sales/linked/{one}").status_code for one in range(3)]
        for text in (*sent, str(model.prompts)):
            assert "Tickets cost" in text
            assert "TEACHER" not in text
        assert statuses == [200, 200, 404]
        assert httpx.get(f"{server.url}/page/lessons/sales/linked/0", trust_env=False).status_code == 401
