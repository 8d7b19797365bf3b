import re
import shutil
from urllib.parse import urldefrag, urlsplit

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from courselib import inference
from courselib.cli import main
from courselib.course import Course, CourseError
from courselib.figures.likelihood import explore_tosses
from courselib.publishing import extra
from courselib.publishing.site import build_site

SECRET = "the_model_answer_9f3c"


def make_course(root):
    course = Course(root)
    course.lectures.mkdir()
    (course.solutions / "ps1").mkdir(parents=True)
    (course.solutions / "ps1" / "ps1.py").write_text(SECRET, encoding="utf-8")
    (root / "nbgrader_config.py").touch()
    return course


def add_lecture(course, *cells):
    nbformat.write(new_notebook(cells=list(cells)), course.lectures / "99_extra.ipynb")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The real lectures and one that reaches for a solution, built over an older, hosted site."""
    course = make_course(tmp_path_factory.mktemp("a course"))
    shutil.copytree(Course.packaged().lectures, course.lectures, dirs_exist_ok=True)
    for name in ("exam_answers.ipynb", "01_likelihood-Copy1.ipynb"):
        nbformat.write(new_notebook(cells=[new_markdown_cell(SECRET)]), course.lectures / name)
    for name in ("ps1_mle", "exam"):
        opening = "# Problem set 1" if name == "ps1_mle" else f"# {SECRET}"
        (course.assignments / name).mkdir(parents=True)
        cells = [new_markdown_cell(f"{opening}\n\n{SECRET}")]
        nbformat.write(new_notebook(cells=cells), course.assignments / name / f"{name}.ipynb")
    (course.lectures / "notes.md").write_text(f"# Private\n\n{SECRET}", encoding="utf-8")
    add_lecture(course, new_markdown_cell("# Extra\n\n[Answers](../solutions/ps1/ps1.py)"))
    pages = course.root / "site"
    pages.mkdir()
    (pages / ".course-site").write_text("withdrawn.html", encoding="utf-8")
    (pages / "withdrawn.html").touch()
    (pages / "CNAME").touch()
    return pages, build_site(course, pages, frames=2)


def test_only_the_broken_link_draws_a_warning(built):
    _, warnings = built
    (warning,) = warnings
    assert warning.startswith("lectures") and "ps1.py" in warning


def test_a_rebuild_drops_old_pages_and_keeps_the_hosts_files(built):
    pages, _ = built
    assert not (pages / "withdrawn.html").exists()
    assert (pages / "CNAME").exists()


def test_nothing_but_the_lectures_is_published(built):
    pages, _ = built
    assert not any(SECRET.encode() in p.read_bytes() for p in pages.rglob("*") if p.is_file())


def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").article


def visit(page, path):
    """Open a page with no network, wait for its maths, and return the requests that failed."""
    failed = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto(path.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup.promise }")
    return failed


def test_every_figure_is_on_its_page_with_alt_text(built):
    pages, _ = built
    for lecture in Course.packaged().lectures.glob("*.ipynb"):
        alts = [image["alt"] for image in read(pages / "lectures" / f"{lecture.stem}.html")("img")]
        assert len(alts) == lecture.read_text(encoding="utf-8").count('"image/png": "') > 0
        assert all(len(alt.split()) >= 5 for alt in alts)


def test_a_cited_section_or_assignment_leads_to_its_heading(built):
    pages, _ = built
    lecture = pages / "lectures" / "00_start_here.html"
    for words, heading in [("ps1_mle", "Problem set 1"), ("section 0.4", "0.4 What you need")]:
        link = next(a for a in read(lecture)("a") if a.get_text().lower() == words)
        path, anchor = urldefrag(link["href"])
        target = read(lecture.parent / (path or lecture.name)).find(id=anchor)
        assert target.find_next("h2").get_text().startswith(heading)


def test_the_reference_describes_every_public_function_and_class(built):
    pages, _ = built
    entries = read(pages / "reference.html").select("dl.py")
    assert [entry.dt["id"] for entry in entries if not entry.dd.find("p", recursive=False)] == []
    documented = {entry.dt["id"].split(".")[2] for entry in entries}
    assert documented >= {n for n in inference.__all__ if callable(getattr(inference, n))}


# Typesetting takes seconds a page, so all pages but one have their formulas only parsed.
UNREADABLE_MATHS = """html => {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  const fails = tex => /<merror|mathcolor="red"/.test(MathJax.tex2mml(tex));
  const texts = selector => [...article.querySelectorAll(selector)].map(node => node.textContent);
  return [...texts(".math").map(text => text.trim().slice(2, -2)).filter(fails),
          ...texts("p").filter(text => text.includes("$"))];
}"""


@pytest.mark.browser
def test_the_maths_is_typeset_with_no_network(built, page):
    pages, _ = built
    assert visit(page, pages / "lectures" / "00_start_here.html") == []
    formulas = page.locator("article .math.notranslate")
    assert formulas.locator("mjx-math").first.is_visible()
    assert formulas.count() == formulas.locator("mjx-math").count()

    broken = r'<article><span class="math">\(\nosuch x\)</span><p>$x $</p></article>'
    assert len(page.evaluate(UNREADABLE_MATHS, broken)) == 2
    for path in (pages / "lectures").glob("*.html"):
        assert page.evaluate(UNREADABLE_MATHS, path.read_text(encoding="utf-8")) == [], path.name


@pytest.mark.browser
def test_search_finds_a_lecture_with_no_network(built, page):
    pages, _ = built
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.goto(f"{(pages / 'search.html').as_uri()}?q=underflow")
    page.locator("#search-results a", has_text="1. Likelihood").first.click()
    page.wait_for_url(re.compile("01_likelihood"))


@pytest.mark.browser
def test_a_search_excerpt_is_the_lectures_own_words(built, page):
    pages, _ = built
    # A browser lets a page fetch its neighbours, for the excerpts, only from a server.
    page.route(
        "http://localhost/**",
        lambda route: route.fulfill(path=pages / urlsplit(route.request.url).path[1:]),
    )
    page.goto("http://localhost/search.html?q=likelihood")
    page.locator("#search-results .context").nth(12).wait_for()
    excerpts = " ".join(page.locator("#search-results .context").all_inner_texts())
    assert not re.search(r"\\[a-z(\[]|Print to PDF|Contents|Show the code", excerpts)


@pytest.mark.browser
def test_a_slider_moves_and_a_number_is_checked_with_no_kernel(built, page):
    pages, _ = built
    visit(page, pages / "lectures" / "00_start_here.html")
    page.get_by_role("slider").first.press("End")
    shown = pages / "lectures" / page.locator(".course-widget img").get_attribute("src")
    assert shown.read_bytes() == explore_tosses.png(n=explore_tosses.controls["n"].values[-1])

    entry, reply = page.locator(".course-question input"), page.locator(".course-question output")
    for typed, words in [
        ("0.128", "✓ Right"),
        (" 16 / 125", "✓ Right"),
        ("12.8%", "✓ Right"),
        ("0.384", "in any order"),
        ("0.13", "Close"),
        ("−0.128", "Open the hint"),
        ("", "Type one number"),
        ("1/0", "Type one number"),
    ]:
        entry.fill(typed)
        entry.press("Enter")
        assert words in reply.inner_text(), typed


def serious_findings(page):
    # Text that is still fading in has too little contrast.
    page.wait_for_function("document.getAnimations().length == 0")
    violations = Axe().run(page).response["violations"]
    return [found["id"] for found in violations if found["impact"] in ("serious", "critical")]


@pytest.mark.browser
def test_pages_fit_a_phone_and_axe_finds_nothing_serious(built, page):
    pages, _ = built
    page.set_viewport_size({"width": 375, "height": 700})
    lecture = "lectures/00_start_here"
    for name, theme in [(lecture, "dark"), ("reference", "light"), (lecture, "light")]:
        visit(page, pages / f"{name}.html")
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        page.evaluate("document.querySelectorAll('article details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 375, name
        assert serious_findings(page) == [], name
    page.evaluate("document.querySelector('article').append(new Image(50, 50))")
    assert serious_findings(page) == ["image-alt"]


@pytest.mark.parametrize(
    "cell",
    [
        new_code_cell("### BEGIN SOLUTION\nx = 1\n### END SOLUTION"),
        new_markdown_cell("The model answer.", metadata={"nbgrader": {"solution": True}}),
    ],
)
def test_an_assignment_among_the_lectures_stops_the_build(tmp_path, cell):
    course = make_course(tmp_path)
    add_lecture(course, cell)
    with pytest.raises(CourseError, match=r"99_extra\.ipynb holds an assignment"):
        build_site(course, tmp_path / "site", frames=1)
    assert not (tmp_path / "site").exists()


def test_a_folder_of_other_files_is_not_overwritten(tmp_path, monkeypatch, capsys):
    add_lecture(make_course(tmp_path), new_markdown_cell("# Extra"))
    monkeypatch.chdir(tmp_path)
    assert main(["site", "-o", "solutions"]) == 1
    assert "did not make" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "solutions").iterdir()] == ["ps1"]


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: None)
    with pytest.raises(CourseError, match=r"pip install .*\[site\]"):
        build_site(make_course(tmp_path), tmp_path / "site", frames=1)
