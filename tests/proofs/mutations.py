"""The small changes that make mutants of a rule."""

import random
from collections.abc import Iterator
from itertools import combinations

from forms import Form, Rule, RuleSet, is_number

KINDS = ("operator", "operands", "constant", "guard")

# Operators of specifications that can stand for each other, by their number of arguments.
BUILTINS = [
    (1, "bvnot bvneg popcnt clz ctz cls rev"),
    (2, "bvand bvor bvxor bvadd bvsub bvmul bvudiv bvurem bvshl bvlshr bvashr"),
    (2, "= != bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge"),
    (2, "< <= > >="), (2, "+ - *"), (2, "zero_ext sign_ext"),
    (2, "to_fp to_fp_unsigned"), (2, "fp.to_sbv fp.to_ubv"),
]
UNORDERED = {"@", "or", "and", "where", "using", "if-let", "let", "typed", "classed", "nth", "as",
             "zero_ext", "sign_ext", "truncate"}


class Mutator:
    def __init__(self, rules: RuleSet) -> None:
        self.classes: dict[Form, set[Form]] = {}
        for _, name, *members in rules.declared("class"):
            self.classes[name] = set().union(*(self.classes.get(m, {m}) for m in members))
        self.operators = {(form[1], len(form[2])): form for form in rules.declared("op")}

        families: dict[object, list[tuple[Form, int]]] = {
            names: [(name, count) for name in names.split()] for count, names in BUILTINS}
        for form in rules.declared("fn"):
            models = tuple(parameter[1] for parameter in form[2])
            families.setdefault((models, form[3]), []).append((form[1], len(models)))
        for form in rules.declared("decl"):
            if form[-3] in rules.helpers:
                families.setdefault(("decl", *form[-2:]), []).append((form[-3], len(form[-2])))
        for form in rules.declared("type"):
            if form[-1][0] == "enum":
                families[form[1]] = [(f"{form[1]}.{variant}", 0) for variant in form[-1][1:]]
        self.relatives = {member: [other[0] for other in family if other != member]
                          for family in families.values() for member in family}
        signatures = {key: self.signature(form) for key, form in self.operators.items()}
        for key, (shape, classes) in signatures.items():
            self.relatives[key] = [
                other[0] for other, (other_shape, others) in signatures.items()
                if other != key and shape == other_shape and all(map(set.__and__, classes, others))]

    def signature(self, operator: Form) -> tuple[Form, list[set[Form]]]:
        """What an operator takes and gives, with its classes set apart."""
        inferred = [part for clause in operator[4:] if clause[0] == "infer" for part in clause[1:]]
        models = [parameter[1] for parameter in (*operator[2], *inferred)]
        shape = tuple("class" if model in self.classes else model for model in models)
        return (shape, operator[3]), [self.classes[m] for m in models if m in self.classes]

    def operand_pairs(self, form: Form) -> list[tuple[int, int]]:
        if operator := self.operators.get((form[0], len(form) - 1)):
            places = [i + 1 for i, (_, model) in enumerate(operator[2])
                      if model not in self.classes and model[0] != "imm"]
            return list(combinations(places, 2))
        is_ordered = len(form) > 2 and form[0] not in UNORDERED
        return [(len(form) - 2, len(form) - 1)] if is_ordered else []

    def changes(self, form: Form, chance: random.Random) -> Iterator[tuple[str, Form]]:
        """The mutants of a pattern, a guard or an expression."""
        if form in ("true", "false"):
            yield "constant", "false" if form == "true" else "true"
        elif is_number(form):
            yield from (("constant", str(int(form, 0) + step)) for step in (1, -1))
        elif isinstance(form, str):
            if form.startswith("#"):
                yield "constant", form[:-1] + ("1" if form[-1] == "0" else "0")
        elif form[0] == "let":
            yield from self.changes_to_let(form, chance)
        else:
            if relatives := self.relatives.get((form[0], len(form) - 1)):
                yield "operator", (chance.choice(relatives), *form[1:])
            for i, j in self.operand_pairs(form):
                yield "operands", swapped(form, i, j)
            if form[0] in self.classes:
                yield "guard", form[1] if len(form) == 2 else "_"
            for i in range(1, len(form)):
                yield from self.changes_at(form, i, chance)

    def changes_at(self, form: Form, i: int, chance: random.Random) -> Iterator[tuple[str, Form]]:
        return ((kind, with_part(form, i, part)) for kind, part in self.changes(form[i], chance))

    def changes_to_let(self, form: Form, chance: random.Random) -> Iterator[tuple[str, Form]]:
        bindings = form[1]
        for i, binding in enumerate(bindings):
            if i > 0:
                yield "operands", with_part(form, 1, swapped(bindings, i - 1, i))
            for kind, changed in self.changes_at(binding, len(binding) - 1, chance):
                yield kind, with_part(form, 1, with_part(bindings, i, changed))
        yield from self.changes_at(form, 2, chance)

    def mutants(self, rule: Rule, chance: random.Random) -> list[tuple[str, Form]]:
        """Each kind of change at each place in the rule. `chance` picks the new operators."""
        body = rule.body
        found = [(kind, with_part(body, 0, pattern)) for i in range(1, len(body[0]))
                 for kind, pattern in self.changes_at(body[0], i, chance)]
        for i in range(1, len(body)):
            found += self.changes_at(body, i, chance)
        for i, guard in enumerate(body[1:-1], 1):
            if guard[0] == "where" and len(guard) > 2:
                found += [("guard", with_part(body, i, guard[:j] + guard[j + 1:]))
                          for j in range(1, len(guard))]
            elif guard[0] != "using":
                found.append(("guard", body[:i] + body[i + 1:]))
        return [mutant for mutant in dict.fromkeys(found) if mutant[1] != body]


def with_part(form: Form, index: int, part: Form) -> Form:
    return (*form[:index], part, *form[index + 1:])


def swapped(form: Form, i: int, j: int) -> Form:
    return with_part(with_part(form, i, form[j]), j, form[i])
