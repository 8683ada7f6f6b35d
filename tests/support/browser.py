"""The system's headless Chromium, and a person at the web page."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from support.programs import find_program

PATIENCE_MS = 60_000
# With no graphics card, sixty frames a second would be most of what these tests cost.
FEW_FRAMES = "requestAnimationFrame = (draw) => setTimeout(() => draw(performance.now()), %d)"
# The page then falls back to its plain view, which costs far less than WebGL drawn in software.
NO_WEBGL = """{
  const { getContext } = HTMLCanvasElement.prototype;
  HTMLCanvasElement.prototype.getContext = function (type, ...options) {
    return type.startsWith("webgl") ? null : getContext.call(this, type, ...options);
  };
}"""


@contextmanager
def chromium():
    """Keep it to one test module: while it is open, Playwright holds the thread's event loop."""
    path = find_program("chromium", "chromium-browser")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        args = ["--disable-gpu", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=path, args=args)


@contextmanager
def visitors(browser):
    """Gives a function that opens a link. At the end, no page may have had a fault."""
    opened = []

    def visit(link, **options):
        opened.append(Visitor(browser, link, **options))
        return opened[-1]

    yield visit
    for visitor in opened:
        visitor.context.close()
    assert [fault for visitor in opened for fault in visitor.faults] == []


class Visitor:
    """One browser with its own storage. `faults` gathers what a sound page never does."""

    def __init__(
        self, browser, link, width=900, height=600, frame_ms=250, webgl=False, script="", **options
    ):
        self.context = browser.new_context(viewport={"width": width, "height": height}, **options)
        self.context.set_default_timeout(PATIENCE_MS)
        if frame_ms is not None:
            self.context.add_init_script(FEW_FRAMES % frame_ms)
        if webgl and "?" not in link:
            # So few frames would otherwise make the page lower its resolution.
            address, mark, secret = link.partition("#")
            link = f"{address}?graphics=high{mark}{secret}"
        if script:
            self.context.add_init_script(script)
        if not webgl:
            self.context.add_init_script(NO_WEBGL)
        self.page = page = self.context.new_page()
        self.keys = page.keyboard
        self.faults = []
        self._home = "/".join(link.partition("?")[0].split("/")[:3])
        page.on("pageerror", self.faults.append)
        page.on("dialog", self.faults.append)
        page.on("console", self._note_message)
        page.on("request", self._note_request)
        page.goto(link)

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def ask_to_join(self, name):
        """By keyboard alone: the name's field has the focus."""
        expect(self["[name=player]"]).to_be_focused()
        self.keys.insert_text(name)
        self.keys.press("Enter")

    def join(self, name):
        self.ask_to_join(name)
        expect(self["#chat-input"]).to_be_visible()
        expect(self["#map"]).to_be_focused()

    def say(self, text):
        self.keys.press("Enter")
        self.keys.insert_text(text)
        self.keys.press("Enter")

    @contextmanager
    def holding(self, *keys):
        for key in keys:
            self.keys.down(key)
        yield
        for key in keys:
            self.keys.up(key)

    def _note_message(self, message):
        # Chromium also logs each refused or failed connection, which some tests bring about.
        expected = message.text.startswith(("Failed to load resource", "WebSocket connection"))
        if message.type == "error" and not expected:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith(self._home):
            self.faults.append(request.url)
