"""Rule files as nested tuples, with their imports read and their `for` forms written out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from harness import SOURCE

Form = str | tuple["Form", ...]  # `x @ P` is ("@", "x", P).

TOKEN = re.compile(r';[^\n]*|"(?:[^"\\]|\\.)*"|[()@]|[^\s()@;]+')

# Where each kind of definition has the name that it is about.
NAME_PLACES = {"op": 1, "fn": 1, "lemma": 1, "extractor": 1, "spec": 1, "attr": 1, "decl": -3,
               "extern": -2, "analysis": 1}


def is_number(form: Form) -> bool:
    return isinstance(form, str) and re.fullmatch(r"-?\d\w*", form) is not None


def show(form: Form) -> str:
    if isinstance(form, str):
        return form
    if form[:1] == ("@",):
        return f"{form[1]} @ {show(form[2])}"
    return f"({' '.join(map(show, form))})"


def heads(form: Form) -> Iterator[str]:
    if isinstance(form, tuple):
        yield from (part for part in form[:1] if isinstance(part, str))
        for part in form:
            yield from heads(part)


def closure(forms: list[Form], uses: Callable[[str], list[Form]]) -> list[str]:
    """The names that the forms apply, and those that these use in turn."""
    names: dict[str, None] = {}
    waiting = list(forms)
    while waiting:
        for name in heads(waiting.pop()):
            if name not in names:
                names[name] = None
                waiting += uses(name)
    return list(names)


def parse(text: str) -> Iterator[Form]:
    stack: list[list[Form]] = [[]]
    for token in TOKEN.findall(text):
        if token[0] == ";":
            continue
        if token == "(":
            stack.append([])
            continue
        if token == ")":
            token = tuple(stack.pop())
        if stack[-1][-1:] == ["@"]:
            stack[-1][-2:] = [("@", stack[-1][-2], token)]
        else:
            stack[-1].append(token)
        if len(stack) == 1:
            yield stack[0].pop()


def substitute(form: Form, entries: dict[Form, Form]) -> Form:
    if isinstance(form, str):
        return entries.get(form, form)
    return tuple(substitute(part, entries) for part in form)


def unrolled(form: Form) -> Iterator[Form]:
    if form[0] != "for":
        yield form
        return
    _, names, rows, *body = form
    for row in rows:
        entries = {names: row} if isinstance(names, str) else dict(zip(names, row))
        for definition in body:
            yield from unrolled(substitute(definition, entries))


def read(path: Path, seen: set[Path]) -> Iterator[tuple[Path, Form]]:
    if (path := path.resolve()) in seen:
        return
    seen.add(path)
    for form in parse(path.read_text()):
        if form[0] != "import":
            yield from ((path, definition) for definition in unrolled(form))
        elif form[1].startswith('"'):
            yield from read(path.parent / form[1].strip('"'), seen)
        else:
            yield from read(SOURCE / "rules" / form[1] / f"{form[1]}.rules", seen)


@dataclass(frozen=True)
class Rule:
    origin: str  # Its file and its name there.
    name: str
    priority: int
    body: tuple[Form, ...]  # The pattern, the guards and the result.

    @property
    def term(self) -> str:
        return self.body[0][0]

    def form(self) -> Form:
        return ("rule", self.name, *([str(self.priority)] if self.priority else []), *self.body)


class RuleSet:
    """A program, from which the part that one rule needs can be cut."""

    def __init__(self, path: Path) -> None:
        self.rules: list[Rule] = []
        self.declarations: list[Form] = []  # These are always kept.
        self.definitions: dict[str, list[Form]] = {}
        self.places: dict[Form, int] = {}
        # An operator that names no type joins the IR of the one before it, so the order is kept,
        # and so is each file's first operator.
        first_operators: dict[Path, Form] = {}
        for origin, form in read(path, set()):
            self.places[form] = len(self.places)
            if form[0] == "op":
                first_operators.setdefault(origin, form[1:2])
            if form[0] == "rule":
                self.add_rule(origin, form[1:])
            elif form[0] in NAME_PLACES:
                name = form[NAME_PLACES[form[0]]]
                self.definitions.setdefault(next(heads(name), name), []).append(form)
            elif form[0] != "test":
                self.declarations.append(form)
        self.rewrites = {form[1] for form in self.declared("attr") if ("role", "rewrite") in form}
        self.multi = {form[-3] for form in self.declared("decl") if "multi" in form[1:-3]}
        self.externs = {form[-2] for form in self.declared("extern")}
        self.always = [*first_operators.values(), *(form[-1:] for form in self.declared("convert"))]
        self.roots = [rule for rule in self.rules if rule.term in self.rewrites]
        self.helpers: dict[str, list[Rule]] = {}
        for rule in self.rules:
            if rule.term not in self.rewrites:
                self.helpers.setdefault(rule.term, []).append(rule)

    def add_rule(self, origin: Path, parts: tuple[Form, ...]) -> None:
        head = [part for part in parts[:2] if isinstance(part, str)]
        priority = sum(int(word, 0) for word in head if is_number(word))
        self.rules.append(Rule(f"{origin.name}: {' '.join(head[:1])}", f"r{len(self.rules)}",
                               priority, parts[len(head):]))

    def declared(self, keyword: str) -> list[Form]:
        forms = chain(self.declarations, *self.definitions.values())
        return [form for form in forms if form[0] == keyword]

    def terms_of(self, roots: list[Rule], change: Callable[[Rule], Rule] = lambda rule: rule
                 ) -> list[str]:
        """The terms that these rules use, directly or through helpers, once `change` is made."""
        def uses(name: str) -> list[Form]:
            macros = [form[2] for form in self.definitions.get(name, []) if form[0] == "extractor"]
            return macros + [change(rule).body for rule in self.helpers.get(name, [])]

        return closure([*self.always, *(change(rule).body for rule in roots)], uses)

    def above(self, rule: Rule) -> list[Rule]:
        """The rules on whose failure a rule of a rewrite may rely: not one that asks the host."""
        def root(pattern: Form) -> Form:
            return root(pattern[2]) if pattern[0] == "@" else pattern[0]

        return [other for other in self.rules
                if other.term == rule.term and rule.term not in self.multi
                and other.priority > rule.priority
                and self.externs.isdisjoint(heads(other.body[1:-1]))
                and root(other.body[0][1]) == root(rule.body[0][1])]

    def program(self, roots: list[Rule], original: Rule, body: tuple[Form, ...]) -> str:
        """The roots and all that they need, with one rule given this body and named `subject`."""
        subject = replace(original, name="subject", body=body)

        def change(rule: Rule) -> Rule:
            return subject if rule is original else rule

        def specifications(name: str) -> list[Form]:
            return [form for form in self.definitions.get(name, [])
                    if form[0] in ("op", "fn", "lemma")]

        terms = self.terms_of(roots, change)
        forms = [form for name in terms for form in self.definitions.get(name, [])]
        forms += [form for name in closure(forms, specifications) for form in specifications(name)]
        forms = sorted({*self.declarations, *forms}, key=self.places.get)
        rules = chain(roots, *(self.helpers.get(term, []) for term in terms))
        forms += [change(rule).form() for rule in rules]
        return "".join(show(form) + "\n" for form in forms)
