"""What is really wrong with a file that the YAML parser refuses."""

import codecs
import re

import yaml

from dmsctl.model.problems import Problem

ODD_SPACE = re.compile("[\u00a0\u2000-\u200b\u202f\u3000\ufeff]")
ODD_SPACE_PROBLEM = "This line holds a non-breaking or invisible space.", "Type ordinary spaces."
CURLY_QUOTES_PROBLEM = (
    "This line has curly quotes, which are text to YAML.",
    "Type straight ones. If the curly ones belong to the text, put straight ones around them.",
)

_CAUSES = {
    ODD_SPACE.pattern: ODD_SPACE_PROBLEM,
    r"^\s*\t": ("This line is indented with a tab.", "Indent with spaces."),
    "^```": ("This line is a Markdown fence.", "Take the lines with ``` out."),
    "^[^#]*: +[\u201c\u201e\u2018]": CURLY_QUOTES_PROBLEM,
}
_ADVICE = "Check the indentation and brackets, and put quotes around text that holds ': ' or starts with a sign."


def syntax_problem(error: yaml.YAMLError, content: bytes) -> Problem:
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    if isinstance(error, yaml.reader.ReaderError):
        line = content[: error.position].decode(encoding, "replace").count("\n") + 1
        return Problem(line, f"This is not plain UTF-8 text: {error.reason}.", "Save the file as UTF-8.")
    assert isinstance(error, yaml.MarkedYAMLError) and error.problem_mark
    line = error.problem_mark.line + 1
    lines = list(enumerate(content.decode(encoding, "replace").splitlines(), 1))
    if conflict := next((number for number, text in lines if re.match("(<{7}|={7}|>{7})( |$)", text)), None):
        return Problem(conflict, "This line marks a merge conflict.", "Keep one side, and take the marks out.")
    for number, text in reversed(lines[:line][-3:]):  # the parser often notices a line late
        for pattern, cause in _CAUSES.items():
            if re.search(pattern, text):
                return Problem(number, *cause)
    context = f" ({error.context}, from line {error.context_mark.line + 1})" if error.context_mark else ""
    return Problem(line, f"This is not valid YAML: {error.problem}{context}.", _ADVICE)
