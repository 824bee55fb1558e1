"""Whatever a repository says stays text."""

import json
import re
from html import unescape
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from podfit.report import FORMATS, render
from podfit.report.escaping import for_markdown, for_terminal, lines_for_terminal, printable
from tests.report.samples import saturated

ODD = {
    "workflow command": "x\n::add-mask::y\r  ::stop-commands::z",
    "leading command": "  ::add-mask::y",
    "older log commands": "x ##[group]y ##vso[task.complete] ###[a]",
    "terminal": "x\x1b[2J\x9b31m\x07\x08\x7f\x00",
    "direction": "x\u202ey\u2066z\u2028\x85\u200b\ufeff\uffff",
    "not UTF-8": "caf\udce9.yaml",
    "HTML and XML": '<img src=x> </failure> ]]> &amp; <!-- "',
    "Markdown": "# [a](b) ![a](b) **c** _d_ ~~e~~ | `f`\n```\n<b>\n````\n1. g",
}
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
each_text = pytest.mark.parametrize("text", ODD.values(), ids=ODD)


@each_text
@pytest.mark.parametrize("format", FORMATS)
def test_nothing_reaches_a_terminal_or_a_runner(format, text):
    output = render(saturated(text), format)
    assert output.replace("\n", "").isprintable()
    assert not re.search(r"##\w*\[", output)
    commands = [line.split()[0] for line in output.split("\n") if line.lstrip().startswith("::")]
    assert commands == (["::error", "::error"] if format == "github" else [])


@each_text
def test_structured_formats_keep_their_shape(text):
    assert json.loads(render(saturated(text), "json"))["findings"][0]["message"] == text
    assert json.loads(render(saturated(text), "gitlab"))[0]["location"]["path"] == printable(text)
    failures = ElementTree.fromstring(render(saturated(text), "junit")).findall("*/*/failure")
    assert [failure.get("message") for failure in failures] == [for_terminal(text)] * 2


@each_text
def test_markdown_has_the_same_elements_whatever_the_text(text):
    def tags(sample):
        return re.findall(r"<[^>]*>", PARSER.render(render(saturated(sample), "markdown")))

    assert tags(text) == tags("harmless")


def test_sarif_messages_gain_no_link_and_no_placeholder():
    (run,) = json.loads(render(saturated("[click](1) {0}"), "sarif"))["runs"]
    first, link, *_ = run["results"][0]["message"]["text"].split("\n")
    assert (first, link) == (r"\[click\](1) {{0}}.", r"[\[click\](1) {{0}}](1)")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("\\`*_[]()<>&|~$#!@:/.-+=;1aw \n", min_size=1).filter(str.strip))
def test_markdown_renders_as_what_was_written(text):
    html = PARSER.render(for_markdown(text))
    assert re.findall("<[^>]*>", html) == ["<p>", "</p>"]
    assert unescape(html[3:-5]).replace("\u200b", "") == printable(text).strip()


def test_a_forge_finds_no_mention_reference_emoji_or_address():
    escaped = for_markdown("@all #12 :x: https://example.com www.example.com")
    assert escaped == r"@&#8203;all \#&#8203;12 :&#8203;x: https\://example.com www\.example.com"


def test_ordinary_text_is_left_alone():
    assert for_terminal("naïve 名前 a::b C:\\x # [1]") == "naïve 名前 a::b C:\\x # [1]"
    assert lines_for_terminal("a\n ::b\x1b") == "a\n \\::b\\x1b"
