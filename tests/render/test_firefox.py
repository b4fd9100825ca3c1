"""The reports in Firefox, which is driven over WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import threading

import pytest
from prose import between
from websockets.sync.client import connect

import retold

pytestmark = pytest.mark.outer

NO_NETWORK = 'user_pref("network.dns.disabled", true);'
# Resolves to the first element that the selector names, once it is in the window.
SEEN = """const seen = async (selector) => {
    for (let tries = 0; tries < 1200; tries += 1) {
        for (const element of document.querySelectorAll(selector)) {
            const [box] = element.getClientRects();
            const top = box && document.elementFromPoint(box.x + 2, box.y + box.height / 2);
            if (element.contains(top)) return element;
        }
        await new Promise((resolve) => setTimeout(resolve, 50));
    }
    throw new Error(`${selector} is not in view`);
};"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.errors = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(120)))["type"] == "event":
            self.errors += [message["params"]["text"]] * (message["params"]["level"] == "error")
        assert message["type"] == "success", message
        return message["result"]

    def open(self, result, path):
        result.write(path)
        self.call(
            "browsingContext.navigate", context=self.context, url=path.as_uri(), wait="complete"
        )

    def run(self, code):
        expression, target = f"(async () => {{ {SEEN} {code} }})()", {"context": self.context}
        outcome = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return outcome["result"].get("value")


@pytest.fixture(scope="module")
def firefox(needs, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    needs(program, "Firefox on the PATH")
    (profile := tmp_path_factory.mktemp("firefox")).joinpath("user.js").write_text(NO_NETWORK)
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))
            # Once the pipe is full, Firefox would wait for it to be read.
            threading.Thread(target=process.stderr.read, daemon=True).start()
            with connect(f"{address[0]}/session", proxy=None) as socket:
                yield (driven := Firefox(socket))
        finally:
            process.terminate()
    assert not driven.errors


def test_a_phrase_in_a_long_compressed_text_is_found_and_shown_after_a_reload(
    firefox, prose, tmp_path
):
    text = between("a", "Better to reign in Hell", prose, 90_000, 20_000)
    firefox.open(retold.align([text, f"{prose(3000)} {text}"]), tmp_path / "report.html")
    firefox.run("""
        await seen(".matrix a");
        const search = await seen("#search");
        search.value = "better to reign in hell";
        search.dispatchEvent(new Event("input"));
        (await seen("#hits mark")).click();
        await seen(".pane:first-child mark.hit");
    """)
    firefox.call("browsingContext.reload", context=firefox.context, wait="complete")
    for pane in ("first", "last"):
        shown = firefox.run(f"return (await seen('.pane:{pane}-child mark.hit')).textContent")
        assert shown == "Better to reign in Hell"


@pytest.mark.parametrize("job", [retold.dedup, lambda texts: retold.link_editions(*texts)])
def test_the_other_reports_draw_without_errors(firefox, prose, tmp_path, job):
    text = "\n\n".join(prose(40) for _ in range(20))
    firefox.open(job([text, f"{text} {prose(3)}"]), tmp_path / "report.html")
    assert text[:30] in firefox.run(
        "await seen('h1'); return document.querySelector('main').textContent"
    )
    assert not firefox.errors
