"""The manual's links lead somewhere, and its commands are ones that the programs take."""

import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import dms_transfer.cli
import pytest
import typer
from markdown_it import MarkdownIt

import dmsctl.cli

REPOSITORY = Path(__file__).parents[2]
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
PROGRAMS = {
    "dmsctl": typer.main.get_command(dmsctl.cli.app),
    "dms-transfer": typer.main.get_command(dms_transfer.cli.app),
}
CALL = re.compile(rf"(?:^|[|;&(:-] *|\bbin/)({'|'.join(PROGRAMS)}) (.*)", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = (found[place + 1].content for place, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    addresses = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    for address in map(urlsplit, filter(None, addresses)):
        if not address.scheme:
            yield (page.parent / address.path).resolve() if address.path else page, address.fragment


def calls(page):
    """Yield each call's words. Running text may name a command without its arguments."""
    for token in tokens(page):
        if token.type == "code_inline" or (token.type == "fence" and token.info in ("sh", "yaml")):
            for program, rest in CALL.findall(token.content.replace("\\\n", " ")):
                yield program, own_words(rest), token.type == "fence"


def own_words(line):
    lexer = shlex.shlex(re.sub(r'\)".*', "", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    for word in lexer:
        if word[:1] in tuple("|&;<>)"):
            break
        words.append(word)
    return words


def complaint(command, words, is_whole):
    while words and words[0] in getattr(command, "commands", ()):
        command, words = command.commands[words[0]], words[1:]
    if hasattr(command, "commands") and words and not words[0].startswith("-"):
        return f"there is no command {words[0]}"
    if not is_whole:
        known = {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}
        ours = words[: words.index("--")] if "--" in words else words
        return next((f"there is no option {word}" for word in ours if word.startswith("-") and word not in known), None)
    try:
        # An eager option, such as --help, would act while it is parsed.
        eager = {"--help", *(name for option in command.params if option.is_eager for name in option.opts)}
        if eager.isdisjoint(words):
            command.make_context("manual", list(words))
    except Exception as error:
        return str(error) or repr(error)
    return None


@each_page
def test_links_and_anchors_resolve(page):
    broken = [
        f"{file.relative_to(REPOSITORY)}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_readme_lists_every_page():
    assert set(PAGES[1:]) - {file for file, _ in links(PAGES[0])} == set()


@each_page
def test_commands_parse(page):
    found = {(name, *words): complaint(PROGRAMS[name], words, is_whole) for name, words, is_whole in calls(page)}
    assert {call: problem for call, problem in found.items() if problem} == {}


@pytest.mark.parametrize(
    "text",
    ["`dmsctl aply`", "`dmsctl plan --exitcode`", "```sh\nx | dmsctl rotate all\n```", "```sh\ndmsctl secret get\n```"],
)
def test_a_wrong_command_would_be_noticed(tmp_path, text):
    (page := tmp_path / "page.md").write_text(text)
    [(name, words, is_whole)] = calls(page)
    assert complaint(PROGRAMS[name], words, is_whole)
