"""Searching, printing, copying and downloading, in a book that was opened as a file."""

import ast
import inspect
import pkgutil
import re
from pathlib import Path

import nbformat
import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


@pytest.fixture
def open_page(browser, built_book):
    def open_page(name, **options):
        context = browser.new_context(offline=True, reduced_motion="reduce", **options)
        page = context.new_page()
        page.goto(f"{built_book.as_uri()}/{name}")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


def test_a_notebook_downloads(open_page):
    page = open_page("book/classics/inception.html")
    page.hover(".dropdown-download-buttons")
    with page.expect_download() as download:
        page.click(".btn-download-source-button")
    assert download.value.suggested_filename == "inception.ipynb"
    stored = (ROOT / "book/classics/inception.ipynb").read_text("utf-8")
    assert download.value.path().read_text("utf-8") == stored


def test_every_search_result_opens_at_its_highlighted_word(open_page):
    page = open_page("search.html?q=Chinese")
    for name in ["porting", "data_formats"]:
        page.click(f"#search-results a[href*='{name}.html']:not([href*='#'])")
        page.wait_for_function(
            """[...document.querySelectorAll("article .highlighted")].some((hit) => {
              const { top, bottom } = hit.getBoundingClientRect();
              return /chinese/i.test(hit.textContent) && top > 0 && bottom < innerHeight;
            })"""
        )
        page.go_back()


@pytest.mark.parametrize("name", ["classics/first_cnn", "reference/porting", "reference/results"])
def test_printing_from_the_dark_theme_is_light_and_clips_nothing(open_page, name):
    # A4, less its margins, is 718 CSS pixels wide.
    page = open_page(
        f"book/{name}.html", color_scheme="dark", viewport={"width": 718, "height": 999}
    )
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.get_attribute("html", "data-theme") == "light"
    clipped = """(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1)
      .map((box) => box.textContent)"""
    assert (
        page.locator("article :is(pre, .pst-scrollable-table-container)").evaluate_all(clipped)
        == []
    )
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.get_attribute("html", "data-theme") == "dark"


def test_the_reference_links_to_source_and_copies_code_without_prompts(open_page):
    page = open_page("book/reference/api.html", permissions=["clipboard-read", "clipboard-write"])
    page.locator("div.highlight:has-text('>>> checkpoint(') .copybtn").dispatch_event("click")
    assert page.evaluate("navigator.clipboard.readText()").startswith("checkpoint(")
    page.click("[id='cnnbook.training.train'] .viewcode-link")
    assert "def train(" in page.text_content(":target")


def test_the_reference_has_every_name_that_a_chapter_uses(built_book):
    listed = set(
        re.findall(
            r'id="(cnnbook[\w.]*)"', (built_book / "book/reference/api.html").read_text("utf-8")
        )
    )
    used = set()
    for path in ROOT.glob("book/*/*.ipynb"):
        cells = nbformat.read(path, 4).cells
        tree = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
        imported = {
            alias.asname or alias.name: f"{node.module}.{alias.name}"
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom) and node.module.startswith("cnnbook")
            for alias in node.names
        }
        used |= set(imported.values())
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and (owner := imported.get(ast.unparse(node.value))):
                used |= {f"{owner}.{node.attr}"} if is_module(owner) else set()
    assert len(used) > 50
    assert sorted(name for name in used - listed if not is_module(name)) == []


def is_module(name):
    return inspect.ismodule(pkgutil.resolve_name(name))


@pytest.mark.parametrize("drawer", ["primary", "secondary"])
def test_on_a_phone_a_drawer_closes_at_a_tap(open_page, drawer):
    page = open_page("book/classics/inception.html", **PHONE)
    page.locator(f".{drawer}-toggle:visible").tap()
    page.locator("dialog[open] a[href^='#']:visible").last.tap()
    page.wait_for_selector("dialog[open]", state="detached")


def test_on_a_phone_a_figure_grows_at_a_tap(open_page):
    page = open_page("book/classics/inception.html", **PHONE)
    figure = page.locator(".shrunk img").first
    small = figure.bounding_box()["width"]
    figure.tap()
    assert figure.bounding_box()["width"] > 1.4 * small
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
