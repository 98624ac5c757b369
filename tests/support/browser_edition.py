"""The browser edition on a plain static server, and a browser that can reach nothing else."""

import contextlib
import functools
import http.server
import re
import threading

from tests.support.jupyterlab import Tab, find_chromium

ADD_CELL = """source => {
  const notebook = window.jupyterapp.shell.currentWidget.content;
  notebook.model.sharedModel.addCell({cell_type: 'code', source});
  notebook.deselectAll();
  notebook.activeCellIndex = notebook.widgets.length - 1;
}"""


class _Files(http.server.SimpleHTTPRequestHandler):
    def copyfile(self, source, destination):
        super().copyfile(source, destination)
        self.server.sent[self.path] = source.tell()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def static_server(folder):
    """Yields the server. Its `url` is that of `folder`, and `sent` has the size of each file asked for."""
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(_Files, directory=folder)
    ) as server:
        server.url, server.sent = f"http://127.0.0.1:{server.server_port}/", {}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=flags)
        yield browser
        browser.close()


class LiteTab(Tab):
    def wait_for_kernel(self):
        self.page.set_default_timeout(300_000)
        # Python starts in the page itself, and asking at every frame would slow it down.
        kernel = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"{kernel}?.status === 'idle'", polling=500)
        super().wait_for_kernel()

    def run_all(self):
        """To the last cell, as Run → Run All Cells does."""
        self.command("notebook:run-all-cells")
        self.page.wait_for_function(
            "window.jupyterapp.shell.currentWidget.content.widgets"
            ".every(cell => cell.model.executionState !== 'running')",
            polling=500,
        )

    def add_cell(self, code):
        """Run new code at the end of the notebook, and return all that it shows as text."""
        self.page.evaluate(ADD_CELL, code)
        self.command("notebook:run-cell")
        outputs = self.code_cells()[-1]["outputs"]
        return text_of(outputs) + complaints_of(outputs)


def text_of(outputs):
    """What a cell prints and shows, but for its errors and warnings."""
    shown = (each for each in outputs if each.get("name") != "stderr")
    return "".join("".join(each.get("text") or each.get("data", {}).get("text/plain", "")) for each in shown)


def complaints_of(outputs):
    """Its errors and warnings."""
    parts = []
    for each in outputs:
        parts += [*each.get("traceback", []), *each.get("data", {}).get("application/vnd.jupyter.stderr", "")]
        parts += each["text"] if each.get("name") == "stderr" else ""
    return re.sub(r"\x1b\[[\d;]*m", "", "".join(parts))
