import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from courselib import inference
from courselib.cli import main
from courselib.course import Course, CourseError
from courselib.publishing import site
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
    (course.lectures / "notes.md").write_text(f"# Private\n\n{SECRET}", encoding="utf-8")
    add_lecture(course, new_markdown_cell("# Extra\n\n[Answers](../solutions/ps1/ps1.py)"))
    pages = course.root / "site"
    pages.mkdir()
    (pages / ".course-site").write_text("withdrawn.html", encoding="utf-8")
    (pages / "withdrawn.html").touch()
    (pages / "CNAME").touch()
    return pages, build_site(course, pages)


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


def test_every_figure_is_on_its_page_with_alt_text(built):
    pages, _ = built
    for lecture in Course.packaged().lectures.glob("*.ipynb"):
        html = (pages / "lectures" / f"{lecture.stem}.html").read_text(encoding="utf-8")
        alts = re.findall(r'<img alt="([^"]*)"[^>]*src="\.\./_images', html)
        assert len(alts) == lecture.read_text(encoding="utf-8").count('"image/png": "') > 0
        assert all(len(alt.split()) >= 5 for alt in alts)


def test_the_reference_covers_every_public_function_and_class(built):
    pages, _ = built
    html = (pages / "reference.html").read_text(encoding="utf-8")
    documented = set(re.findall(r'id="courselib\.inference\.(\w+)"', html))
    assert documented == {n for n in inference.__all__ if callable(getattr(inference, n))}


# Typesetting takes seconds a page, so all pages but one have their formulas only parsed.
UNREADABLE_MATHS = """html => {
  const article = new DOMParser().parseFromString(html, "text/html").querySelector("article");
  const parse = tex => MathJax.ElementJax.mml.math(MathJax.InputJax.TeX.Parse(tex).mml());
  const fails = tex => {
    try { return parse(tex).toMathML("").includes('mathcolor="red"'); }
    catch (error) { return !error.restart; }  // A restart only asks for a file to be loaded.
  };
  const texts = selector => [...article.querySelectorAll(selector)].map(node => node.textContent);
  return [...texts(".math").map(text => text.trim().slice(2, -2)).filter(fails),
          ...texts("p").filter(text => text.includes("$"))];
}"""


@pytest.mark.browser
def test_the_maths_is_typeset_with_no_network(built, page):
    pages, _ = built
    failed = []
    page.route(re.compile("^https?:"), lambda route: route.abort())
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto((pages / "lectures" / "01_likelihood.html").as_uri())
    page.wait_for_function("window.MathJax?.Hub")
    page.evaluate("new Promise(done => MathJax.Hub.Register.StartupHook('End', done))")

    assert set(failed) <= {"about:blank"}  # MathJax measures text with a blank font.
    formulas = page.locator("article .math.notranslate")
    assert formulas.locator(".MathJax .mrow").first.is_visible()
    assert formulas.count() == formulas.locator(".MathJax:has(.mrow)").count()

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
        build_site(course, tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_a_folder_of_other_files_is_not_overwritten(tmp_path, monkeypatch, capsys):
    add_lecture(make_course(tmp_path), new_markdown_cell("# Extra"))
    monkeypatch.chdir(tmp_path)
    assert main(["site", "-o", "solutions"]) == 1
    assert "did not make" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "solutions").iterdir()] == ["ps1"]


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(site, "find_spec", lambda name: None)
    with pytest.raises(CourseError, match=r"pip install .*\[site\]"):
        build_site(make_course(tmp_path), tmp_path / "site")
