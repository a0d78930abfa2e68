import sys

import pytest

from bp_lab.project import config, signing


@pytest.fixture
def typing(monkeypatch):
    def type_in(*lines):
        waiting = iter(lines)
        monkeypatch.setattr("builtins.input", lambda _prompt: next(waiting))
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)

    return type_in


@pytest.mark.parametrize("text", [config.Settings().to_toml(), "runs = 10"])
def test_what_is_typed_goes_into_the_settings(tmp_path, typing, text):
    (tmp_path / "lab.toml").write_text(text, "utf-8")
    typing('王 "Wei" \\', " 0020271 ")
    assert signing.ask_at_keyboard(tmp_path, config.read(tmp_path))
    s = config.read(tmp_path)
    assert (s.name, s.student_number) == ('王 "Wei" \\', "0020271")


def test_without_a_keyboard_nothing_waits(tmp_path):
    (tmp_path / "lab.toml").write_text('name = "Ann"', "utf-8")
    s = config.read(tmp_path)
    assert not signing.ask_at_keyboard(tmp_path, s)
    assert "fill in student_number in lab.toml" in signing.request(s)
