"""A private JupyterLab on this machine, and a real browser to work it with."""

import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import time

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
    "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
    "apputils-extension/notification": {"fetchNews": "false"},
    "apputils-extension/themes": {"adaptive-theme": True},  # light or dark, as the browser prefers
    "docmanager-extension/plugin": {"autosave": False},
}
_PANEL = "window.jupyterapp.shell.currentWidget"


def find_chromium():
    return next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)


@contextlib.contextmanager
def jupyterlab(notebooks, folder):
    """Serve copies of `notebooks` from `folder`. Yields a function that opens one of them by name."""
    from playwright.sync_api import sync_playwright

    with _server(notebooks, folder) as (url, token), sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)

        @contextlib.contextmanager
        def open_lesson(name, *, theme="light", width=1280, height=720):
            page = browser.new_page(viewport={"width": width, "height": height}, color_scheme=theme)
            try:
                tab = Tab(page, f"{url}lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={token}")
                yield tab
                page.evaluate(f"{_PANEL}.sessionContext.shutdown()")
            finally:
                page.close()

        yield open_lesson
        browser.close()


@contextlib.contextmanager
def _server(notebooks, folder):
    root = folder / "lessons"
    root.mkdir()
    for notebook in notebooks:
        shutil.copy(notebook, root)
    for plugin, values in _SETTINGS.items():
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
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.wait_for_selector("#jupyterlab-splash", state="detached")

    def run_all(self):
        self.page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")
        # That returns at the first error, even one made on purpose. This request queues behind the rest.
        kernel = f"{_PANEL}.sessionContext.session.kernel"
        self.page.evaluate(f"{kernel}.requestExecute({{code: '', silent: true}}).done")

    def code_cells(self):
        """The code cells as they are now, in the form in which they would be saved."""
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        return [cell for cell in cells if cell["cell_type"] == "code"]

    def demos(self, expected):
        self.page.wait_for_function(f"document.querySelectorAll('.tinytorch-demo img').length >= {expected}")
        return self.page.locator(".tinytorch-demo").all()

    def log_console(self):
        """The messages in the log console, where errors in widgets' callbacks end up."""
        self.page.evaluate("window.jupyterapp.commands.execute('logconsole:open')")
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
    for button in demo.locator("input[type=checkbox], button:enabled:not(.mod-active)").all():
        yield button.click
