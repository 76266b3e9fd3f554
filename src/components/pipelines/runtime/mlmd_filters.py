"""
A caller's `filter_query`. The server writes parts of one into its SQL as they are, and the guard adds a condition to
it, so only filters that can mean nothing else get through.
"""

from __future__ import annotations

import re

import mlmd
import mlmd_types
from mlmd import Code, Failure, Kind
from mlmd_callers import Caller

TEXT = r"""'[^'\\`\x00-\x1f]*'|"[^"\\`\x00-\x1f]*\""""
# Text that touches a word or more text would be a raw string, or one in triple quotes.
TOKEN = re.compile(
    rf"""(?<![\w'"`])(?:{TEXT})(?![\w'"`])|`[\w .:/@-]+`|\w+|[<>!]=|<>|[<>=.,()]|-(?=\d)|[ \t\r\n]+""", re.ASCII
)
BEFORE_BRACKET = re.compile(r"and|or|not|in|[<>!=,(]+", re.IGNORECASE)
STORED_OTHERWISE = re.compile(
    rf"{TEXT}|`[^`]*`|(?<![\w.])(type_id|external_id)\s*(=|!=|(?:not\s+)?in\b)\s*(\d+|{TEXT}|\((?:{TEXT}|[\d\s,])+\))",
    re.IGNORECASE,
)


def refusal(what: str) -> Failure:
    advice = "It takes comparisons, AND, OR, NOT, IN, LIKE and IS NULL, and text that has no backslash or backquote."
    return Failure(Code.INVALID_ARGUMENT, f"`filter_query` has {what}. {advice}")


def check(query: str) -> None:
    at, depth, previous = 0, 0, "("
    while at < len(query):
        token = TOKEN.match(query, at)
        word = token[0] if token else ""
        is_call = word == "(" and not BEFORE_BRACKET.fullmatch(previous)
        depth += {"(": 1, ")": -1}.get(word, 0)
        if not word or is_call or depth < 0 or word.lower() == "select":
            raise refusal(f"something that is not allowed at character {at + 1}")
        at, previous = at + len(word), word.strip() or previous
    if depth:
        raise refusal("a bracket that is not closed")


def quoted(text: str) -> str:
    literal = f'"{text}"' if "'" in text else f"'{text}'"
    if not re.fullmatch(TEXT, literal):
        raise Failure(Code.INVALID_ARGUMENT, "A name with a backslash, a backquote or both quotes cannot be looked up.")
    return literal


def as_stored(kind: Kind, caller: Caller, query: str) -> str:
    """Checks a filter, and has it name types and external ids as the database does."""
    check(query)

    def rewrite(match: re.Match[str]) -> str:
        field, operator, given = match.groups()
        if not field:
            return match[0]
        values = re.findall(rf"{TEXT}|\d+", given)
        for value in list(values):
            if value.isdigit() and field.lower() == "type_id" and int(value) < 1 << 63:
                values += map(str, mlmd_types.family(kind, caller, int(value)))
            elif not value.isdigit():
                values += [quoted(mlmd.marked(profile, value[1:-1])) for profile in sorted(caller.candidates)]
        return f"{field} {'IN' if operator.lower() in ('=', 'in') else 'NOT IN'} ({', '.join(values)})"

    return STORED_OTHERWISE.sub(rewrite, query)


def own(kind: Kind, caller: Caller, query: str, *conditions: str) -> str:
    """The database leaves the others' nodes out by an index, so that pages are full and their tokens tell nothing."""
    profiles = ", ".join(map(quoted, caller.profiles() or [""]))
    given = [f"({as_stored(kind, caller, query)})"] if query.strip() else []
    return " AND ".join([f"custom_properties.{mlmd.OWNER}.string_value IN ({profiles})", *conditions, *given])
