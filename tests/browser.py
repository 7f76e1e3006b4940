"""A real browser for tests of HTML pages.

Import both fixtures where they are needed, best in a conftest.py:

    from tests.browser import browser, page  # noqa: F401

    def test_title(page, tmp_path):
        page.goto((tmp_path / "report.html").as_uri())
"""

import pytest

from tests import tools

_LOCAL_SCHEMES = ("file:", "data:", "blob:", "about:")
# Chromium heeds only its last list of these, so the first two lines come from Playwright's.
_UNWANTED_FEATURES = (
    *("MediaRouter", "OptimizationHints", "NetworkTimeServiceQuerying", "PreconnectToSearch"),
    *("AimEnabled", "LensOverlay", "PaintHolding", "DestroyProfileOnBrowserClose"),
    # Each test has a window of its own, where these would double its cost.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIReloadButton"),
    *("InitialWebUI", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
)
_OPTIONS = [
    # With no name resolving, not even the browser's own services reach another machine.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    f"--disable-features={','.join(_UNWANTED_FEATURES)}",
    "--disable-gpu",
]


# Not for the whole session: Playwright's event loop would stay running under all later tests.
@pytest.fixture(scope="module")
def browser():
    executable = tools.program("chromium")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        tools.missing("playwright is not installed")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=executable, args=_OPTIONS)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """An offline page. A console error, an exception, a dialog or a request fails the test."""
    faults = []

    def on_console(message):
        if message.type == "error":
            faults.append(f"console error: {message.text}")

    def on_request(request):
        if not request.url.startswith(_LOCAL_SCHEMES):
            faults.append(f"request: {request.url}")

    def on_dialog(dialog):
        faults.append(f"dialog: {dialog.message}")
        dialog.dismiss()

    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    opened = context.new_page()
    opened.on("console", on_console)
    opened.on("request", on_request)
    opened.on("dialog", on_dialog)
    opened.on("pageerror", lambda error: faults.append(f"exception: {error}"))
    yield opened
    context.close()
    assert faults == []


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def tab_stops_in(page, selector):
    """Counted by pressing Tab, from the element before it to the one after."""
    page.locator(f"{selector} [tabindex='0']").first.focus()
    page.keyboard.press("Shift+Tab")
    inside = "selector => document.querySelector(selector).contains(document.activeElement)"
    stops = int(page.evaluate(inside, selector))
    page.keyboard.press("Tab")
    while stops < 5 and page.evaluate(inside, selector):
        stops += 1
        page.keyboard.press("Tab")
    return stops


def is_focus_in_sight(page):
    """Neither off the screen nor under something that sticks."""
    return page.evaluate("""() => {
        const cell = document.activeElement.closest("th, td");
        const { left, right, top, bottom } = cell.getBoundingClientRect();
        const corners = [[left + 3, top + 3], [right - 3, bottom - 3]];
        return corners.every(([x, y]) => cell.contains(document.elementFromPoint(x, y)));
    }""")


def as_printed(page):
    """Lay the page out as for A4, and leave it so."""
    page.set_viewport_size({"width": 718, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")


def cut_cells(page, selector="td"):
    """The texts that can be read, but only in part, as an edge or a sticky name hides the rest."""
    return page.eval_on_selector_all(
        selector,
        """cells => cells.filter((cell) => {
            const style = getComputedStyle(cell);
            if (style.color === "rgba(0, 0, 0, 0)" || style.position === "sticky") return false;
            const range = document.createRange();
            range.selectNodeContents(cell);
            const text = range.getBoundingClientRect();
            const holder = cell.closest(".scroll, .card") || document.body;
            const name = cell.parentElement.querySelector(".name");
            const edges = [Math.min(innerWidth, holder.getBoundingClientRect().right)];
            if (name) edges.push(name.getBoundingClientRect().right);
            return edges.some((edge) => text.left < edge - 1 && text.right > edge + 1);
        }).map((cell) => cell.textContent)""",
    )


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
