"""Reads the compact notation as docs/results.md describes it, and shares no code with tooltax.

`read(text)` gives the prose and the data of any text, in a form that ignores only white space,
quoting and the order of different keys. A text and its compact form must read the same.
"""

import ast
import json
import re
import warnings

STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*\'""")
LITERAL = r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?|true|false|null|True|False|None|NaN|nan"
LITERAL = re.compile(rf"[A-Za-z][\w.]*\([^()\n]*\)|{LITERAL}|-?Infinity|-?inf|absent", re.ASCII)
TABLE = re.compile(r"table of ([\d,]+) objects(, each with )?")
KEY = re.compile(r"\(key\)|[\w$@-]+")
SPACE = re.compile(r"[ \t\r\n]*")
ABSENT = ("literal", "absent")


class NotData(Exception):
    pass


class Object(list):
    """Its pairs, duplicates included."""


def canonical(value):
    if isinstance(value, Object):
        pairs = sorted(value, key=lambda pair: pair[0])
        return ("object", [(key, canonical(member)) for key, member in pairs])
    return [canonical(member) for member in value] if isinstance(value, list) else value


class Reader:
    def __init__(self, text, position):
        self.text, self.position = text, position

    def take(self, expected):
        if isinstance(expected, str):
            found = self.text.startswith(expected, self.position)
            self.position += len(expected) if found else 0
        elif found := expected.match(self.text, self.position):
            self.position = found.end()
        return found

    def need(self, expected):
        if not (found := self.take(expected)):
            raise NotData
        return found

    def string(self):
        quoted = self.need(STRING)[0]
        try:
            with warnings.catch_warnings(action="ignore"):
                return json.loads(quoted) if quoted[0] == '"' else ast.literal_eval(quoted)
        except (ValueError, SyntaxError):
            raise NotData from None

    def value(self):
        self.take(SPACE)
        if self.text.startswith(("[", "{"), self.position):
            members, closed = self.container()
            if not closed:
                raise NotData
            return members
        literal = self.take(LITERAL)
        return ("literal", literal[0]) if literal else self.string()

    def container(self):
        """The complete members, and whether the closing bracket follows them."""
        members, closer = (Object(), "}") if self.take("{") else ([], self.need("[") and "]")
        if heading := self.take(TABLE):
            members += self.table(int(heading[1].replace(",", "")), heading[2])
        while True:
            end = self.position
            try:
                self.take(SPACE)
                if self.take(closer):
                    return members, True
                if members:
                    self.need(",")
                    self.take(SPACE)
                if closer == "}":
                    key = self.string()
                    self.take(SPACE)
                    self.need(":")
                    members.append((key, self.value()))
                else:
                    members.append(self.value())
            except NotData:
                self.position = end
                return members, False

    def table(self, count, has_shared):
        shared = self.value() if has_shared else Object()
        self.take(" unless its row says otherwise")
        between_cells, between_rows = ("\t", "\n") if self.take(":\n") else (",", "; ")
        if between_cells == ",":
            self.need(": ")
        columns = self.several(between_cells, self.heading)
        rows = []
        for _ in range(count):
            self.need(between_rows)
            row, label = copy(shared), None
            for place, (paths, start) in enumerate(columns):
                if place:
                    self.need(between_cells)
                cell = self.cell() if between_cells == "\t" else self.value()
                cell = start + cell if isinstance(cell, str) else cell
                for path in paths:
                    if path == [None]:
                        label = cell
                    else:
                        put(row, path, cell)
            while self.take(between_cells):
                path = self.several(".", self.key)
                self.need("=")
                put(row, path, self.value())
            rows.append(row if label is None else (label, row))
        if between_rows == "\n":
            self.need("\n")
        return rows

    def several(self, separator, read_one):
        found = [read_one()]
        while self.take(separator):
            found.append(read_one())
        return found

    def heading(self):
        paths, start = self.several("=", lambda: self.several(".", self.key)), ""
        if self.take(" (prepend "):
            start = self.string()
            self.need(")")
        return paths, start

    def key(self):
        plain = self.take(KEY)
        return self.string() if not plain else None if plain[0] == "(key)" else plain[0]

    def cell(self):
        if self.text[self.position] in '"[{':
            return self.value()
        written = self.need(re.compile(r"[^\t\n]+"))[0]
        return ("literal", written) if LITERAL.fullmatch(written) else written


def copy(value):
    return Object((key, copy(inner)) for key, inner in value) if type(value) is Object else value


def put(row, path, cell):
    """Sets or removes a key. An object is absent if all its keys are."""
    if len(path) > 1:
        inner = dict(row).get(path[0], Object())
        put(inner, path[1:], cell)
        cell = inner or ABSENT
    row[:] = [pair for pair in row if pair[0] != path[0]]
    if cell != ABSENT:
        row.append((path[0], cell))


def decode(text):
    """The one value that the whole text is."""
    reader = Reader(text, 0)
    value = reader.value()
    assert not text[reader.position :].strip()
    return canonical(value)


def read(text):
    parts, position = [], 0
    opening = re.compile(r"[\[{]")
    while found := opening.search(text, position):
        reader = Reader(text, found.start())
        members, closed = reader.container()
        parts += text[position : found.start()].strip(), canonical(members), closed
        position = reader.position
    return [*parts, text[position:].strip()]
