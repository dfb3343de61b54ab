"""The machine's own Chromium, driven through playwright."""

import contextlib

from playwright.sync_api import sync_playwright

from support.system_tools import chromium


@contextlib.contextmanager
def browser_page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium())
        yield browser.new_page(offline=True, viewport={"width": 1280, "height": 900})
        browser.close()
