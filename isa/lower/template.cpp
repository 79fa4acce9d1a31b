#include "isa/lower/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <stdexcept>

namespace skerry::isa {
namespace {

using Hole = Template::Hole;

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Removes and returns what comes before the separator, or everything if there is none.
std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t end = std::min(text.find(separator), text.size());
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return taken;
}

bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Replaces each `<KEY KEY=TEXT|KEY=TEXT>` by the text for its key, or by nothing.
std::string with_choices_made(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    out += take_until(text, '<');
    std::string_view choices = take_until(text, '>');
    const std::string_view key = take_until(choices, ' ');
    while (!choices.empty()) {
      std::string_view choice = take_until(choices, '|');
      if (take_until(choice, '=') == key) out += choice;
    }
  }
  return out;
}

class Parser {
 public:
  Parser(std::string_view text, std::span<const Template::Parameter> parameters,
         std::vector<std::string_view>& classes)
      : text_(text), parameters_(parameters), classes_(classes) {}

  Template::Line operands(std::string_view text) {
    Template::Line line;
    add_operands(line, text);
    return line;
  }

  Template::Line instruction(std::string_view text) {
    Template::Line line;
    if (text == "block") return line;
    if (text.find('=') != std::string_view::npos) {
      add_operands(line, take_until(text, '='));
      for (Hole& hole : line.holes) hole.operand.is_definition = true;
    }
    text = trimmed(text);
    line.is_invariant = skip(text, "invariant ");
    line.is_unpredictable = skip(text, "unpredictable ");
    line.opcode = take_until(text, ' ');
    if (line.opcode.empty()) refuse("an opcode", text);
    add_operands(line, text);
    return line;
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted, std::string_view found) const {
    throw std::invalid_argument(
        fmt::format("in the template \"{}\": expected {}, but found '{}'", text_, wanted, found));
  }

  void add_operands(Template::Line& line, std::string_view text) {
    while (!trimmed(text).empty()) {
      std::string_view word = trimmed(take_until(text, ','));
      const bool is_definition = skip(word, "implicit-def ");
      const bool is_implicit = is_definition || skip(word, "implicit ");
      Hole& added = line.holes.emplace_back(hole(word));
      added.operand.is_definition = is_definition;
      added.operand.is_implicit = is_implicit;
    }
  }

  Hole hole(std::string_view word) {
    using enum Operand::Kind;
    if (word == "$noreg") return {.operand = Operand::physical("")};
    if (word == "%call-clobbers") return {.operand = {.kind = CallClobbers}};
    if (word == "%trap") return {Hole::Kind::Trap};
    if (skip(word, "%jump-table"))
      return {.kind = Hole::Kind::JumpTable, .operand = {.name = flags(word)}};
    if (skip(word, "$")) return {.operand = Operand::physical(word)};
    if (skip(word, "%subreg.")) return {.operand = {.kind = SubregisterIndex, .name = word}};
    if (skip(word, "%const")) {
      const auto size = static_cast<std::uint32_t>(number(take_until(word, ':')) / 8);
      const std::uint8_t index = immediate(take_until(word, ':'));
      return {.kind = Hole::Kind::Immediate,
              .index = index,
              .operand = {.kind = Constant, .index = size, .name = word}};
    }
    if (skip(word, "@")) {
      const std::string_view name = take_until(word, ':');
      return {.kind = Hole::Kind::Library, .library = name, .operand = {.name = word}};
    }
    if (skip(word, "%")) return temporary(word);
    if (word.starts_with('{')) return argument(word);
    return {.operand = Operand::immediate(number(word))};
  }

  // Relocation flags, after a colon.
  std::string_view flags(std::string_view word) const {
    if (!word.empty() && !skip(word, ":")) refuse("the end of the operand", word);
    return word;
  }

  std::int64_t number(std::string_view word) const {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) refuse("an operand", word);
    return value;
  }

  Hole temporary(std::string_view word) {
    std::string_view declared = take_until(word, '.');
    const std::string_view name = take_until(declared, ':');
    if (!declared.empty()) {
      names_.push_back(name);
      classes_.push_back(declared);
    }
    const auto found = std::ranges::find(names_, name);
    if (found == names_.end()) refuse("a temporary that has been given a class", name);
    return {.kind = Hole::Kind::Temporary,
            .index = static_cast<std::uint8_t>(found - names_.begin()),
            .operand = {.name = word}};
  }

  Hole argument(std::string_view word) const {
    if (!skip(word, "{")) refuse("a parameter in braces", word);
    const std::string_view name = take_until(word, '}');
    Hole made = {Hole::Kind::Result, static_cast<std::uint8_t>(name == "r2" ? 1 : 0)};
    if (name != "r" && name != "r2") {
      const auto found = std::ranges::find(parameters_, name, &Template::Parameter::name);
      if (found == parameters_.end()) refuse("a parameter", name);
      made = {found->kind, found->index};
    }
    if (skip(word, ".")) {
      made.operand.name = word;
    } else if (made.kind == Hole::Kind::Symbol) {
      const bool has_addend = skip(word, "+");
      if (has_addend) made.addend = immediate(take_until(word, ':'));
      made.operand.name = has_addend ? word : flags(word);
    } else if (!word.empty()) {
      refuse("the end of the operand", word);
    }
    return made;
  }

  std::uint8_t immediate(std::string_view word) const {
    const Hole found = argument(word);
    if (found.kind != Hole::Kind::Immediate) refuse("an immediate", word);
    return found.index;
  }

  std::string_view text_;
  std::span<const Template::Parameter> parameters_;
  std::vector<std::string_view>& classes_;
  std::vector<std::string_view> names_;
};

}  // namespace

Template::Template(std::string_view text, std::span<const Parameter> parameters,
                   bool is_addressing_mode)
    : text_(with_choices_made(text)) {
  Parser parser(text_, parameters, temporaries_);
  for (std::string_view rest = text_; !rest.empty();) {
    const std::string_view line = trimmed(take_until(rest, ';'));
    if (line.empty()) continue;
    lines_.push_back(is_addressing_mode ? parser.operands(line) : parser.instruction(line));
  }
  if (lines_.empty()) throw std::invalid_argument("a machine operator has no text");
}

}  // namespace skerry::isa
