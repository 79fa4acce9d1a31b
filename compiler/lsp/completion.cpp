// What may be written at a place. The definition there is seldom whole, so only its outline is
// used.
#include <algorithm>

#include "compiler/driver/compilation.hpp"
#include "compiler/lsp/features.hpp"
#include "dsl/builtins.hpp"
#include "dsl/parser.hpp"

namespace skerry::lsp {
namespace {

using dsl::Form;
using K = Symbol::Kind;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

class Completer {
 public:
  explicit Completer(const Cursor& cursor) : cursor_(cursor), lists_(cursor.forms()) {
    if (!lists_.empty() && !lists_.back()->is_list()) {
      word_ = lists_.back();
      lists_.pop_back();
    }
    // A cursor just before a `(` is outside that list.
    if (!lists_.empty() && lists_.back()->location.offset == cursor.offset) lists_.pop_back();
    const std::uint32_t start = word_ != nullptr ? word_->location.offset : cursor.offset;
    out_.range = cursor.view.layout.place({cursor.file, start, cursor.offset - start}).range;
    // The body of a `for` is definitions again.
    while (lists_.size() > 1 && lists_[0]->head() == "for" &&
           lists_[1] - lists_[0]->parts.data() > 2) {
      repetitions_.push_back(lists_[0]);
      lists_.erase(lists_.begin());
    }
  }

  Completions run() {
    if (lists_.empty() || is_in_comment()) return out_;
    const Form& list = *lists_.back();
    const bool is_head = list.parts.empty() || word_ == list.parts.data() ||
                         cursor_.offset < list.parts[0].location.offset;
    const std::string_view keyword = lists_[0]->head();
    if (is_head && lists_.size() == 1) {
      for (const std::string_view word : dsl::keywords(true)) add({std::string(word), {}});
      return out_;
    }
    for (const Form* repetition : repetitions_) add_words(repetition->parts[1], true);
    if (keyword == "import") {
      add_libraries();
    } else if (is_among(keyword, {"decl", "type", "convert", "extern", "attr", "class"})) {
      add_symbols({K::Sort, K::Class, K::Constant});
      if (lists_.size() == 1 && keyword != "decl") add_symbols({K::Term});
    } else if (is_head) {
      add_heads(keyword);
    } else {
      add_words(*lists_[0], false);
      add_symbols({K::Constant});
      if (!is_among(keyword, {"rule", "axiom", "test"})) add_symbols({K::Class, K::Sort, K::State});
    }
    return out_;
  }

 private:
  bool is_in_comment() const {
    return std::ranges::any_of(
        cursor_.view.layout.outline(cursor_.file).comments, [&](Location at) {
          return at.offset < cursor_.offset && cursor_.offset <= at.offset + at.length;
        });
  }

  void add(Completion item) {
    if (offered_.insert(item.name).second) out_.items.push_back(std::move(item));
  }

  void add_symbols(std::initializer_list<K> kinds) {
    for (const Symbol& symbol : cursor_.view.index.symbols) {
      if (std::ranges::count(kinds, symbol.kind) > 0)
        add({symbol.name, symbol.kind, signature(cursor_.view, symbol)});
    }
  }

  // The names that are likely to be variables: all but the heads of lists, unless those bind.
  void add_words(const Form& form, bool with_heads) {
    if (form.kind == dsl::Token::Kind::Name && &form != word_ && form.word != "_")
      add({std::string(form.word), K::Variable});
    const bool is_definition = &form == lists_[0];
    const bool has_parameters = is_definition && is_among(form.head(), {"op", "fn", "lemma"});
    for (std::size_t i = with_heads ? 0 : 1; i < form.parts.size(); ++i) {
      if (is_definition && i == 1 && !form.parts[i].is_list()) continue;
      add_words(form.parts[i],
                with_heads || (has_parameters && i == 2) || (form.head() == "let" && i == 1));
    }
  }

  void add_heads(std::string_view keyword) {
    const auto is_inside = [&](std::initializer_list<std::string_view> heads) {
      return std::any_of(lists_.begin(), lists_.end() - 1,
                         [&](const Form* list) { return is_among(list->head(), heads); });
    };
    const bool is_site = is_inside({"where", "eval"});
    if (is_inside({"using"})) add_symbols({K::Lemma});
    if (is_site || is_among(keyword, {"op", "fn", "lemma", "spec", "macro", "analysis"})) {
      add_symbols({K::Function});
      for (const dsl::BuiltinInfo& info : dsl::builtins())
        add({std::string(info.name), K::Function, "built in"});
      if (!is_site && keyword != "spec") return;
    }
    add_symbols({K::Term, K::Class});
    if (is_site) return;
    for (const char* word : {"and", "or", "let", "eval"}) add({word, {}});
    if (lists_.size() > 2) return;
    for (const char* word : {"where", "if-let", "if", "using", "assume"}) add({word, {}});
  }

  void add_libraries() {
    std::error_code ignored;
    for (const auto& entry :
         std::filesystem::directory_iterator(driver::library_directory(), ignored))
      add({entry.path().filename().string(), K::Theory, "a library"});
  }

  const Cursor& cursor_;
  std::vector<const Form*> lists_;  // From the definition to the innermost.
  std::vector<const Form*> repetitions_;
  const Form* word_ = nullptr;  // The one being typed.
  Completions out_;
  std::set<std::string> offered_;
};

}  // namespace

Completions complete(const Cursor& cursor) { return Completer(cursor).run(); }

}  // namespace skerry::lsp
