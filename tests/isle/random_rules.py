"""Random rules and inputs over random.rules, and the plain reference that tries each rule in turn.

Patterns, expressions and data are all nested tuples, which `text` prints as S-expressions. A
variable is a name whose first letter gives its sort.
"""

import itertools
from dataclasses import dataclass

WIDTHS = {"$I8": 8, "$I16": 16, "$I32": 32}
# The variants of each sort, in their order, with the sorts of their parts.
FORMS = {
    "Hue": {"Hue.R": (), "Hue.G": (), "Hue.B": ()},
    "Pair": {"Pair": ("u8", "bool")},
    "Shape": {"Shape.Dot": (), "Shape.Line": ("u8", "Hue"), "Shape.Box": ("Pair", "i16")},
    "Value": {"var": ("Type", "u8"), "lit": ("Type", "imm"), "add": ("Type", "Value", "Value"),
              "sub": ("Type", "Value", "Value"), "less": ("Type", "bool", "Value", "Value"),
              "widen": ("Type", "Value")},
}
ATOMS = {"u8": (0, 1, 2, 3, 4, 255), "bool": ("true", "false"), "i16": (-300, -1, 0, 7),
         "Type": tuple(WIDTHS), "imm": (0, 1, -1, 255, 300, -200)}
LETTERS = {"u8": "n", "bool": "b", "i16": "i", "Hue": "h", "Pair": "p", "Shape": "s", "Value": "v",
           "Type": "t", "imm": "k"}
EXTRACTORS = {
    "half": lambda n: [(n // 2,)] * (n % 2 == 0),
    "odd": lambda n: [()] * (n % 2),
    "split": lambda n: [divmod(n, 3)],
    "below": lambda n: [(i,) for i in range(min(n, 3))],
    "red": lambda s: [(s[1],)] if s[0] == "Shape.Line" and s[2] == ("Hue.R",) else [],
    "typed": lambda v: [(v[1], v)],
    "Small": lambda t: [(t,)] * (t != "$I32"),
}
CONSTRUCTORS = {
    "plus": lambda a, b: [(a + b) % 256],
    "minus": lambda a, b: [a - b] * (a >= b),
    "either": lambda a, b: [a, b],
    "hue": lambda s: [s[2]] if s[0] == "Shape.Line" else [],
    "eval": lambda x: [x],
    "zero_ext": lambda _, k: [k.bits],
    "bvnot": lambda k: [Immediate(k.bits ^ (1 << k.width) - 1, k.width)],
    "bvult": lambda k, n: ["true" if k.bits < n else "false"],
    "widthof": lambda v: [WIDTHS[v[1]]],
    "=": lambda a, b: ["true" if a == b else "false"],
}


@dataclass(frozen=True)
class Immediate:
    bits: int
    width: int

    def matches(self, literal):
        is_negative = literal < 0 and self.bits >> (self.width - 1)
        return literal == self.bits - (is_negative << self.width)


def text(tree):
    if isinstance(tree, Immediate):
        return text(tree.bits)
    if isinstance(tree, int):
        return hex(tree) if tree >= 1024 else str(tree)
    if isinstance(tree, str):
        return tree
    if tree[0] == "@":
        return f"{tree[1]} @ {text(tree[2])}"
    return f"({' '.join(map(text, tree))})"


def numbers(datum, sort):
    """A datum as random_host.cpp.in reads it."""
    if sort in FORMS:
        parts = zip(datum[1:], FORMS[sort][datum[0]])
        return [list(FORMS[sort]).index(datum[0])] * (sort != "Pair") + [
            number for part in parts for number in numbers(*part)]
    if sort == "Type":
        return [list(WIDTHS).index(datum) + 1]
    return [datum.bits if sort == "imm" else {"true": 1, "false": 0}.get(datum, datum)]


def is_variable(tree):
    return isinstance(tree, str) and tree[1:].isdigit()


def match(pattern, datum, bound):
    """Yields the bindings of each way in which the pattern matches."""
    if is_variable(pattern):
        if bound.get(pattern, datum) == datum:
            yield {**bound, pattern: datum}
    elif not isinstance(pattern, tuple):
        literal = 2 if pattern == "$TWO" else pattern
        if pattern == "_" or (datum.matches(literal) if isinstance(datum, Immediate)
                              else datum == literal):
            yield bound
    elif pattern[0] == "or":
        for alternative in pattern[1:]:
            yield from match(alternative, datum, bound)
    elif pattern[0] in ("and", "@"):
        yield from match_all(pattern[1:], [datum] * len(pattern), bound)
    else:
        for parts in take_apart(pattern[0], datum):
            yield from match_all(pattern[1:], parts, bound)


def take_apart(head, datum):
    if head in EXTRACTORS:
        return EXTRACTORS[head](datum)
    if head != datum[0]:
        return []
    if head == "add":
        return [datum[1:], (datum[1], datum[3], datum[2])]
    if head == "less":
        flipped = "true" if datum[2] == "false" else "false"
        return [datum[1:], (datum[1], flipped, datum[4], datum[3])]
    return [datum[1:]]


def match_all(patterns, data, bound):
    if not patterns:
        yield bound
        return
    for more in match(patterns[0], data[0], bound):
        yield from match_all(patterns[1:], data[1:], more)


def evaluate(expression, bound):
    if not isinstance(expression, tuple):
        return [bound[expression] if is_variable(expression) else expression]
    build = CONSTRUCTORS.get(expression[0], lambda *parts: [(expression[0], *parts)])
    return [result for parts in itertools.product(*(evaluate(e, bound) for e in expression[1:]))
            for result in build(*parts)]


@dataclass
class Rule:
    priority: int | None
    patterns: tuple
    guards: list
    result: tuple

    def text(self, term):
        guards = [("where", value[1]) if value[0] == "eval" else ("if-let", pattern, value)
                  for pattern, value in self.guards]
        priority = [] if self.priority is None else [self.priority]
        return text(("rule", *priority, (term, *self.patterns), *guards, self.result))

    def results(self, arguments):
        ways = list(match_all(self.patterns, arguments, {}))
        for pattern, expression in self.guards:
            ways = [more for bound in ways for value in evaluate(expression, bound)
                    for more in match(pattern, value, bound)]
        return {text(result) for bound in ways for result in evaluate(self.result, bound)}

    def is_symmetric(self):
        """Whether the matcher may leave out an order of operands that matches when another does."""
        return any(f"({op} " in text(("", *self.patterns)) for op in ("add", "less"))


@dataclass
class Term:
    name: str
    is_multi: bool
    sorts: tuple
    rules: list
    inputs: list


class Generator:
    def __init__(self, random):
        self.random = random
        self.is_multi = False
        self.bound = []
        self.iterators = 0

    def chance(self, probability):
        return self.random.random() < probability

    def datum(self, sort, depth=2, type_=None):
        pick = self.random.choice
        if sort == "Type":
            return type_
        if sort == "imm":
            return Immediate(pick(ATOMS[sort]) % (1 << WIDTHS[type_]), WIDTHS[type_])
        if sort in ATOMS:
            return pick(ATOMS[sort])
        type_ = type_ or pick(ATOMS["Type"])
        heads = list(FORMS[sort])
        head = pick(heads if sort != "Value" else heads[:2 if depth == 0 else 6 - (type_ == "$I8")])
        if head == "widen":
            narrower = pick([t for t in WIDTHS if WIDTHS[t] < WIDTHS[type_]])
            return (head, type_, self.datum(sort, depth - 1, narrower))
        parts = [self.datum(part, depth - 1, type_) for part in FORMS[sort][head]]
        if head in ("add", "sub", "less") and self.chance(0.2):
            parts[-1] = parts[-2]
        return (head, *parts)

    def known(self, sort):
        return [name for name in self.bound if name[0] == LETTERS[sort]]

    def fresh(self, sort):
        self.bound.append(f"{LETTERS[sort]}{len(self.bound)}")
        return self.bound[-1]

    def pattern(self, sort, depth):
        if self.chance(0.55 if depth <= 0 or sort in ("Type", "imm") else 0.2):
            if self.known(sort) and self.chance(0.3):
                return self.random.choice(self.known(sort))
            return self.fresh(sort) if self.chance(0.7) else "_"
        roll = self.random.random()
        if roll < 0.1:
            inner = self.pattern(sort, depth)
            return ("@", self.fresh(sort), inner)
        if roll < 0.14:
            return ("and", self.pattern(sort, depth), self.pattern(sort, depth - 1))
        if roll < 0.2:
            return self.alternatives(sort, depth)
        if roll < 0.45 and (extracted := self.extractor(sort, depth)):
            return extracted
        if sort in ATOMS:
            return self.random.choice(ATOMS[sort])
        head, parts = self.random.choice(list(FORMS[sort].items())[:2 if depth < 0 else None])
        return (head, *(self.pattern(part, depth - 1) for part in parts))

    def alternatives(self, sort, depth):
        """What follows may use only the names that both alternatives bind."""
        before = self.bound[:]
        first = self.pattern(sort, depth - 1)
        left, self.bound = self.bound, before
        second = self.pattern(sort, depth - 1)
        self.bound = [a if a == b else "unusable"
                      for a, b in itertools.zip_longest(left, self.bound)]
        return ("or", first, second)

    def may_iterate(self):
        """Equal calls of a multi term in one rule share their iteration, so a rule has only one."""
        self.iterators += 1
        return self.is_multi and self.iterators == 1

    def extractor(self, sort, depth):
        head, *parts = self.random.choice({
            "u8": [("half", "u8"), ("odd",), ("split", "u8", "u8"), ("below", "u8"), ("$TWO",)],
            "Shape": [("red", "u8")], "Type": [("Small", "Type")],
            "Value": [("typed", "Type", "Value"), (None,), (None,)]}.get(sort, [(None,)]))
        if head in (None, "$TWO"):
            return head
        if head == "below" and not self.may_iterate():
            return None
        return (head, *(self.pattern(part, depth - 1) for part in parts))

    def value(self, sort):
        return self.random.choice(self.known(sort) or [self.datum(sort)])

    def guard(self):
        pick = self.random.choice
        if self.known("imm") and self.chance(0.7):
            return "true", ("eval", ("bvult", pick(self.known("imm")), pick((1, 2, 200))))
        if self.known("Value") and self.chance(0.3):
            return "true", ("eval", ("=", ("widthof", pick(self.known("Value"))), pick((8, 16))))
        if self.known("Shape") and self.chance(0.3):
            call = ("hue", self.value("Shape"))
            return self.pattern("Hue", 1), call
        head = pick(("plus", "minus", "either"))
        call = ("plus" if head == "either" and not self.may_iterate() else head,
                self.value("u8"), self.value("u8"))
        return self.pattern("u8", 1), call

    def rule(self, number, sorts, priorities):
        self.bound, self.iterators = [], 0
        patterns = tuple(self.pattern(sort, 2) for sort in sorts)
        guards = [self.guard() for _ in range(self.random.choice((0, 0, 0, 1, 2)))]
        if self.known("Value") and self.known("Type"):
            pick = self.random.choice
            constants = [("eval", ("zero_ext", 64, ("bvnot", k))) for k in self.known("imm")]
            result = ("Out.Code", number, pick(self.known("Type")), pick(self.known("Value")),
                      pick(self.known("Value")), pick(constants or [0]))
        else:
            second = self.value("u8")
            if self.is_multi and self.chance(0.1):
                second = ("either", second, 9)
            result = ("Out.Data", number, self.value("u8"), second, self.value("Hue"),
                      self.value("Shape"))
        return Rule(None if self.is_multi else self.random.randrange(-2, priorities), patterns,
                    guards, result)

    def term(self, name, rules, inputs):
        self.is_multi = self.chance(0.4)
        sorts = tuple(self.random.choices(("u8", "Shape", "Hue", "Pair", "i16"), (3, 4, 1, 1, 1),
                                          k=self.random.randint(2, 3)))
        if self.chance(0.5):
            sorts = ("Value", *sorts[:self.random.randint(0, 1)])
        return Term(name, self.is_multi, sorts,
                    [self.rule(i, sorts, max(2, rules // 3)) for i in range(rules)],
                    [tuple(map(self.datum, sorts)) for _ in range(inputs)])
