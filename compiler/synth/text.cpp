#include "compiler/synth/text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace skerry::synth {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::size_t line_limit = 100;

std::string list(const Words& words) { return fmt::format("({})", fmt::join(words, " ")); }

std::string variable_name(unsigned number) {
  return number < 4 ? std::string(1, "xyzw"[number]) : fmt::format("v{}", number);
}

std::string map_words(std::string_view text,
                      const std::function<std::string(const std::string&)>& change) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::min(text.find_first_of(" ()", at), text.size());
    out += end == at ? std::string(1, text[at]) : change(std::string(text.substr(at, end - at)));
    at = std::max(end, at + 1);
  }
  return out;
}

std::vector<std::string_view> items_of(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 1;
  for (std::size_t i = 1, depth = 0; i < text.size(); ++i) {
    if (depth == 0 && (text[i] == ' ' || text[i] == ')')) {
      items.push_back(text.substr(start, i - start));
      start = i + 1;
    }
    depth += text[i] == '(' ? 1 : 0;
    depth -= text[i] == ')' ? 1 : 0;
  }
  return items;
}

// Breaks a list that starts at `column`, and that `after` characters follow, into lines that fit.
std::string lay_out(std::string_view text, std::size_t column, std::size_t after = 0) {
  if (column + text.size() + after <= line_limit || text[0] != '(') return std::string(text);
  const std::vector<std::string_view> items = items_of(text);
  const bool has_head = items[0][0] != '(';
  const std::size_t indent = column + (has_head ? items[0].size() + 2 : 1);
  std::string out = has_head ? fmt::format("({} ", items[0]) : "(";
  std::size_t at = indent;
  for (std::size_t i = has_head ? 1 : 0; i < items.size(); ++i) {
    const std::size_t closing = i + 1 == items.size() ? after + 1 : 0;
    const bool is_first = at == indent;
    if (!is_first && (at + items[i].size() + closing >= line_limit || items[i - 1].size() > 24 ||
                      items[0] == "rule")) {
      out += "\n" + std::string(at = indent, ' ');
    } else if (!is_first) {
      out += ' ';
      ++at;
    }
    out += lay_out(items[i], at, closing);
    at += items[i].size();
  }
  return out + ")";
}

class Writer {
 public:
  Writer(const Language& language, const Host& host, const Draft& draft, const Scheme& scheme)
      : language_(language), host_(host), draft_(draft), scheme_(scheme) {}

  std::string left(const Term& term);
  std::string right(std::span<const Term> terms);
  // With the rule's names for its types.
  std::string formula(std::string_view text) const;

  std::span<const std::string> names;
  Words guards;
  std::set<std::string> bound;
  bool is_test = false;  // Its left side is an expression, and no pattern.

 private:
  std::string variable(unsigned number) const {
    return number < names.size() ? names[number] : variable_name(number);
  }
  std::string left_type(TypeId type);
  std::string right_type(TypeId type) const;
  std::string operand(const Term& term, const Parameter& parameter);
  bool is_decided(const Term& term, const Parameter& parameter) const;
  // No literal has the sort of an immediate that is as wide as a type, and the model Bool.
  bool is_typed_bool(const Term& term, const Parameter& parameter) const {
    return parameter.type &&
           language_.formal(term, parameter.position).kind == semantics::Kind::Bool;
  }
  std::string immediate(const Term& term, unsigned index) const;
  std::string expression(const Term& term);
  void count_uses(const Term& term);

  const Language& language_;
  const Host& host_;
  const Draft& draft_;
  const Scheme& scheme_;
  unsigned next_immediate_ = 0;
  std::map<Term, unsigned> uses_;
  std::map<Term, std::string> locals_;
  Words bindings_;
};

std::string Writer::left_type(TypeId type) {
  const auto name = scheme_.names.find(type);
  if (name == scheme_.names.end()) return std::string(language_.name(type));
  const auto limit = scheme_.classes.find(type);
  const bool is_first = bound.insert(name->second).second;
  return is_first && limit != scheme_.classes.end() ? list({limit->second, name->second})
                                                    : name->second;
}

std::string Writer::right_type(TypeId type) const {
  const auto name = scheme_.names.find(type);
  if (name != scheme_.names.end() && bound.contains(name->second)) return name->second;
  return host_.is_lowering && !scheme_.names.empty() ? "_" : std::string(language_.name(type));
}

std::string Writer::formula(std::string_view text) const {
  return map_words(text, [&](const std::string& word) {
    for (const auto& [type, name] : scheme_.names) {
      if (word == language_.name(type) && bound.contains(name)) return name;
    }
    return word;
  });
}

std::string Writer::immediate(const Term& term, unsigned index) const {
  const semantics::Value& formal = language_.formal(term, index);
  const U128 value = term.immediates[index];
  const dsl::Program& program = language_.program;
  const dsl::Term& declared = program.terms[language_.op(term).term];
  const dsl::Sort& sort = program.sorts[declared.parameters[language_.parameter_of(term, index)]];
  if (formal.kind == semantics::Kind::Enum) {
    const dsl::TermId variant = sort.variants[static_cast<std::size_t>(value)];
    return fmt::format("({})", program.terms[variant].name.text);
  }
  if (sort.kind == dsl::Sort::Kind::Bool) return value != 0 ? "true" : "false";
  const bool is_unsigned = sort.width != 0 && !sort.is_signed;
  return literal(value, language_.immediate_bits(term, index) + (is_unsigned ? 1 : 0));
}

// Whether the rest of the operator's pattern gives this operand its type.
bool Writer::is_decided(const Term& term, const Parameter& parameter) const {
  const dsl::Operator& op = language_.op(term);
  if (parameter.type->fixed || op.variables[parameter.type->variable].members.size() == 1)
    return true;
  return std::ranges::any_of(op.parameters, [&](const Parameter& other) {
    if (other.type != parameter.type || other.kind == Parameter::Kind::Immediate) return false;
    return other.kind == Parameter::Kind::Type || other.position < parameter.position ||
           !term.children[other.position].is_variable();
  });
}

std::string Writer::operand(const Term& term, const Parameter& parameter) {
  const Term& child = term.children[parameter.position];
  if (!child.is_variable()) return left(child);
  std::string name = variable(child.index);
  if (!bound.insert(name).second || is_decided(term, parameter)) return name;
  if (!host_.typed.empty()) return list({host_.typed, left_type(child.type), name});
  guards.push_back(fmt::format("(= (typeof {}) {})", name, language_.name(child.type)));
  return name;
}

std::string Writer::left(const Term& term) {
  if (term.is_variable()) return variable(term.index);
  const unsigned first = next_immediate_;
  next_immediate_ += term.immediates.size();
  Words words = {std::string(language_.program.name(term.op))};
  for (const Parameter& parameter : language_.op(term).parameters) {
    if (parameter.kind == Parameter::Kind::Type) {
      words.push_back(left_type(language_.meaning(term).type(*parameter.type)));
    } else if (parameter.kind == Parameter::Kind::Operand) {
      words.push_back(operand(term, parameter));
    } else if (const auto name = draft_.left_immediates.find(first + parameter.position);
               name != draft_.left_immediates.end()) {
      words.push_back(*bound.insert(name->second).first);
    } else if (is_typed_bool(term, parameter) && is_test) {
      words.push_back(term.immediates[parameter.position] != 0 ? "(eval true)" : "(eval false)");
    } else if (is_typed_bool(term, parameter)) {
      const std::string& flag = words.emplace_back(fmt::format("p{}", guards.size() + 1));
      guards.push_back(term.immediates[parameter.position] != 0 ? flag : list({"not", flag}));
    } else {
      words.push_back(immediate(term, parameter.position));
    }
  }
  return list(words);
}

void Writer::count_uses(const Term& term) {
  if (term.is_variable() || ++uses_[term] > 1) return;
  for (const Term& child : term.children) count_uses(child);
}

std::string Writer::expression(const Term& term) {
  if (term.is_variable()) {
    const std::string name = variable(term.index);
    return host_.registers.empty() ? name : list({host_.registers, name});
  }
  if (const auto local = locals_.find(term); local != locals_.end()) return local->second;
  Words words = {std::string(language_.program.name(term.op))};
  for (const Parameter& parameter : language_.op(term).parameters) {
    if (parameter.kind == Parameter::Kind::Type) {
      words.push_back(right_type(language_.meaning(term).type(*parameter.type)));
    } else if (parameter.kind == Parameter::Kind::Operand) {
      words.push_back(expression(term.children[parameter.position]));
    } else if (const auto found = draft_.right_immediates.find({term, parameter.position});
               found != draft_.right_immediates.end()) {
      words.push_back(formula(found->second));
    } else if (is_typed_bool(term, parameter)) {
      words.push_back(term.immediates[parameter.position] != 0 ? "(eval true)" : "(eval false)");
    } else {
      words.push_back(immediate(term, parameter.position));
    }
  }
  const bool is_free = term.is_constant() && (!host_.is_lowering || language_.cost(term) == 0);
  if (term.type && (uses_[term] < 2 || is_free)) return list(words);
  std::string name = term.type ? fmt::format("t{}", locals_.size() + 1) : "_";
  while (std::ranges::count(names, name) != 0) name += '_';
  bindings_.push_back(list({name, host_.result_sort, list(words)}));
  return locals_[term] = name;
}

std::string Writer::right(std::span<const Term> terms) {
  for (const Term& term : terms) count_uses(term);
  // A check comes before whatever it guards.
  if (!terms.back().type) {
    expression(terms.back());
    terms = terms.first(terms.size() - 1);
  }
  Words results = {host_.results};
  for (const Term& term : terms) results.push_back(expression(term));
  const std::string body = terms.size() == 1 ? results.back() : list(results);
  return bindings_.empty() ? body : list({"let", list(bindings_), body});
}

std::set<FileId> declaring_files(const dsl::Program& program) {
  std::set<FileId> files;
  for (const dsl::OperatorSyntax& op : program.syntax.operators)
    files.insert(op.name.location.file);
  for (const dsl::FormSyntax& form : program.syntax.forms) {
    const std::string_view keyword = form.keyword.text;
    const bool gives_role =
        keyword == "attr" && !form.parts.empty() && form.parts[0].is_apply("role");
    if (gives_role || keyword == "class" || keyword == "represent" || keyword == "convert")
      files.insert(form.keyword.location.file);
  }
  return files;
}

void erase_imports(const dsl::Program& program, FileId file, std::set<FileId>& seen,
                   std::set<FileId>& files) {
  const auto [first, last] = program.imports.equal_range(file);
  for (const auto& [importer, imported] : std::ranges::subrange(first, last)) {
    files.erase(imported);
    if (seen.insert(imported).second) erase_imports(program, imported, seen, files);
  }
}

}  // namespace

Host rewrite_host(const Language& language, dsl::IrId ir) {
  const dsl::Program& program = language.program;
  const auto name = [&](dsl::TermId id) {
    return id ? std::string(program.terms[id].name.text) : "";
  };
  const dsl::SortId sort = program.irs[ir].value_sort;
  Host host;
  host.result_sort = program.sorts[sort].name.text;
  host.typed = name(language.with_role(dsl::Role::Typed, ir));
  host.subsume = name(language.with_role(dsl::Role::Subsume, ir));
  for (const dsl::Term& term : program.terms) {
    if (term.role != dsl::Role::Rewrite || term.parameters != std::vector{sort} ||
        term.result != sort) {
      continue;
    }
    host.term = term.name.text;
    host.is_multi = term.is_multi;
    return host;
  }
  for (host.term = "simplify"; program.term_names.contains(host.term);) host.term += '_';
  host.declarations = fmt::format("(decl multi {0} ({1}) {1})\n(attr {0} (role rewrite))\n",
                                  host.term, host.result_sort);
  return host;
}

std::string literal(U128 value, unsigned width) {
  constexpr U128 least_hexadecimal = 4096;
  const bool is_negative = width > 1 && width <= max_lane_bits && bits::bit(value, width - 1);
  if (is_negative && low_bits(-value, width) < least_hexadecimal)
    return signed_decimal(value, width);
  return value < least_hexadecimal ? fmt::to_string(value) : fmt::format("{:#x}", value);
}

std::string show(const Language& language, const Host& host, std::span<const Term> terms,
                 std::span<const std::string> names) {
  const Draft draft;
  const Scheme scheme;
  Writer writer(language, host, draft, scheme);
  writer.names = names;
  return writer.right(terms);
}

std::string pattern(const Language& language, const Host& host, const Term& term) {
  return Writer(language, host, {}, {}).left(term);
}

std::string rule_text(const Language& language, const Host& host, std::string_view heading,
                      const Draft& draft, const Scheme& scheme) {
  Writer writer(language, host, draft, scheme);
  Words parts = {"rule", "NAME", list({host.term, writer.left(draft.finding.left)})};
  Words guards = {"where"};
  std::ranges::copy(writer.guards, std::back_inserter(guards));
  for (const Words* more : {&scheme.guards, &draft.guards}) {
    for (const std::string& guard : *more) guards.push_back(writer.formula(guard));
  }
  if (guards.size() > 1) parts.push_back(list(guards));
  parts.push_back(writer.right(draft.finding.right));
  if (!host.subsume.empty() && tree_size(draft.finding.right[0]) == 0)
    parts.back() = list({host.subsume, parts.back()});
  std::string text = list(parts);
  std::map<std::string, unsigned> counts;
  map_words(text, [&](const std::string& word) { return ++counts[word], word; });
  text = map_words(text, [&](const std::string& word) {
    return !scheme.names_all && counts[word] == 1 && writer.bound.contains(word) ? "_" : word;
  });
  // The heading may be two words, which stay on one line.
  const std::string gap(heading.size(), 'N');
  return lay_out(text.replace(6, 4, gap), 0).replace(6, gap.size(), heading) + "\n";
}

std::string test_text(const Language& language, const Host& host, const Finding& finding) {
  const Draft draft;
  const Scheme scheme;
  Writer writer(language, host, draft, scheme);
  writer.is_test = true;
  const std::string input = list({host.term, writer.left(finding.left)});
  if (!writer.guards.empty()) return "";
  return lay_out(list({"test", input, writer.right(finding.right)}), 0) + "\n";
}

std::string import_text(const dsl::Program& program, const fs::path& libraries,
                        const fs::path& folder) {
  std::error_code ignored;
  const auto path_of = [&](FileId file) {
    return fs::weakly_canonical(program.sources.path(file), ignored);
  };
  std::set<FileId> files = declaring_files(program);
  std::map<FileId, std::string> library_names;
  for (std::size_t i = 0; i < program.sources.size(); ++i) {
    const fs::path path = path_of(FileId(i));
    if (!fs::equivalent(path, libraries / path.stem() / path.filename(), ignored)) continue;
    // A file in a library's own folder is to be a part of it, and so cannot import it.
    if (fs::equivalent(path.parent_path(), folder, ignored)) continue;
    library_names[FileId(i)] = path.stem().string();
    const auto is_beside = [&](FileId file) {
      return path_of(file).parent_path() == path.parent_path();
    };
    if (std::ranges::any_of(files, is_beside)) files.insert(FileId(i));
  }
  std::set<FileId> seen;
  for (const FileId file : std::set(files)) erase_imports(program, file, seen, files);
  std::string text;
  for (const FileId file : files) {
    const fs::path base = fs::weakly_canonical(fs::absolute(folder / "."), ignored);
    text +=
        library_names.contains(file)
            ? fmt::format("(import {})\n", library_names[file])
            : fmt::format("(import \"{}\")\n", path_of(file).lexically_proximate(base).string());
  }
  return text;
}

}  // namespace skerry::synth
