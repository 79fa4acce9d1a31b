#include "compiler/lsp/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <deque>

#include "compiler/lsp/features.hpp"
#include "dsl/formatter.hpp"
#include "support/files.hpp"
#include "support/uri.hpp"

namespace skerry::lsp {
namespace {

namespace json = boost::json;
using json::array;
using json::object;
using json::value;

enum ErrorCode : int {
  not_json = -32700,
  invalid_request = -32600,
  unknown_method = -32601,
  invalid_parameters = -32602,
  not_initialized = -32002,
  request_failed = -32803,
};

// For each `Symbol::Kind`, the protocol's nearest kind of completion, and of symbol.
constexpr std::array<std::pair<int, int>, 11> protocol_kinds = {{{4, 9},
                                                                 {22, 23},
                                                                 {7, 5},
                                                                 {21, 14},
                                                                 {3, 12},
                                                                 {3, 12},
                                                                 {3, 12},
                                                                 {6, 13},
                                                                 {2, 6},
                                                                 {9, 2},
                                                                 {6, 13}}};
constexpr int keyword_kind = 14;

constexpr std::string_view capabilities = R"({
  "positionEncoding": "utf-16",
  "textDocumentSync": {"openClose": true, "change": 2, "save": true},
  "completionProvider": {"triggerCharacters": ["(", "$"]},
  "renameProvider": {"prepareProvider": true},
  "hoverProvider": true, "definitionProvider": true, "referencesProvider": true,
  "documentHighlightProvider": true, "documentSymbolProvider": true,
  "documentFormattingProvider": true, "inlayHintProvider": true})";

std::string text_of(const value& string) { return std::string(string.as_string()); }

// Null if any step of the JSON pointer is missing.
const value& optional_part(const value& whole, std::string_view pointer) {
  static const value none;
  json::error_code error;
  const value* found = whole.find_pointer(pointer, error);
  return found != nullptr ? *found : none;
}

// A document that is no file is taken for one in a folder that does not exist.
Path path_of(const value& uri) {
  std::string_view text = uri.as_string();
  if (!text.starts_with("file:"))
    return Path("/dev/null") / percent_encoded(text, [](char c) { return c == '/' || c == '.'; });
  text.remove_prefix(text.starts_with("file://") ? std::min(text.find('/', 7), text.size()) : 5);
  const Path path = dsl::identity_of(percent_decoded(text));
  return path.has_filename() ? path : path.parent_path();
}

Point point_of(const value& point) {
  return {point.at("line").to_number<unsigned>(), point.at("character").to_number<unsigned>()};
}

value to_json(Point point) { return object{{"line", point.line}, {"character", point.character}}; }
value to_json(Range range) {
  return object{{"start", to_json(range.start)}, {"end", to_json(range.end)}};
}

// The lines that differ, in the old text and in the new.
std::pair<Range, Range> difference(std::string_view before, std::string_view after) {
  const std::size_t start = std::ranges::mismatch(before, after).in1 - before.begin();
  std::size_t same = 0;
  while (start + same < std::min(before.size(), after.size()) &&
         before[before.size() - same - 1] == after[after.size() - same - 1])
    ++same;
  const auto range = [&](std::string_view text) {
    const Lines lines(text);
    return Range{lines.point(start), lines.point(text.size() - same)};
  };
  return {range(before), range(after)};
}

}  // namespace

class Server::State {
 public:
  State(std::string_view version, std::function<void(std::string_view)> send)
      : version_(version), send_(std::move(send)) {}

  void receive(std::string_view text) {
    json::error_code error;
    json::parse_options options;
    options.max_depth = 256;
    const value message = json::parse(text, error, {}, options);
    if (error) return refuse(nullptr, not_json, error.message());
    const value& method = optional_part(message, "/method");
    const value& id = optional_part(message, "/id");
    // An answer to a request of ours needs nothing more.
    if (!method.is_string() && id.is_null()) return refuse(id, invalid_request, "it has no method");
    if (!method.is_string()) return;
    try {
      dispatch(method.as_string(), id, optional_part(message, "/params"));
    } catch (const Failure& failure) {
      if (!id.is_null()) refuse(id, request_failed, failure.what());
    } catch (const std::exception&) {
      const std::string why = fmt::format("the parameters of {} are ill formed", text_of(method));
      id.is_null() ? warn(why) : refuse(id, invalid_parameters, why);
    }
  }

  std::optional<Job> start_review() {
    if (running || due_.empty()) return std::nullopt;
    running = due_.front();
    due_.pop_front();
    Board& board = boards_[*running];
    board.start_review();
    return Job{*running, workspace_.texts(), board.edited()};
  }

  void apply(Update update) {
    const bool has_verdicts = update.stage == Stage::Proofs;
    boards_[*running].apply(std::move(update));
    publish();
    if (has_verdicts && refreshes_hints_)
      send({{"id", ++requests_}, {"method", "workspace/inlayHint/refresh"}});
  }

  void warn(const std::string& text) {
    send({{"method", "window/showMessage"}, {"params", object{{"type", 2}, {"message", text}}}});
  }

  std::optional<int> exit_status;
  std::optional<Files> running;

 private:
  struct Document {
    std::string uri;
    value version;
    Files program{};
  };
  enum class Phase : std::uint8_t { Starting, Serving, ShutDown };

  void send(object message) {
    message["jsonrpc"] = "2.0";
    send_(valid_utf8(serialize(message)));
  }

  void refuse(const value& id, ErrorCode code, std::string_view why) {
    send({{"id", id}, {"error", object{{"code", int{code}}, {"message", why}}}});
  }

  void dispatch(std::string_view method, const value& id, const value& parameters) {
    static const std::map<std::string_view, value (State::*)(const value&)> handlers = {
        {"initialize", &State::initialize},
        {"shutdown", &State::shut_down},
        {"textDocument/didOpen", &State::open},
        {"textDocument/didChange", &State::change},
        {"textDocument/didClose", &State::close},
        {"textDocument/didSave", &State::survey},
        {"workspace/didChangeWatchedFiles", &State::survey},
        {"textDocument/hover", &State::hover},
        {"textDocument/definition", &State::definition},
        {"textDocument/references", &State::references},
        {"textDocument/documentHighlight", &State::highlights},
        {"textDocument/prepareRename", &State::prepare_rename},
        {"textDocument/rename", &State::rename},
        {"textDocument/completion", &State::completion},
        {"textDocument/documentSymbol", &State::symbols},
        {"textDocument/formatting", &State::formatting},
        {"textDocument/inlayHint", &State::hints}};
    if (method == "exit") exit_status = phase_ == Phase::ShutDown ? 0 : 1;
    const auto handler = handlers.find(method);
    const bool is_in_turn = phase_ == (method == "initialize" ? Phase::Starting : Phase::Serving);
    if (is_in_turn && handler != handlers.end()) {
      value result = (this->*handler->second)(parameters);
      if (!id.is_null()) send({{"id", id}, {"result", std::move(result)}});
    } else if (!id.is_null()) {
      refuse(id,
             is_in_turn                  ? unknown_method
             : phase_ == Phase::Starting ? not_initialized
                                         : invalid_request,
             fmt::format("{} is not served{}", method, is_in_turn ? "" : " now"));
    }
  }

  // The life of the server, and of documents.

  value initialize(const value& parameters) {
    std::vector<Path>& folders = workspace_.folders;
    if (const array* given = optional_part(parameters, "/workspaceFolders").if_array()) {
      for (const value& folder : *given) folders.push_back(path_of(folder.at("uri")));
    }
    const value& root = optional_part(parameters, "/rootUri");
    if (folders.empty() && root.is_string()) folders.push_back(path_of(root));
    if (const array* all =
            optional_part(parameters, "/initializationOptions/programs").if_array()) {
      for (const value& names : *all) {
        Files& files = workspace_.given_programs.emplace_back();
        for (const value& name : names.as_array())
          files.push_back(dsl::identity_of((folders.empty() ? "" : folders[0]) / text_of(name)));
      }
    }
    refreshes_hints_ =
        optional_part(parameters, "/capabilities/workspace/inlayHint/refreshSupport") == true;
    phase_ = Phase::Serving;
    return object{{"capabilities", json::parse(capabilities)},
                  {"serverInfo", object{{"name", "skerry"}, {"version", version_}}}};
  }

  value shut_down(const value& /*parameters*/) {
    phase_ = Phase::ShutDown;
    running.reset();
    due_.clear();
    return nullptr;
  }

  static Path document_path(const value& parameters) {
    return path_of(parameters.at("textDocument").at("uri"));
  }

  // A byte-order mark is one unit to the editor, and the sources would drop it.
  static std::string without_mark(std::string text) {
    return text.starts_with("\xef\xbb\xbf") ? text.replace(0, 3, " ") : text;
  }

  value open(const value& parameters) {
    const value& given = parameters.at("textDocument");
    const Path path = document_path(parameters);
    workspace_.set_text(path, without_mark(text_of(given.at("text"))));
    documents_[path] = {text_of(given.at("uri")), optional_part(given, "/version")};
    return survey(parameters);
  }

  value change(const value& parameters) {
    const Path path = document_path(parameters);
    Document& document = documents_.at(path);
    const std::string& old = workspace_.texts().at(path);
    std::string text = old;
    for (const value& edit : parameters.at("contentChanges").as_array()) {
      const value& range = optional_part(edit, "/range");
      const Lines lines(text);
      const std::size_t start = range.is_null() ? 0 : lines.offset(point_of(range.at("start")));
      const std::size_t end =
          range.is_null() ? text.size() : lines.offset(point_of(range.at("end")));
      text.replace(start, std::max(start, end) - start, edit.at("text").as_string());
    }
    text = without_mark(std::move(text));
    const auto [before, after] = difference(old, text);
    for (auto& entry : boards_) entry.second.edit(path, before, after);
    document.version = optional_part(parameters, "/textDocument/version");
    workspace_.set_text(path, std::move(text));
    schedule(path);
    return nullptr;
  }

  value close(const value& parameters) {
    const Path path = document_path(parameters);
    if (documents_.contains(path) && published_.erase(path) > 0) publish(path, {});
    documents_.erase(path);
    workspace_.set_text(path, std::nullopt);
    survey(parameters);
    publish();
    return nullptr;
  }

  value survey(const value& parameters) {
    workspace_.survey();
    std::set<Files> programs;
    for (auto& [path, document] : documents_)
      programs.insert(document.program = workspace_.program_of(path));
    std::erase_if(boards_, [&](const auto& entry) { return !programs.contains(entry.first); });
    for (const Files& files : programs) boards_[files];
    const value& uri = optional_part(parameters, "/textDocument/uri");
    schedule(uri.is_string() ? path_of(uri) : Path());
    return nullptr;
  }

  // Any program may hold the file that has changed. Its own goes first.
  void schedule(const Path& changed) {
    running.reset();
    due_.clear();
    const auto document = documents_.find(changed);
    for (const auto& entry : boards_) {
      const bool is_own = document != documents_.end() && document->second.program == entry.first;
      due_.insert(is_own ? due_.begin() : due_.end(), entry.first);
    }
  }

  // Diagnostics and verdicts.

  std::string uri(const Path& path) const {
    const auto open = documents_.find(path);
    return open != documents_.end() ? open->second.uri : uri_of(path.string());
  }

  value location(const Place& place) const {
    return object{{"uri", uri(place.path)}, {"range", to_json(place.range)}};
  }

  value diagnostic(const Finding& finding) const {
    object out = {{"range", to_json(finding.place.range)},
                  {"severity", finding.kind == Finding::Kind::Error ? 1 : 2},
                  {"source", "skerry"},
                  {"message", finding.message}};
    if (finding.kind == Finding::Kind::Unused) out["tags"].emplace_array().push_back(1);
    array related;
    for (const auto& [place, message] : finding.notes)
      related.push_back(object{{"location", location(place)}, {"message", message}});
    if (!related.empty()) out["relatedInformation"] = std::move(related);
    return out;
  }

  void publish(const Path& path, array diagnostics) {
    object parameters = {{"uri", uri(path)}};
    parameters["diagnostics"] = std::move(diagnostics);
    if (documents_.contains(path)) parameters["version"] = documents_.at(path).version;
    send({{"method", "textDocument/publishDiagnostics"}, {"params", std::move(parameters)}});
  }

  // An open file shows what its own program finds, and any other what all find.
  void publish() {
    std::map<Path, std::pair<value, array>> all;
    for (const auto& [path, document] : documents_) all[path].first = document.version;
    std::set<std::pair<Place, std::string_view>> shown;
    for (const auto& [files, board] : boards_) {
      for (const Finding& finding : board.findings()) {
        if (finding.kind == Finding::Kind::Verdict) continue;
        const auto open = documents_.find(finding.place.path);
        if ((open == documents_.end() || open->second.program == files) &&
            shown.emplace(finding.place, finding.message).second)
          all[finding.place.path].second.push_back(diagnostic(finding));
      }
    }
    for (const auto& entry : published_) {
      if (!all.contains(entry.first)) publish(entry.first, {});
    }
    for (const auto& [path, state] : all) {
      const auto last = published_.find(path);
      if (last == published_.end() || last->second != state) publish(path, state.second);
    }
    published_ = std::move(all);
  }

  std::vector<const Finding*> verdicts(const Path& path, const Range& lines) {
    std::vector<const Finding*> found;
    for (const Finding& finding : boards_[document(path).program].findings()) {
      if (finding.kind == Finding::Kind::Verdict && finding.place.path == path &&
          finding.place.range.shares_a_line_with(lines))
        found.push_back(&finding);
    }
    return found;
  }

  value hints(const value& parameters) {
    const Path path = document_path(parameters);
    const value& range = parameters.at("range");
    const auto found = verdicts(path, {point_of(range.at("start")), point_of(range.at("end"))});
    const Lines lines(workspace_.texts().at(path));
    array out;
    for (const Finding* verdict : found) {
      const Point end = lines.point(lines.offset({verdict->place.range.start.line, ~0U}));
      out.push_back(object{{"position", to_json(end)},
                           {"label", verdict->message + (verdict->is_stale ? "..." : "")},
                           {"tooltip", verdict->detail},
                           {"paddingLeft", true}});
    }
    return out;
  }

  // Questions about a place.

  const Document& document(const Path& path) const {
    const auto found = documents_.find(path);
    if (found == documents_.end()) throw Failure(fmt::format("{} is not open", path.string()));
    return found->second;
  }

  Cursor cursor(const value& parameters) {
    const Path path = document_path(parameters);
    Files files = document(path).program;
    // The import that put it in its program may have been edited away.
    if (!workspace_.view(files).layout.find(path)) files = {path};
    View& view = workspace_.view(files);
    const FileId file = view.layout.find(path);
    if (!file) throw Failure(fmt::format("{} has moved", path.string()));
    const value& position = optional_part(parameters, "/position");
    return {files, view, file,
            position.is_null() ? 0 : view.layout.lines(file).offset(point_of(position))};
  }

  value hover(const value& parameters) {
    const Cursor at = cursor(parameters);
    std::string text = lsp::hover(at);
    // A verdict shows on the first two words of its definition.
    const std::vector<const dsl::Form*> forms = at.forms();
    if (forms.size() > 1 && !forms.back()->is_list() &&
        forms.back() - forms.end()[-2]->parts.data() < 2) {
      const dsl::Form& list = *forms.end()[-2];
      const Place start = at.view.layout.place(list.location);
      for (const Finding* verdict : verdicts(start.path, {start.range.start, start.range.start})) {
        const Point place = verdict->place.range.start;
        const std::string_view head = list.head();
        if (!verdict->detail.empty() && place > start.range.start &&
            (head == "rule" || head == "axiom" || head == "lemma" || head == "commutative"))
          text += code_block(verdict->detail.substr(0, verdict->detail.size() - 1), "text");
      }
    }
    if (text.empty()) return nullptr;
    return object{{"contents", object{{"kind", "markdown"}, {"value", text}}}};
  }

  value locations(const auto& places) const {
    array out;
    for (const Place& place : places) out.push_back(location(place));
    return out;
  }

  value definition(const value& parameters) { return locations(definitions(cursor(parameters))); }

  value references(const value& parameters) {
    const bool with_definitions = optional_part(parameters, "/context/includeDeclaration") == true;
    return locations(lsp::references(cursor(parameters), &workspace_, with_definitions));
  }

  value highlights(const value& parameters) {
    const Path path = document_path(parameters);
    array out;
    for (const Place& place : lsp::references(cursor(parameters), nullptr, true)) {
      if (place.path == path) out.push_back(object{{"range", to_json(place.range)}});
    }
    return out;
  }

  value prepare_rename(const value& parameters) {
    const Cursor at = cursor(parameters);
    const std::optional<Location> name = at.view.index.name_at(at.file, at.offset);
    return name ? to_json(at.view.layout.place(*name).range) : nullptr;
  }

  value rename(const value& parameters) {
    const std::string name = text_of(parameters.at("newName"));
    // A file that is not open may have changed since it was read.
    workspace_.survey();
    object changes;
    for (const Place& place : lsp::rename(cursor(parameters), workspace_, name)) {
      value& edits = changes[uri(place.path)];
      if (edits.is_null()) edits.emplace_array();
      edits.get_array().push_back(object{{"range", to_json(place.range)}, {"newText", name}});
    }
    return object{{"changes", std::move(changes)}};
  }

  value completion(const value& parameters) {
    const Completions found = complete(cursor(parameters));
    array out;
    for (const Completion& item : found.items) {
      const int kind =
          item.kind ? protocol_kinds[static_cast<std::size_t>(*item.kind)].first : keyword_kind;
      out.push_back(
          object{{"label", item.name},
                 {"kind", kind},
                 {"detail", item.detail},
                 {"textEdit", object{{"range", to_json(found.range)}, {"newText", item.name}}}});
    }
    return out;
  }

  value symbols(const value& parameters) {
    const Cursor at = cursor(parameters);
    array out;
    for (const Symbol& symbol : at.view.index.symbols) {
      if (symbol.location.file != at.file || symbol.kind == Symbol::Kind::Variable) continue;
      out.push_back(object{{"name", symbol.name},
                           {"kind", protocol_kinds[static_cast<std::size_t>(symbol.kind)].second},
                           {"location", location(at.view.layout.place(symbol.location))}});
    }
    return out;
  }

  value formatting(const value& parameters) {
    const Path path = document_path(parameters);
    Sources sources;
    const FileId file = sources.add(document(path).uri, workspace_.texts().at(path));
    const std::string_view text = sources.text(file);
    Diagnostics ignored;
    const std::optional<std::string> wanted = dsl::formatted(sources, file, ignored);
    array edits;
    if (wanted && *wanted != text) {
      edits.push_back(object{{"range", to_json(Range{{}, Lines(text).point(text.size())})},
                             {"newText", *wanted}});
    }
    return edits;
  }

  std::string version_;
  std::function<void(std::string_view)> send_;
  Phase phase_ = Phase::Starting;
  bool refreshes_hints_ = false;
  std::int64_t requests_ = 0;
  Workspace workspace_;
  std::map<Path, Document> documents_;
  std::map<Files, Board> boards_;  // One for each program that has a file open.
  std::deque<Files> due_;
  std::map<Path, std::pair<value, array>> published_;  // Each file's version and diagnostics.
};

Server::Server(std::string_view version, std::function<void(std::string_view)> send)
    : state_(std::make_unique<State>(version, std::move(send))) {}
Server::~Server() = default;

void Server::receive(std::string_view message) { state_->receive(message); }
std::optional<int> Server::exit_status() const { return state_->exit_status; }
bool Server::is_reviewing() const { return state_->running.has_value(); }
std::optional<Job> Server::start_review() { return state_->start_review(); }
void Server::apply(Update update) { state_->apply(std::move(update)); }

void Server::end_review(bool has_finished) {
  if (!has_finished) {
    state_->warn(fmt::format("the check of {} was cut short; 'skerry verify' may say why",
                             state_->running->front().string()));
  }
  state_->running.reset();
}

}  // namespace skerry::lsp
