"""The console's and the panel's ways to get plugins, and the page in Chromium."""

import threading

import pytest
from playwright.sync_api import expect

from support.browser import chromium, visitors
from support.panel import owner_of, staff
from support.process import wait_until
from support.publishing import QuietHandler, hosting

MARKUP = "<img src=x onerror=alert(1)>"
NETWORK = 'needs = ["network"]'


def test_staff_need_run_code_and_agree_only_to_what_they_were_shown(running, author):
    url = author.zip("feed.zip", {"__init__.py": "", "plugin.toml": NETWORK})
    ada, owner = staff(running, "ada", "*"), owner_of(running)
    assert "economy" in ada.run("plugins", "search", "money")
    assert ada("catalogue", search="money")["count"]
    ada.refused(403, "preview", command="install", words=[url])
    for command in ("install", "update", "rollback", "sandbox", "trust"):
        refusal = ada.refused(422, "exec", words=["plugins", command, "respawn"])
        assert "motorpool.run_code" in refusal["error"]

    def refusal(*words):
        return owner.refused(422, "exec", words=["plugins", "install", url, *words])["error"]

    assert "--allow-network" in refusal()
    assert "no option" in refusal("--force")
    assert "only one" in refusal("--trust", "--sandbox")
    plan = owner("preview", command="install", words=[url])
    assert [question["kind"] for question in plan["questions"]] == ["network"]
    author.zip("feed.zip", {"__init__.py": "# swapped", "plugin.toml": NETWORK})
    assert "has changed" in refusal(f"--agree={plan['digest']}")
    assert not (running.folder / "plugins").exists()


@pytest.mark.slow
def test_the_server_ticks_while_a_download_waits(running, author):
    asked, released = threading.Event(), threading.Event()

    class Held(QuietHandler):
        def do_GET(self):
            asked.set()
            released.wait(60)
            super().do_GET()

    author.zip("toll.zip", {"__init__.py": ""})
    owner, plans = owner_of(running), []
    with hosting(author.site, Held) as url:
        words = [f"{url}/toll.zip"]
        job = threading.Thread(
            target=lambda: plans.append(owner("preview", command="install", words=words))
        )
        job.start()
        assert asked.wait(60)
        tick = owner("state")["ticks"]
        wait_until(lambda: owner("state")["ticks"] > tick + 3)
        released.set()
        job.join()
    assert plans[0]["steps"][0]["title"] == "toll 0"


@pytest.mark.slow
def test_on_the_page_a_plugin_is_found_installed_updated_rolled_back_and_trusted(running, author):
    author.publish("feed", "1.0", manifest=f'description = "{MARKUP}"\nauthor = "{MARKUP}"')
    with chromium() as browser, visitors(browser) as visit:
        visitor = visit(running.perform("panel.link"), width=1000, height=700, frame_ms=3000)
        panel, notice = visitor["#owner"], visitor["#notice"]
        dialog = panel.get_by_role("dialog")

        def press(*names):
            for name in names:
                scope = (
                    dialog
                    if name in ("Install", "Update", "Roll back", "Trust", "Sandbox")
                    else panel
                )
                scope.get_by_role("button", name=name, exact=True).click()

        panel.get_by_role("tab", name="Plugins").click()
        press("Find…")
        expect(dialog).to_contain_text("economy")
        dialog.get_by_label("Search").fill("feed")
        expect(dialog).not_to_contain_text("economy")
        expect(dialog).to_contain_text(MARKUP)
        press("Install feed")
        expect(dialog).to_contain_text("in the sandbox")
        press("Install")
        expect(notice).to_contain_text("Installed feed 1.0")
        panel.get_by_text("feed", exact=True).click()
        expect(panel.get_by_text("sandboxed", exact=True)).to_be_visible()

        author.publish("feed", "2.0", manifest=f'{NETWORK}\nrequires = ["economy"]')
        press("Update feed", "Update")
        expect(dialog.locator(":invalid").first).to_be_visible()
        for box in dialog.get_by_role("checkbox").all():
            box.check()
        press("Update")
        expect(notice).to_contain_text("Installed feed 2.0")
        press("Roll back feed", "Roll back")
        expect(notice).to_contain_text("Installed feed 1.0")
        press("Trust feed", "Trust")
        expect(notice).to_contain_text("feed is trusted")
        press("Sandbox feed", "Sandbox")
        expect(notice).to_contain_text("feed is sandboxed")
        assert running.execute("feed") == "1.0"

        press("Install…")
        dialog.get_by_label("From").fill(author.commit("toll", "3.0", manifest=NETWORK))
        press("Install")
        expect(dialog).to_contain_text("Install toll 3.0?")
        press("Install")
        expect(dialog).to_contain_text("needed, but not allowed")
        press("Install")
        expect(notice).to_contain_text("Installed toll 3.0")
