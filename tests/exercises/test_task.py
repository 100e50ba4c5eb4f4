"""A task's comments, formulas, HTML and links, as the server reads them."""

import base64

import pytest

from sandtutor import Exercise
from sandtutor.authoring.importing.attachments import task_and_pictures
from sandtutor.exercises.task import links, tree
from sandtutor.exercises.task.comments import without_comments
from sandtutor.notebook import reading
from tests.support.exercises import write

MANIFEST = "format = 1\nfiles = ['a.py']\n[[case]]\nstdout = 'SECRET'\nhidden = true\n"


def as_html(nodes):
    return "".join(
        node
        if isinstance(node, str)
        else f"[{' '.join([node.tag, *map('='.join, node.attributes.items())])}|{as_html(node.children)}]"
        for node in nodes
    )


def formulas_in(markdown):
    found = (node for node in tree.elements(tree.parse(markdown)) if node.tag == "math")
    return [node.children[0] + " (block)" * bool(node.attributes) for node in found]


def test_comments_are_removed_and_the_text_round_them_is_kept():
    for written, kept in {
        "a <!-- note --> b": "a  b",
        "a\n  <!-- note -->\nb\n": "a\nb\n",
        "a <!-- note\n\n```\nnote\n\n--> b <!-- note -->": "a  b ",
        "<!-- it`s a note -->`x` <!-- note` -->": "`x` ",
        "it`s\n\n<!-- note -->\n\nit`s": "it`s\n\n\nit`s",
        "<div>\n`<!-- note -->`\n</div>": "<div>\n``\n</div>",
        "| a |\n|---|\n| 1 <!-- note --> |": "| a |\n|---|\n| 1  |",
        "- a\n  <!-- note\n  note -->\n- b": "- a\n- b",
        "a\n\n    <!-- note -->\n": "a\n\n",
        "![a <!-- note -->](a.png) $x <!-- note --> $": "![a ](a.png) $x  $",
        "a <!-- a note that is never closed\n\nnote": "a ",
        "a <!<!-- note -->-- note --> b": "a  b",
        "a\r\n<!-- note -->\r\nb": "a\nb",
        "a<span hidden>note</span><FONT title='>' STYLE='Display : none'>note</font>b": "ab",
        "a\n\n<div hidden>\n\n<div>note</div>\n\n`</div>` <!-- </div> -->\n\nnote\n\n</div>\nb": "a\n\nb",
        "<p\nstyle='visibility: hidden'><b hidden>note</b></p>\nb": "b",
        "a <img hidden alt=note><i hidden/> <form hidden>note</form>b": "a  b",
        "a <span hidden>a note that is never closed\n\nnote": "a ",
        'a\n\n[//]: # (note (1))\n[comment]: <> "note"\nb': "a\n\nb",
    }.items():
        assert without_comments(written) == kept


def test_a_comment_that_is_an_example_stays():
    for example in (
        "Skip `<!-- this -->` and ``<!-- ` -->``.",
        "- Given:\n\n  ```html\n  <!-- this -->\n  ```\n",
        "Given:\n\n    <p><!-- this --></p>\n",
        "It starts with \\<!-- and &lt;!--.",
        "[top]: #title\n",
        "Skip `<p hidden>`.\n\n```html\n<p hidden>this</p>\n```\n",
        "Print <the hidden word> in <b aria-hidden=true title=hidden style='color: red'>bold</b>.",
    ):
        assert without_comments(example + "\n\n<!-- note -->") == example + "\n\n"


def test_formulas_are_found_as_jupyter_and_github_mark_them():
    for written, found in {
        "$a_1 * b_2$ and $c*d$": ["a_1 * b_2", "c*d"],
        "the $n$th of $2^n$, $1$ or $ x + 1 $, $ n $, $f'$": ["n", "2^n", "1", "x + 1", "n", "f'"],
        r"$ \frac{a}{b} $ and $\{1\}$ and $\$5$": [r"\frac{a}{b}", r"\{1\}", r"\$5"],
        "$ y = mx + c $": ["y = mx + c"],
        r"$`a$b`$ and \\(x\\)": ["a$b", "x"],
        "It costs $5, so $x = 5$ and $y$.": ["x = 5", "y"],
        r"so $$a \\ b$$ and \\[c\\]": [r"a \\ b (block)", "c (block)"],
        "So:\n$$\na\n+ b\n=\nc\n$$\nand": ["a\n+ b\n=\nc (block)"],
        "> - $$\n>   a\n>   $$": ["a (block)"],
        "\\begin{align*}\na\n- b\n\\end{align*}": ["\\begin{align*}\na\n- b\n\\end{align*} (block)"],
        "```math\na\n```": ["a\n (block)"],
        "<center>$a<b$</center>": ["a<b"],
        "| $a$ | $b$ |\n|-|-|": ["a", "b"],
    }.items():
        assert formulas_in(written) == found, written


def test_prices_and_code_are_no_formulas():
    for written in (
        "$5 and $10",
        "$5-$10, or $1.50/$2.50",
        "5$ or 10$, 5 $ or 10 $",
        "$ 5 + $ 10, and $ 3 - 1 = $ 2",
        "US$5 and CA$ 7",
        "**$5** or *$x*",
        "$5 for `a`, and `$`",
        'Put a $ before it and a $ after it, as "$" or "$".',
        "$HOME/$USER and $a, $b",
        r"\$x\$ and \[1\] and \(a\)",
        "`$x$`\n\n    $$x$$\n\n<pre>$x$</pre>",
        "Ratings: $, $$ and $$$",
    ):
        assert formulas_in(written) == [], written


def test_only_listed_html_is_kept():
    for written, kept in {
        "x<SUP onclick='a()' id=title class=b>2</SUP>": "[p|x[sup|2]]",
        "<details open><summary>a</summary>\n\n*b*\n\n</details>": "[details open=|[summary|a]\n[p|[em|b]]]",
        "Print <name> and <a> + <b>, if a < b.": "[p|Print <name> and <a> + <b>, if a < b.]",
        "<script>a()</script>\n\n<style>p {}</style>\n\nb": "\n\n[p|b]",
        "a<span hidden>note</span><font style='display: none'>note</font>b": "[p|ab]",
        "<table><tr><td align=right colspan=2>2*3*4<td rowspan=x>&lt;<tr><th>b</table>": (
            "[table|[tr|[td colspan=2 align=right|2*3*4][td|<]][tr|[th|b]]]"
        ),
        "| a | b |\n|:-:|--:|": "[table|[thead|[tr|[th align=center|a][th align=right|b]]]]",
        "<b>a\n\nb</b></div>": "[p|[strong|a]][p|b]",
        "<iframe src='https://site.invalid/v'></iframe>": "[a href=https://site.invalid/v|https://site.invalid/v]",
        "<form action=x><input autofocus></form>": "<form action=x><input autofocus></form>",
    }.items():
        assert as_html(tree.parse(written)) == kept


def test_size_and_nesting_are_bounded():
    assert as_html(tree.parse("<div>" * 500 + "a</div>")).count("[div") == 29
    assert tree.parse("a" * 100_001)[-1].children == [tree.CUT]
    assert tree.parse(f"![a](data:image/png;base64,{'A' * 100_001})\n\nend")[-1].children == ["end"]


def test_a_task_hands_out_the_files_that_it_links_to(tmp_path):
    task = (
        "![a](Pictures/My%20Plot.PNG?raw=true) <img src='pictures\\my plot.png'> [b](./x/../data.csv#top)"
        "[c](a.py) [d](notes.md) [e](hidden_layer.svg) [f](link.csv) <!-- [g](key.txt) -->"
    )
    given = {"pictures/my plot.png": "1", "data.csv": "2", "a.py": "3", "hidden_layer.svg": "5"}
    others = {"notes.md": "4<!-- note -->", "key.txt": "6", "README.md": task, "exercise.toml": MANIFEST}
    write(tmp_path, given | others)
    (tmp_path / "link.csv").symlink_to("data.csv")
    resolved = links.resolve(Exercise.load(tmp_path).content)
    wanted = given | {"notes.md": "4", "link.csv": "2"}
    assert resolved.files == {name: content.encode() for name, content in wanted.items()}
    assert resolved.problems == []


def test_no_link_leads_to_a_hidden_test_or_an_answer(tmp_path):
    code, test = "print('SECRET')", "def test_a():\n    assert 'SECRET'"
    secrets = {
        "solution/a.py": code,
        "solution/a.png": "",
        "Solutions/b.png": "",
        "a_solution.py": code,
        "alternatives/b.py": code,
        "alternatives/b.md": "",
        "hidden/a.png": "",
        "hidden/test_a.py": test,
        "test_hidden_edges.py": test,
        "tests/Private/a.txt": "",
        "hidden_cases.json": "",
        ".keys/a": "",
        "exercise.toml": MANIFEST,
        "exercise.toml.bak": MANIFEST,
        "old.txt": MANIFEST,
    }
    folder = tmp_path / "one"
    write(tmp_path, {"outside.png": ""} | {f"one/{name}": content for name, content in secrets.items()})
    targets = ["a_solution.py", "alternatives/b.md", "test_hidden_edges.py", "old.txt", ".keys/a"]
    for number, target in enumerate(targets):
        (folder / f"{number}.png").symlink_to(target)
    addresses = [
        *(spelled for name in secrets for spelled in (name, name.upper(), f"x/../{name}", f"../one/{name}")),
        *(f"{number}.png" for number in range(len(targets))),
        *("%68idden/a.png", "hidden%2Fa.png", "hidden%5Ca.png", "hidden//a.png", "../outside.png", "hidden"),
        *(f"{tmp_path}/outside.png", f"file://{tmp_path}/outside.png", "javascript:a()", "data:text/html,a"),
    ]
    write(folder, {"README.md": "\n\n".join(f"[a](<{one}>) ![a](<{one}>)" for one in addresses)})
    resolved = links.resolve(Exercise.load(folder).content)
    assert resolved.files == {}
    assert len(resolved.problems) == 2 * len(addresses)
    assert {name for node in tree.elements(resolved.nodes) for name in node.attributes} == {"alt"}


@pytest.mark.slow
def test_verify_names_what_cannot_be_shown_and_start_copies_the_rest(tmp_path, cli):
    task = "![a](a.png) ![b](b.png) ![c](https://site.invalid/c.png) [d](solution/a.py) <!-- note -->"
    task += "<span hidden>note</span>"
    files = {"README.md": task, "a.png": "1", "solution/a.py": "print('SECRET')"}
    write(tmp_path / "one", files | {"exercise.toml": "provided = ['README.md']\n" + MANIFEST})
    said = " ".join(cli("exercise", "verify", tmp_path / "one").stdout.split())
    assert "picture b.png cannot be shown: the exercise has no such file" in said
    assert "picture https://site.invalid/c.png cannot be shown" in said
    assert "link to solution/a.py cannot be shown: learners must not get" in said
    assert "a.png" not in said
    cli("exercise", "start", tmp_path / "one", tmp_path / "mine")
    assert {path.name for path in (tmp_path / "mine").iterdir()} == {"README.md", "a.png", "a.py"}
    assert "note" not in (tmp_path / "mine/README.md").read_text()


def test_pictures_that_were_pasted_into_a_notebook_become_files():
    import nbformat

    def cell(source, content):
        pasted = {"image/png": base64.b64encode(content).decode()}
        return nbformat.v4.new_markdown_cell(source, attachments={"my image.png": pasted})

    cells = [cell("![a](attachment:my%20image.png)", b"1"), cell("YOUR ANSWER", b"2")]
    cells.append(cell('<img src="attachment:my image.png">', b"3"))
    notebook = reading.read("a.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=cells)))
    assert task_and_pictures(notebook.cells) == (
        '![a](attachments/picture-1.png)\n\nYOUR ANSWER\n\n<img src="attachments/picture-2.png">\n',
        {"attachments/picture-1.png": b"1", "attachments/picture-2.png": b"3"},
    )
