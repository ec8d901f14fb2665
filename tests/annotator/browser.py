"""The real command in a process of its own, and its page in headless Chromium."""

import contextlib
import re
import shutil
import subprocess
import sys

from playwright.sync_api import expect, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# Long enough for the kernels to compile on a busy machine.
PATIENCE = 240_000


@contextlib.contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@contextlib.contextmanager
def server(*args):
    command = [sys.executable, "-m", "cutline", "annotate", *map(str, args), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = next(
                m[0] for line in process.stdout if (m := re.search(r"http://\S+", line))
            )
            yield process
        finally:
            process.kill()


class Tab:
    def __init__(self, browser, address, **settings):
        self.page = browser.new_context(
            viewport={"width": 1280, "height": 800}, **settings
        ).new_page()
        self.page.set_default_timeout(PATIENCE)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.goto(address)
        self.settle()

    def settle(self):
        expect(self.page.locator("#saving")).to_have_text("Saved")
        self.page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        assert not self.errors

    def place(self, x, y):
        """Where the page believes that an image point lies in the window."""
        view = self.page.evaluate("import('./viewport.js').then((module) => module.viewport)")
        box = self.page.locator("#stage").bounding_box()
        return box["x"] + view["x"] + x * view["scale"], box["y"] + view["y"] + y * view["scale"]

    def draw(self, *points, button="left", settle=True):
        self.page.mouse.move(*self.place(*points[0]))
        self.page.mouse.down(button=button)
        for point in points[1:]:
            self.page.mouse.move(*self.place(*point), steps=4)
        self.page.mouse.up(button=button)
        if settle:
            self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
