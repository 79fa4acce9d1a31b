// Presents one definition's tokens to ANTLR. Private to the parser.
#pragma once

#include <Token.h>
#include <TokenStream.h>

#include <algorithm>
#include <string>
#include <vector>

#include "dsl/lexer.hpp"

namespace skerry::dsl {

class GrammarToken final : public antlr4::Token {
 public:
  GrammarToken(const dsl::Token& token, std::size_t type, std::size_t index)
      : token_(token), type_(type), index_(index) {}

  const dsl::Token& token() const { return token_; }

  std::string getText() const override { return std::string(token_.text); }
  std::size_t getType() const override { return type_; }
  std::size_t getLine() const override { return 0; }
  std::size_t getCharPositionInLine() const override { return 0; }
  std::size_t getChannel() const override { return DEFAULT_CHANNEL; }
  std::size_t getTokenIndex() const override { return index_; }
  std::size_t getStartIndex() const override { return token_.location.offset; }
  std::size_t getStopIndex() const override { return getStartIndex() + token_.location.length; }
  antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  antlr4::CharStream* getInputStream() const override { return nullptr; }
  std::string toString() const override { return getText(); }

 private:
  dsl::Token token_;
  std::size_t type_;
  std::size_t index_;
};

class GrammarTokens final : public antlr4::TokenStream {
 public:
  void clear() {
    tokens_.clear();
    at_ = 0;
  }
  void add(const dsl::Token& token, std::size_t type) {
    tokens_.emplace_back(token, type, tokens_.size());
  }

  antlr4::Token* LT(ssize_t k) override {
    const ssize_t index = static_cast<ssize_t>(at_) + (k > 0 ? k - 1 : k);
    return index < 0 ? nullptr : get(index);
  }
  // The last token marks the end, and stands for everything past it.
  antlr4::Token* get(std::size_t index) const override {
    return &tokens_[std::min(index, tokens_.size() - 1)];
  }
  std::size_t LA(ssize_t k) override { return LT(k)->getType(); }
  void consume() override { ++at_; }
  ssize_t mark() override { return 0; }
  void release(ssize_t /*marker*/) override {}
  std::size_t index() override { return at_; }
  void seek(std::size_t index) override { at_ = index; }
  std::size_t size() override { return tokens_.size(); }

  // Messages are made from tokens, never from ANTLR's text.
  antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  std::string getSourceName() const override { return {}; }
  std::string getText() override { return {}; }
  std::string getText(const antlr4::misc::Interval& /*interval*/) override { return {}; }
  std::string getText(antlr4::RuleContext* /*context*/) override { return {}; }
  std::string getText(antlr4::Token* /*start*/, antlr4::Token* /*stop*/) override { return {}; }

 private:
  mutable std::vector<GrammarToken> tokens_;  // ANTLR's interface has no const tokens.
  std::size_t at_ = 0;
};

}  // namespace skerry::dsl
