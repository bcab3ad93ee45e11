#include "conformance/data/files/outputs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <optional>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"

namespace ulpine {
namespace {

namespace fs = std::filesystem;
using Kind = Output::Kind;

/// How to tell a kind of file from its first few kilobytes, even once it has been reformatted.
struct Look {
  const char* name;
  std::string_view start;
  std::vector<std::string_view> has;
  std::string_view lacks;
};

Look lookOf(Kind kind) {
  const std::vector<std::string_view> report{R"("format")", R"("bounds")", R"("effort")"};
  switch (kind) {
    case Kind::report: return {"JSON report", "{", report};
    case Kind::mergedReport: return {"JSON report of a whole run", "{", report, R"("origin")"};
    case Kind::junit: return {"JUnit report", "<?xml", {R"(<testsuite name="ulpine")"}};
    case Kind::page: return {"HTML report", "<!doctype html>", {"<title>ulpine: "}};
    case Kind::comparison: return {"comparison", "### ulpine: "};
    case Kind::findings: return {"probe", "{", {R"("driver")", R"("arithmetic")"}, R"("digest")"};
    case Kind::benchmark: return {"benchmark", "{", {R"("format")", R"("peers")", R"("limits")"}};
    default: return {"file of logits", "", {R"("logits":{)", R"("tokens":{)"}, R"("sampled")"};
  }
}

bool hasLook(const fs::path& file, const Look& look) {
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) return false;
  std::string head(4096, '\0');
  head.resize(std::ifstream(file, std::ios::binary).read(head.data(), std::ssize(head)).gcount());
  head.erase(0, head.find_first_not_of("\uFEFF \r\n"));
  const auto has = [&](std::string_view text) { return head.find(text) != std::string::npos; };
  return head.starts_with(look.start) && std::ranges::all_of(look.has, has) &&
         (look.lacks.empty() || !has(look.lacks));
}

bool isFolder(const Output& output) {
  return output.kind == Kind::newFolder || output.kind == Kind::replayFolder;
}

/// An output that is never written, or is never replaced, can harm nothing.
bool isHarmless(const Output& output) {
  return output.path.empty() ? output.kind != Kind::newFolder
                             : !isFolder(output) && isStream(output.path);
}

std::optional<fs::path> certificateAround(fs::path path) {
  const Look sealed{"certificate", "{", {R"("binaries": {)"}};
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (hasLook(path / "certificate.json", sealed)) return path;
  }
  return std::nullopt;
}

/// Whether `output` would stand in the place of `other`, or inside it.
bool collides(const Output& output, const Output& other) {
  const fs::path ours = destinationOf(output.path), theirs = destinationOf(other.path);
  if (other.kind == Kind::replayFolder) return ours == theirs;
  return isWithin(ours, theirs);
}

/// Why `output` may not be written; empty if it may.
std::string objectionTo(const Output& output, const std::vector<Output>& outputs,
                        const std::vector<std::string>& inputs) {
  const fs::path& path = output.path;
  if (path.empty()) return "the name of the folder to write is empty";
  const std::string name = path.string();
  for (const Output& other : outputs) {
    if (&other == &output || other.path.empty() || isHarmless(other) || !collides(output, other))
      continue;
    return fmt::format("{} is taken by {} {}: write it elsewhere", name, other.flag,
                       other.path.string());
  }
  if (const auto folder = certificateAround(destinationOf(path))) {
    return fmt::format("{} is inside the certificate {}, which is sealed: write it elsewhere", name,
                       folder->string());
  }
  // Of kernel.py:function or kernel.toml:1, the file. `--json kernel.c` must not swallow a target.
  for (std::size_t colon = 0; (colon = name.find(':', colon + 1)) != std::string::npos;) {
    if (std::error_code ignored; fs::is_regular_file(name.substr(0, colon), ignored))
      return fmt::format("it takes a name to write to, and {} is a target", name);
  }
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return "";
  if (isFolder(output))
    return fs::is_directory(path) ? "" : fmt::format("it takes a folder, and {} is a file", name);
  if (fs::is_directory(path)) return fmt::format("cannot write {}: it is a folder", name);
  if (std::ranges::any_of(inputs, [&](auto& input) { return isSameFile(input, path); }))
    return fmt::format("it would replace {}, which this command reads", name);
  if (isSameFile(path, "/dev/stdout") || isSameFile(path, "/dev/stderr"))
    return fmt::format("it would replace {}, to which this command prints", name);
  const Look look = lookOf(output.kind);
  if (fs::is_empty(path) || hasLook(path, look)) return "";
  return fmt::format("it would replace {}, which is no {} of ulpine's: remove it, or name another",
                     name, look.name);
}

/// Gives the first objection.
std::string clear(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  std::string first;
  for (const Output& output : outputs) {
    if (isHarmless(output)) continue;
    std::string objection = objectionTo(output, outputs, inputs);
    std::error_code error;
    if (objection.empty() && !isFolder(output) && hasLook(output.path, lookOf(output.kind)))
      fs::remove(destinationOf(output.path), error);
    if (error)
      objection = fmt::format("cannot write {}: {}", output.path.string(), error.message());
    if (first.empty() && !objection.empty()) first = output.flag + ": " + objection;
  }
  return first;
}

}  // namespace

/// The lock needs no file, and ends with its process.
class Reservation::Folder {
 public:
  explicit Folder(const Output& output) : path_(destinationOf(output.path)) {
    const auto refuse = [&](const std::string& why) {
      close(descriptor_);
      throw InputError(fmt::format("{} {}", output.path.string(), why));
    };
    std::error_code error;
    made_ = fs::create_directories(path_, error);
    descriptor_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor_ < 0)
      refuse("cannot be written: " + (error ? error.message() : strerror(errno)));
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      refuse("is being written by another run; name another folder");
    if (!fs::is_empty(path_)) refuse("is not an empty folder; remove it, or name another");
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() {
    if (made_) rmdir(path_.c_str());  // Only if nothing was written.
    close(descriptor_);
  }

 private:
  fs::path path_;
  bool made_ = false;
  int descriptor_ = -1;
};

Reservation::Reservation(const std::vector<Output>& outputs,
                         const std::vector<std::string>& inputs) {
  if (const std::string why = clear(outputs, inputs); !why.empty()) throw InputError(why);
  for (const Output& output : outputs) {
    if (output.kind == Kind::newFolder) folders_.emplace_back(output);
    // A place that cannot be written should show now, and not after the work.
    if (!isFolder(output) && !isHarmless(output)) const AtomicFile trial(output.path);
  }
}

Reservation::~Reservation() = default;

void removeEarlier(const std::vector<Output>& outputs, const std::vector<std::string>& inputs) {
  clear(outputs, inputs);
}

}  // namespace ulpine
