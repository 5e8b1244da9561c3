"""enc8's refusals, in Python's words."""

import re

# A name in quotes is the user's own, and is passed over.
_PROGRAM_WORDS = r'"(?:[^"\\]|\\.)*"|`enc8 (?P<command>\w+)`|(?<![\w-])--(?P<flag>[a-z][a-z0-9-]*)'
_ARGUMENTS = {
    "batch-first": "batch_first=True",
    "encoder-only": "encoder_only=True",
    "image": "an image",
    "input": "`x`",
    "sequence-first": "batch_first=False",
    "truncate": "truncate=True",
}


class Error(ValueError):
    """A checkpoint, model file or input that enc8 refuses. The message says why."""

    __module__ = "enc8"


def refusal(message: str) -> Error:
    """The native module's messages name the program's commands and flags; these name methods and keywords."""

    def reword(match: re.Match[str]) -> str:
        if match["flag"]:
            return _ARGUMENTS.get(match["flag"], f"`{match['flag'].replace('-', '_')}`")
        return f"{match['command']}()" if match["command"] else match[0]

    message = message.replace("`convert --pooling`", "the setting `pooling`")
    return Error(re.sub(_PROGRAM_WORDS, reword, message).replace("ask to truncate", "pass truncate=True"))
