#include "compiler/lsp/index.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dsl/builtins.hpp"
#include "dsl/checker.hpp"

namespace skerry::lsp {
namespace {

using dsl::Form;
using dsl::Name;
using dsl::Node;
using K = Symbol::Kind;
using Kinds = std::initializer_list<K>;

Name part_of(const Name& name, std::size_t start, std::size_t length = std::string_view::npos) {
  const std::string_view text = name.text.substr(start, length);
  return {text,
          {name.location.file, name.location.offset + static_cast<std::uint32_t>(start),
           static_cast<std::uint32_t>(text.size())}};
}

class Indexer {
 public:
  Indexer(const dsl::Program& program, Index& index)
      : sources_(program.sources), syntax_(program.syntax), index_(index) {}

  void define_all() {
    for (const dsl::TypeSyntax& type : syntax_.types) {
      const SymbolId sort = define(K::Sort, type.name);
      if (type.kind == dsl::TypeSyntax::Kind::Struct) globals_[{K::Term, name(sort)}] = sort;
      if (type.kind != dsl::TypeSyntax::Kind::Enum) continue;
      for (const dsl::VariantSyntax& variant : type.variants) {
        const std::string whole = fmt::format("{}.{}", type.name.text, variant.name.text);
        const SymbolId id = define(K::Term, {whole, variant.name.location});
        index_.symbols[id].owner = sort;
        variants_.emplace(variant.name.text, id);
      }
    }
    for (const auto& declaration : syntax_.declarations) define(K::Term, declaration.name);
    for (const auto& op : syntax_.operators) define(K::Term, op.name);
    for (const auto& lemma : syntax_.lemmas) define(K::Lemma, lemma.name);
    for (const auto& function : syntax_.functions)
      arities_[define(K::Function, function.name)] = function.parameters.size();
    for (const dsl::RuleSyntax& rule : syntax_.rules) {
      if (rule.name) note(rule.name->location, named(K::Rule, *rule.name));
    }
    for (const dsl::FormSyntax& form : syntax_.forms) define_form(form);
  }

  void use_all() {
    for (const dsl::TypeSyntax& type : syntax_.types) {
      for (const dsl::VariantSyntax& variant : type.variants) {
        for (const dsl::FieldSyntax& field : variant.fields) use({K::Sort}, field.sort);
      }
    }
    for (const dsl::DeclarationSyntax& declaration : syntax_.declarations) {
      for (const Name& sort : declaration.parameters) use({K::Sort}, sort);
      use({K::Sort}, declaration.result);
    }
    each(syntax_.extractors, [&](const dsl::ExtractorSyntax& extractor) {
      use({K::Term}, extractor.name);
      for (const Name& parameter : extractor.parameters) bind(parameter);
      term(extractor.body, true);
    });
    each(syntax_.rules, [&](const dsl::RuleSyntax& syntax) { rule(syntax); });
    each(syntax_.operators, [&](const dsl::OperatorSyntax& syntax) { operator_(syntax); });
    for (const auto* functions : {&syntax_.functions, &syntax_.lemmas}) {
      each(*functions, [&](const dsl::FunctionSyntax& function) {
        for (const Node& binding : function.parameters) parameter(binding);
        spec(function.result);
        spec(function.body);
      });
    }
    each(syntax_.tests, [&](const dsl::TestSyntax& test) {
      term(test.input, true);
      if (test.expected) term(*test.expected, true);
    });
    each(syntax_.forms, [&](const dsl::FormSyntax& syntax) { form(syntax); });
  }

  // The variables of a `for` are gone from the syntax, so they are found in the outline.
  void repetition(const Form& form) {
    if (form.head() != "for" || form.parts.size() < 4) return;
    const Form& names = form.parts[1];
    scope_.clear();
    for (const Form& word : names.is_list() ? std::span(names.parts) : std::span(&names, 1))
      bind({word.word, word.location});
    for (const Form& definition : form.rest().subspan(2)) substitutions(definition);
    for (const Form& definition : form.rest().subspan(2)) repetition(definition);
  }

 private:
  const std::string& name(SymbolId id) const { return index_.symbols[id].name; }
  Name head(const Node& node) const { return head_of(node, sources_); }
  void note(Location location, SymbolId id) { index_.mentions.emplace(location, id); }

  void each(const auto& definitions, const auto& visit) {
    for (const auto& definition : definitions) {
      scope_.clear();
      visit(definition);
    }
  }

  // One symbol for a place, however often a `for` repeats it.
  SymbolId named(K kind, const Name& word) {
    SymbolId& id = by_place_[{kind, word.location}];
    if (!id) id = index_.symbols.add({kind, std::string(word.text), word.location});
    if (kind != K::Variable) globals_.emplace(std::pair(kind, word.text), id);
    return id;
  }

  SymbolId define(K kind, const Name& word) {
    const SymbolId first = find({kind}, word.text);
    const SymbolId id = first ? first : named(kind, word);
    note(word.location, id);
    return id;
  }

  SymbolId find(Kinds kinds, std::string_view text) const {
    for (const K kind : kinds) {
      const auto found = globals_.find({kind, std::string(text)});
      if (found != globals_.end()) return found->second;
    }
    return {};
  }

  bool use(Kinds kinds, const Name& word) {
    const SymbolId id = find(kinds, word.text);
    if (const SymbolId owner = id ? index_.symbols[id].owner : SymbolId()) {
      note(part_of(word, 0, name(owner).size()).location, owner);
      note(part_of(word, name(owner).size() + 1).location, id);
    } else if (id) {
      note(word.location, id);
    } else if (const std::size_t dot = word.text.find('.'); dot != std::string_view::npos) {
      // What a type with parameters, an analysis or a `for` makes is named after it.
      const std::size_t start = word.text.starts_with('$') ? 1 : 0;
      const Name stem = part_of(word, start, dot - start);
      const SymbolId family = find({K::Class, K::Term, K::Rule}, stem.text);
      if (family) note(stem.location, family);
    }
    return static_cast<bool>(id);
  }

  void use_variant(const Name& word) {
    if (variants_.count(word.text) == 1) note(word.location, variants_.find(word.text)->second);
  }

  void bind(const Name& word) {
    if (word.text.empty() || word.text == "_") return;
    scope_.emplace_back(word.text, named(K::Variable, word));
    note(word.location, scope_.back().second);
  }

  bool use_local(const Name& word) {
    const auto found = std::find_if(scope_.rbegin(), scope_.rend(),
                                    [&](const auto& entry) { return entry.first == word.text; });
    if (found != scope_.rend()) note(word.location, found->second);
    return found != scope_.rend();
  }

  void substitutions(const Form& form) {
    if (!form.is_list()) use_local({form.word, form.location});
    for (const Form& part : form.parts) substitutions(part);
  }

  // A pattern, in which a new name is bound, or an expression.
  void term(const Node& node, bool binds) {
    const std::size_t depth = scope_.size();
    switch (node.kind) {
      case Node::Kind::Constant: use({K::Constant}, name_of(node)); return;
      case Node::Kind::Eval: spec(node.children[0]); return;
      case Node::Kind::Apply: use({K::Term, K::Class}, head(node)); break;
      case Node::Kind::Binding:
        use({K::Sort}, name_of(node.children[0]));
        term(node.children[1], binds);
        bind(name_of(node));
        return;
      case Node::Kind::At:
      case Node::Kind::Name:
        if (!use_local(name_of(node)) && binds && !node.is("true") && !node.is("false"))
          bind(name_of(node));
        break;
      default: break;
    }
    for (const Node& child : node.children) term(child, binds);
    if (node.kind == Node::Kind::Let) scope_.resize(depth);
  }

  void rule(const dsl::RuleSyntax& syntax) {
    term(syntax.left, true);
    for (const dsl::GuardSyntax& guard : syntax.guards) {
      term(guard.value, false);
      term(guard.pattern, true);
    }
    for (const Node& citation : syntax.citations) spec(citation);
    term(syntax.right, false);
  }

  void call(const Node& node) {
    const Name word = head(node);
    const Name stem = part_of(word, 0, word.text.size() - 1);
    if (word.text.ends_with('?')) return use_variant(stem);
    if (word.text.ends_with('!')) {
      if (!use_local(stem)) use({K::Macro}, stem);
      return;
    }
    const std::size_t count = node.children.size();
    const SymbolId function = find({K::Function}, word.text);
    const dsl::BuiltinInfo* builtin = dsl::find_builtin(word.text);
    if (function && arities_[function] == count) return note(word.location, function);
    if (!function && builtin != nullptr && count >= builtin->least && count <= builtin->most)
      return;
    use({K::Term, K::Function, K::Class, K::Lemma}, word);
  }

  void spec(const Node& node) {
    const std::size_t depth = scope_.size();
    std::span<const Node> rest = node.children;
    switch (node.kind) {
      case Node::Kind::Constant: use({K::Constant}, name_of(node)); break;
      case Node::Kind::Name:
        if (!use_local(name_of(node))) use({K::State, K::Class, K::Sort}, name_of(node));
        break;
      case Node::Kind::Apply: call(node); break;
      case Node::Kind::Fold:
        spec(rest[1]);
        parameter(rest[2]);
        bind(name_of(rest[0]));
        rest = rest.last(1);
        break;
      case Node::Kind::Let:
        for (; rest.size() > 1; rest = rest.subspan(1)) parameter(rest[0]);
        break;
      case Node::Kind::Arm: use_variant(name_of(node)); [[fallthrough]];
      case Node::Kind::With:
      case Node::Kind::Lambda:
        for (; rest.size() > 1; rest = rest.subspan(1)) bind(name_of(rest[0]));
        break;
      default: break;
    }
    for (const Node& child : rest) spec(child);
    scope_.resize(depth);
  }

  // `(NAME VALUE...)`, which binds its name.
  void parameter(const Node& binding) {
    for (const Node& child : binding.children) spec(child);
    bind(binding.kind == Node::Kind::Apply ? head(binding) : name_of(binding));
  }

  // The `{ty}` in an operator's text.
  void placeholders(const Node& text) {
    const Name whole = {sources_.text(text.location), text.location};
    for (std::size_t at = 0; (at = whole.text.find('{', at)) != std::string_view::npos;) {
      ++at;
      use_local(part_of(whole, at, whole.text.find('}', at) - at));
    }
  }

  void operator_(const dsl::OperatorSyntax& syntax) {
    for (const Node& clause : syntax.clauses) {
      if (clause.text != "infer") continue;
      for (const Node& binding : clause.children) parameter(binding);
    }
    for (const Node& binding : syntax.parameters) parameter(binding);
    for (const Name& result : syntax.results) {
      if (!use_local(result)) use({K::Constant}, result);
    }
    for (const Node& clause : syntax.clauses) {
      if (clause.text == "infer") continue;
      if (clause.text == "loads" && !clause.children.empty()) bind(name_of(clause.children[0]));
      for (const Node& part : clause.children) {
        if (part.kind == Node::Kind::String) placeholders(part);
        if (clause.text == "commutative" && part.kind == Node::Kind::Apply) use_local(head(part));
        spec(part);
      }
    }
  }

  void define_form(const dsl::FormSyntax& form) {
    static const std::map<std::string_view, K> kinds = {
        {"ir", K::Sort},       {"class", K::Class},   {"analysis", K::Term}, {"macro", K::Macro},
        {"state", K::State},   {"scratch", K::State}, {"form", K::Theory},   {"ruleset", K::Theory},
        {"term", K::Theory},   {"sketch", K::Theory}, {"goal", K::Theory},   {"proof", K::Theory},
        {"theorem", K::Theory}};
    const std::string_view keyword = form.keyword.text;
    const std::vector<Name>& words = form.words;
    if (kinds.contains(keyword)) define(kinds.at(keyword), words[0]);
    if (keyword == "irtype") define(form.parts.size() > 1 ? K::Class : K::Constant, words[0]);
    if (keyword == "ir" && words.size() > 1) define(K::Sort, words[1]);
    if (keyword == "extern" && words[0].text == "const" && words.size() > 1)
      define(K::Constant, words[1]);
  }

  void words_of(const dsl::FormSyntax& form) {
    const std::string_view keyword = form.keyword.text;
    const std::vector<Name>& words = form.words;
    for (std::size_t i = 0; i < words.size(); ++i) {
      const bool is_last = i + 1 == words.size();
      if (keyword == "spec" || keyword == "macro") {
        if (i > 0) bind(words[i]);
        if (i == 0 && keyword == "spec") use({K::Term}, words[i]);
      } else if (keyword == "extern") {
        if (words[0].text == "const" ? is_last : i + 2 == words.size())
          use({words[0].text == "const" ? K::Sort : K::Term}, words[i]);
      } else if (keyword == "attr") {
        if (is_last) use({i == 0 ? K::Term : K::Rule}, words[i]);
      } else {
        plain_word(keyword, i, words[i]);
      }
    }
  }

  void plain_word(std::string_view keyword, std::size_t i, const Name& word) {
    if (keyword == "convert") use({i < 2 ? K::Sort : K::Term}, word);
    if (keyword == "irtype" && i == 1) use({K::Sort}, word);
    if (keyword == "model") use({K::Sort, K::Constant}, word);
    if (keyword == "instantiate" || keyword == "reject") use({i == 0 ? K::Term : K::Theory}, word);
    if (keyword == "ruleset") use({K::Theory, K::Rule, K::Term}, word);
    if (keyword == "class" || keyword == "represent" || keyword == "approximate")
      use({K::Constant, K::Class}, word);
  }

  void theory(const Node& node) {
    if (node.kind == Node::Kind::Apply) use({K::Term}, head(node));
    if (node.kind == Node::Kind::Constant) use({K::Constant}, name_of(node));
    if (node.kind == Node::Kind::Name) use({K::Theory}, name_of(node));
    for (const Node& child : node.children) theory(child);
  }

  void theory_clause(const Node& clause) {
    const bool is_step = clause.text == "by" || clause.text == "back";
    for (const Node& child : clause.children) {
      const bool names_rules = clause.text == "rules" || clause.text == "cost" ||
                               (is_step && &child == clause.children.data());
      if (names_rules && child.kind == Node::Kind::Name) {
        use({K::Theory, K::Rule, K::Term}, name_of(child));
      } else {
        theory(child);
      }
    }
  }

  void analysis_clause(const Node& clause) {
    for (const Node& child : clause.children) {
      if (clause.text == "merge" && &child != &clause.children.back()) {
        bind(name_of(child));
      } else if (clause.text == "fact") {
        for (const Node& part : child.children) spec(part);
      } else {
        spec(child);
      }
    }
  }

  void form(const dsl::FormSyntax& syntax) {
    words_of(syntax);
    const std::string_view keyword = syntax.keyword.text;
    for (const Node& part : syntax.parts) {
      if (keyword == "term" || keyword == "sketch") {
        theory(part);
      } else if (keyword == "goal" || keyword == "theorem" || keyword == "proof") {
        theory_clause(part);
      } else if (part.kind == Node::Kind::Binding ||
                 (keyword == "irtype" && &part != &syntax.parts.back())) {
        parameter(part);
      } else if (keyword == "analysis") {
        analysis_clause(part);
      } else if (keyword == "macro" || keyword == "irtype" || keyword == "scratch") {
        spec(part);
      } else if (keyword != "attr") {
        for (const Node& child : part.children) spec(child);
      }
    }
  }

  const Sources& sources_;
  const dsl::Syntax& syntax_;
  Index& index_;
  std::map<std::pair<K, std::string>, SymbolId> globals_;
  std::map<std::pair<K, Location>, SymbolId> by_place_;
  std::multimap<std::string_view, SymbolId> variants_;  // By their own part of the name.
  std::map<SymbolId, std::size_t> arities_;
  std::vector<std::pair<std::string_view, SymbolId>> scope_;
};

}  // namespace

Index::Index(const dsl::Program& program, Layout& layout) {
  Indexer indexer(program, *this);
  indexer.define_all();
  indexer.use_all();
  for (std::size_t i = 0; i < program.sources.size(); ++i) {
    for (const Form& form : layout.outline(FileId(i)).forms) indexer.repetition(form);
  }
}

std::optional<Location> Index::name_at(FileId file, std::uint32_t offset) const {
  const auto after = mentions.lower_bound({{file, offset + 1, 0}, SymbolId(0)});
  if (after == mentions.begin()) return std::nullopt;
  const Location at = std::prev(after)->first;
  return at.file == file && offset <= at.offset + at.length ? std::optional(at) : std::nullopt;
}

std::set<SymbolId> Index::symbols_of(Location name) const {
  std::set<SymbolId> found;
  std::set<Location> places = {name};
  for (std::size_t known = 0; std::exchange(known, places.size()) != places.size();) {
    for (const auto& [place, symbol] : mentions) {
      if (places.contains(place)) found.insert(symbol);
    }
    for (const auto& [place, symbol] : mentions) {
      if (found.contains(symbol)) places.insert(place);
    }
  }
  return found;
}

}  // namespace skerry::lsp
