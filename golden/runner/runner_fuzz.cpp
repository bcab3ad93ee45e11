// The input is read both as a suite's index and as a case, which is then run on plain memory.
#include <unistd.h>
#include <algorithm>
#include <csetjmp>
#include <cstring>
#include <list>
#include <optional>
#include <sstream>
#include <utility>

#include "conformance/data/errors.h"
#include "conformance/data/files/safetensors.h"
#include "fuzzing.h"
#include "kernels/backend.h"

extern "C" {
#include "device.h"
#include "folder.h"
}

namespace {

std::list<std::vector<char>> buffers;

char* memoryOf(const ulpine_region* at) { return reinterpret_cast<char*>(at->buffer) + at->offset; }

}  // namespace

/// Its kernels do nothing.
const ulpine_backend* ulpine_backend_entry() {
  static const ulpine_backend table = [] {
    ulpine_backend b{sizeof b, ULPINE_BACKEND_VERSION, "idle"};
    b.last_error = [] { return "too large"; };
    const auto succeed = [](auto...) -> ulpine_status { return ULPINE_OK; };
    const auto ignore = [](auto...) {};
    b.open = succeed, b.supports = succeed, b.run = succeed, b.finish = succeed;
    b.close = ignore, b.describe = ignore, b.free = ignore;
    b.allocate = [](auto, std::uint64_t bytes, auto, ulpine_buffer** buffer) -> ulpine_status {
      if (bytes > 3 * std::uint64_t(chunkBytes)) return ULPINE_UNAVAILABLE;
      *buffer = reinterpret_cast<ulpine_buffer*>(buffers.emplace_back(bytes).data());
      return ULPINE_OK;
    };
    b.upload = [](auto, const ulpine_region* to, const void* from) -> ulpine_status {
      std::memcpy(memoryOf(to), from, to->bytes);
      return ULPINE_OK;
    };
    b.download = [](auto, const ulpine_region* from, void* to) -> ulpine_status {
      std::memcpy(to, memoryOf(from), from->bytes);
      return ULPINE_OK;
    };
    return b;
  }();
  return &table;
}

namespace ulpine::fuzz {
namespace {

/// Runs `step`, which holds nothing with a destructor. False if the runner stops in it.
bool completes(auto step) {
  static std::jmp_buf stopped;
  static std::array<char, 3 * std::size_t(pathBytes)> said;
  static FILE* const log = fmemopen(said.data(), said.size(), "w");
  std::fseek(log, 0, SEEK_SET);
  FILE* const terminal = std::exchange(stderr, log);
  runnerBeforeStop = [] { std::longjmp(stopped, 1); };
  if (setjmp(stopped) == 0) {
    step();
    stderr = terminal;
    return true;
  }
  stderr = terminal;
  std::fflush(log);
  const std::string_view line(said.data(), std::ftell(log));
  require(std::ranges::count_if(line, [](unsigned char c) { return c < ' '; }) == 1,
          "a complaint is one line that is safe to print");
  return false;
}

/// What docs/boards.md says that an index lists, if it is well formed.
std::optional<std::vector<std::string>> idsOf(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::istringstream lines{std::string(text)};
  std::vector<std::string> ids;
  const auto allowed = [](unsigned char c) { return std::isalnum(c) || c == '_' || c == '-'; };
  for (std::string id; std::getline(lines, id);) {
    if (id.ends_with('\r')) id.pop_back();
    if (id.size() > maxIdBytes || !std::ranges::all_of(id, allowed)) return std::nullopt;
    if (!id.empty()) ids.push_back(id);
  }
  return ids;
}

void checkIndex(std::string_view input) {
  save(scratch() / "index.txt", input);
  static Index index;
  std::vector<std::string> ids;
  const bool accepted = completes([&] {
    for (runnerOpenIndex(&index, scratch().c_str(), 0); runnerNextId(&index);) {
      ids.emplace_back(index.id);
    }
  });
  if (!accepted) runnerClose(&index.file);
  require((accepted ? std::optional(ids) : std::nullopt) == idsOf(input),
          "an index gives its ids, and none that could leave the folder");
}

/// The runner is not as strict about JSON, so this may fail where it did not.
std::optional<Safetensors> readAsJudge(const std::filesystem::path& path) {
  try {
    return readSafetensors(path);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void checkAnswer(const ::Case& testCase, std::string_view input) {
  const auto given = readAsJudge(testCase.file.path);
  const auto answer = readAsJudge(scratch() / "out/runner.draft");
  require(answer.has_value(), "the judge can read an answer");
  const auto textOf = [](const Tensor& tensor) {
    return std::string_view(reinterpret_cast<const char*>(tensor.bytes().data()),
                            tensor.bytes().size());
  };
  for (const Operand& operand : std::span(testCase.operands, testCase.operandCount)) {
    const std::string before = operand.read
                                   ? std::string(input.substr(operand.offset, operand.bytes))
                                   : std::string(operand.bytes, '\xff');
    require(!given || !operand.read || textOf(given->tensors.at(operand.name)) == before,
            "the runner and the judge read the same tensors");
    require(answer->tensors.contains(operand.name) == operand.written, "outputs are answered");
    require(!operand.written || textOf(answer->tensors.at(operand.name)) == before,
            "a kernel that does nothing changes nothing");
  }
}

void checkCase(std::string_view input) {
  static const std::string out = scratch() / "out";
  static const ::Device device = [] {
    runnerOpenFolder(out.c_str());
    ::Device opened;
    runnerOpenDevice(&opened, "");
    return opened;
  }();
  save(scratch() / "case.safetensors", input);
  static ::Case testCase;
  if (completes([] { runnerOpenCase(&testCase, scratch().c_str(), "case"); })) {
    Outcome outcome{};
    bool lost = false;
    require(completes([&] { outcome = runnerRunCase(&device, &testCase, &lost); }),
            "a case that parses can be run");
    require(outcome.kind != faulted, "a kernel that does nothing is no fault");
    if (outcome.kind == answered) checkAnswer(testCase, input);
    buffers.clear();
  }
  runnerClose(&testCase.file);
}

}  // namespace

Start start() {
  Start start{.seeds = samples("golden/formats/suite-1/inputs"),
              .words = {" y:out:F16:3x0", " z:out:BF16:40000", ":inout:", "x1", " 0", " 3f800000",
                        "\\u0041", "\\u0000", "\\n", R"("k":"v",)", "\r\n", "../",
                        R"("e":{"dtype":"F32","shape":[0],"data_offsets":[0,0]},)"},
              .safetensors = true};
  for (const std::string& vector : samples("golden/vectors/inputs")) {
    if (vector.size() < 700) start.seeds.push_back(vector);
  }
  start.seeds.push_back("\xEF\xBB\xBF" + std::string(maxIdBytes, 'a') + "\r\n\r\nb");
  return start;
}

void test(std::string_view input) {
  checkIndex(input);
  checkCase(input);
}

}  // namespace ulpine::fuzz
