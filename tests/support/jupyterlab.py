"""A private JupyterLab on this machine, and a real browser to work it with."""

import ast
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import pytest

_LAB_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false"},
    "apputils-extension/themes": {"adaptive-theme": True},  # light or dark, as the browser prefers
    "docmanager-extension/plugin": {"autosave": False},
}
_EVERY_CELL_IN_THE_PAGE = {"notebook-extension/tracker": {"windowingMode": "none"}}
LIVE = ".tinytorch-demo:not(.jupyter-widgets-disconnected)"
_PANEL = "window.jupyterapp.shell.currentWidget"


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


def require_browser():
    pytest.importorskip("playwright", reason="Playwright is not installed")
    if not find_chromium():
        pytest.skip("Chromium is not installed")


@contextlib.contextmanager
def jupyterlab(notebooks, folder, *, windowed=False):
    """Serve copies of `notebooks` from `folder`. Yields a function that opens one of them by name.

    Give the same folder again to restart the server. `windowed` keeps JupyterLab's own way of scrolling.
    """
    from playwright.sync_api import sync_playwright

    settings = _SETTINGS if windowed else _SETTINGS | _EVERY_CELL_IN_THE_PAGE
    with _server(notebooks, folder, settings) as (url, token), sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)

        @contextlib.contextmanager
        def open_lesson(name, *, theme="light", width=1280, height=720, touch=False):
            size = {"width": width, "height": height}
            page = browser.new_page(viewport=size, color_scheme=theme, has_touch=touch)
            try:
                tab = Tab(page, f"{url}lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}")
                yield tab
                page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
            finally:
                page.close()

        yield open_lesson
        browser.close()


@contextlib.contextmanager
def _server(notebooks, folder, settings):
    root = folder / "lessons"
    root.mkdir(exist_ok=True)
    for notebook in notebooks:
        shutil.copy(notebook, root)
    for plugin, values in settings.items():
        path = folder / "config" / "lab" / "user-settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    token = secrets.token_hex(16)
    places = {f"JUPYTER_{kind}_DIR": str(folder / kind.lower()) for kind in ("CONFIG", "DATA", "RUNTIME")}
    environment = {**os.environ, **places, "IPYTHONDIR": str(folder / "ipython"), "JUPYTER_TOKEN": token}
    with (folder / "server.log").open("w") as log:
        command = [sys.executable, "-m", "jupyterlab", *_LAB_OPTIONS]
        server = subprocess.Popen(command, cwd=root, env=environment, stdout=log, stderr=log)
    try:
        yield _wait_for_address(server, folder), token
    finally:
        server.terminate()
        server.wait(60)


def _wait_for_address(server, folder):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        for info in (folder / "runtime").glob("jpserver-*.json"):
            with contextlib.suppress(ValueError):  # it may be half written
                return json.loads(info.read_text())["url"]
        time.sleep(0.1)
    raise RuntimeError(f"JupyterLab did not start:\n{(folder / 'server.log').read_text()}")


class Tab:
    """One lesson, open in the browser."""

    def __init__(self, page, url):
        self.page, self.script_errors = page, []
        page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        page.set_default_timeout(120_000)
        page.goto(url)
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def run_all(self):
        self.command("notebook:run-all-cells")
        # That returns at the first error, even one made on purpose. This request queues behind the rest.
        kernel = f"{_PANEL}.sessionContext.session.kernel"
        self.page.evaluate(f"{kernel}.requestExecute({{code: '', silent: true}}).done")

    def command(self, name):
        self.page.evaluate("name => window.jupyterapp.commands.execute(name).then(() => null)", name)

    def save(self):
        self.page.evaluate(f"{_PANEL}.context.save()")

    def restart_kernel(self):
        self.page.evaluate(f"{_PANEL}.sessionContext.restartKernel()")

    def index_of(self, text):
        """Of the first code cell that contains `text`."""
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        return next(
            i for i, cell in enumerate(cells) if cell["cell_type"] == "code" and text in cell["source"]
        )

    def select(self, text):
        self.page.evaluate(f"{_PANEL}.content.activeCellIndex = {self.index_of(text)}")

    def evaluate(self, expression):
        """The value of a Python expression in the lesson's kernel, passed through JSON."""
        request = {
            "code": "",
            "silent": True,
            "user_expressions": {"it": f"__import__('json').dumps({expression})"},
        }
        ask = f"{_PANEL}.sessionContext.session.kernel.requestExecute(request).done"
        reply = self.page.evaluate(f"async request => (await {ask}).content.user_expressions.it", request)
        assert reply["status"] == "ok", "\n".join(reply["traceback"])
        return json.loads(ast.literal_eval(reply["data"]["text/plain"]))

    def code_cells(self):
        """The code cells as they are now, in the form in which they would be saved."""
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        return [cell for cell in cells if cell["cell_type"] == "code"]

    def demos(self, expected):
        """The live demos, once that many have a picture and have had their turn to scroll into view."""
        self.page.wait_for_function(f"document.querySelectorAll('{LIVE} img').length >= {expected}")
        self.page.evaluate("new Promise(done => setTimeout(done, 500))")  # the page's timers fire in order
        return self.page.locator(LIVE).all()

    def log_console(self):
        """The messages in the log console, where errors in widgets' callbacks end up."""
        self.command("logconsole:open")
        self.page.wait_for_selector(".jp-LogConsolePanel")
        return self.page.locator(".jp-LogConsolePanel .jp-OutputArea-output").all_inner_texts()

    def work(self, demo):
        """Use one control after another, with mouse and keys, until the picture changes. Says if it did."""

        def pictures():
            return demo.locator("img").evaluate_all("images => images.map(image => image.src)")

        before = pictures()
        for action in _actions(demo):
            action()
            deadline = time.monotonic() + 5
            while time.monotonic() < deadline:
                if pictures() not in ([], before):
                    return True
                self.page.wait_for_timeout(30)
        return False


def _actions(demo):
    for menu in demo.locator("select").all():
        yield lambda menu=menu: menu.select_option(index=1)
        yield lambda menu=menu: menu.select_option(index=0)
    for handle in demo.locator(".noUi-handle").all():
        yield lambda handle=handle: handle.press("End")
        yield lambda handle=handle: handle.press("Home")
    for box in demo.locator("input[type=text]").all():
        yield lambda box=box: box.fill("1")
        yield lambda box=box: box.fill("anna")  # for a box that takes a word
    for button in demo.locator("input[type=checkbox], button:enabled:not(.mod-active)").all():
        yield button.click
