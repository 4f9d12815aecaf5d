"""The messages in the source, and the faults of their Chinese catalogue.

    python tests/messages.py FILE_OR_FOLDER...    their untranslated messages, as .po entries
    python tests/messages.py                      every fault of the catalogue

A message is the text in `_`, `N_`, `ngettext` or `pgettext`, in Python or in a page's template.
In cli/ it is also any `help=`, the text of one of `DECLARATIONS`, and a command's docstring.
"""

import ast
import sys
from collections import defaultdict
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import jinja2
import polib

from novikoff.util.language import CATALOGUES

PACKAGE = CATALOGUES.parent
FIELDS_OF_CALL = {
    "_": ["text"],
    "N_": ["text"],
    "ngettext": ["text", "plural"],
    "pgettext": ["context", "text"],
}
DECLARATIONS = ("option", "switch", "argument")


class Message(NamedTuple):
    text: str
    plural: str | None = None
    context: str | None = None

    def entry(self):
        translation = {"msgstr_plural": {0: ""}, "msgid_plural": self.plural} if self.plural else {}
        return polib.POEntry(msgid=self.text, msgctxt=self.context, **translation).__unicode__(0)


def sources(*places):
    paths = (path for place in map(Path, places) for path in [place, *sorted(place.rglob("*"))])
    return [path for path in paths if path.suffix in (".py", ".html")]


def literal(node):
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def called(node):
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None)


def messages_in(path):
    source = path.read_text("utf-8")
    if path.suffix == ".html":
        pages = jinja2.Environment(extensions=["jinja2.ext.i18n"], trim_blocks=True)
        found = pages.extract_translations(source, tuple(FIELDS_OF_CALL))
        calls = [(name, [texts] if isinstance(texts, str) else texts) for _, name, texts in found]
    else:
        calls = calls_in(ast.parse(source), path)
    for name, texts in calls:
        fields = dict(zip(FIELDS_OF_CALL[name], texts or [None], strict=False))
        if all(fields.values()):
            yield Message(**fields)


def calls_in(tree, path):
    in_cli = path.resolve().parent.name == "cli"
    for node in sorted(ast.walk(tree), key=lambda node: getattr(node, "lineno", 0)):
        if isinstance(node, ast.Call) and called(node) in FIELDS_OF_CALL:
            yield called(node), [literal(argument) for argument in node.args]
        elif in_cli and isinstance(node, ast.Call) and called(node) in DECLARATIONS:
            yield "_", [literal(node.args[0])]
        elif in_cli and isinstance(node, ast.keyword) and node.arg == "help":
            yield "_", [literal(node.value)]
        elif in_cli and isinstance(node, ast.FunctionDef) and node.name == path.stem:
            yield "_", [ast.get_docstring(node)]


def misuses(path):
    """Calls that can never be translated, and functions that hide `_` and then call it."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and called(node) in FIELDS_OF_CALL:
            text = node.args[0]
            formatted = isinstance(text, ast.Call) and called(text) == "format"
            if formatted or isinstance(text, ast.JoinedStr | ast.BinOp):
                yield f"{path.name}:{node.lineno} builds a message before translating it"
            elif isinstance(text, ast.IfExp) and (literal(text.body) or literal(text.orelse)):
                yield f"{path.name}:{node.lineno} needs a call for each of its two messages"
        elif isinstance(node, ast.FunctionDef) and hides_underscore(node):
            yield f"{path.name}:{node.lineno} assigns to _ and calls it"
    for node in run_on_import(tree):
        if isinstance(node, ast.Call) and called(node) in ("_", "ngettext", "pgettext"):
            yield f"{path.name}:{node.lineno} translates before the language is known: use N_"


def run_on_import(node):
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            yield child
            yield from run_on_import(child)


def hides_underscore(scope):
    def own(node):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.FunctionDef | ast.comprehension):
                yield child
                yield from own(child)

    names = [node for node in own(scope) if isinstance(node, ast.Name) and node.id == "_"]
    calls = (node for node in ast.walk(scope) if isinstance(node, ast.Call))
    return any(isinstance(name.ctx, ast.Store) for name in names) and "_" in map(called, calls)


def catalogue(folder=CATALOGUES / "zh"):
    """Each message's translations, with the files that give them."""
    found = defaultdict(dict)
    for path in sorted(folder.glob("*.po")):
        for entry in polib.pofile(str(path), encoding="utf-8").translated_entries():
            message = Message(entry.msgid, entry.msgid_plural or None, entry.msgctxt)
            found[message][entry.msgstr or entry.msgstr_plural[0]] = path.name
    return found


def fields(text):
    try:
        return {(name, spec) for _, name, spec, _ in Formatter().parse(text) if name is not None}
    except ValueError:
        return None


def faults(package=PACKAGE):
    known, paths = catalogue(package / "locale/zh"), sources(package)
    used = {message: path for path in paths for message in messages_in(path)}
    for message, path in used.items():
        if message not in known:
            yield f"{path.relative_to(package)}: untranslated: {message.text!r}"
    for message, translations in known.items():
        files = ", ".join(translations.values())
        if message not in used:
            yield f"{files}: stale: {message.text!r}"
        if len(translations) > 1:
            yield f"{files}: conflicting: {message.text!r}: {list(translations)}"
        if any(fields(text) != fields(message.plural or message.text) for text in translations):
            yield f"{files}: other fields: {message.text!r}"
    for path in paths:
        if path.suffix == ".py":
            yield from misuses(path)


if __name__ == "__main__":
    if places := sys.argv[1:]:
        known = catalogue()
        used = dict.fromkeys(found for path in sources(*places) for found in messages_in(path))
        print("\n".join(message.entry() for message in used if message not in known))
    else:
        print("\n".join(faults()))
