import json
import threading

import pytest

from codeagent_eval.ui.app.send_dialog import SendDialog
from tests.support.claude_log import simple_log
from tests.support.collector import Answer, Collector


@pytest.fixture
def collector(projects):
    simple_log().write(projects)
    with Collector() as made:
        yield made


def opened(driver):
    driver.window.commands.run("send-trace")
    dialog = driver.dialog(SendDialog)
    dialog.activateWindow()
    driver.wait(dialog.address.hasFocus)
    return dialog


def test_a_trace_is_sent_from_the_keyboard_and_only_the_address_is_remembered(start, collector, home):
    driver = start()
    dialog = opened(driver)
    assert (dialog.address.text(), dialog.send.isEnabled()) == ("", False)
    driver.type(collector.url)
    driver.press("Tab")
    driver.press("Space")
    driver.press("Return")
    driver.settle()
    assert dialog.status.text() == f"Sent 9 spans to {collector.url}/v1/traces, with redacted content."
    assert b"Fix the login test" in collector.bytes
    driver.click(dialog.copy_id)
    assert driver.qapp.clipboard().text() == collector.spans[0].trace_id.hex()
    driver.press("Escape")
    dialog = opened(driver)
    assert (dialog.address.text(), dialog.content.isChecked(), len(collector.requests)) == (collector.url, False, 1)
    assert json.loads((home / "app" / "settings.json").read_text())["otlpUrl"] == collector.url


def test_failures_are_shown_and_sending_can_be_cancelled(start, collector, home):
    driver = start()
    dialog = opened(driver)
    dialog.address.setText(collector.url.replace("//", "//me:hunter2@"))
    driver.click(dialog.send)
    assert ("cannot hold a password" in driver.text(dialog), (home / "app" / "settings.json").exists()) == (True, False)
    collector.answers = [Answer(403), Answer(gate=(gate := threading.Event()))]
    dialog.address.setText(collector.url)
    driver.click(dialog.send)
    driver.settle()
    assert "403 Forbidden" in driver.text(dialog)
    driver.click(dialog.send)
    driver.wait(lambda: len(collector.requests) == 2 and "0 of 9" in dialog.status.text())
    assert (dialog.progress.isVisible(), dialog.send.isEnabled()) == (True, False)
    driver.click(dialog.dismiss)
    driver.settle()
    assert (dialog.status.text(), dialog.isVisible(), dialog.send.isEnabled()) == ("Cancelled", True, True)
    assert b"login" not in collector.bytes
    gate.set()
