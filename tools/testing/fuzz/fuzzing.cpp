// libFuzzer's entry points.
#include "fuzzing.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <set>

#include "conformance/data/files/files.h"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

namespace ulpine::fuzz {
namespace {
namespace fs = std::filesystem;

bool inputsAreSafetensors = false;

std::string saveDictionary(std::vector<std::string> words) {
  words.insert(words.end(), {"-1", "1e999", "2147483648", "4294967295", "4294967296",
                             "9223372036854775808", "18446744073709551615", "\xEF\xBB\xBF"});
  std::string text;
  for (const std::string& word : words) {
    text += '"';
    for (const unsigned char byte : word) text += fmt::format("\\x{:02x}", byte);
    text += "\"\n";
  }
  save(scratch() / "words", text);
  return scratch() / "words";
}

std::string saveSeeds(const std::vector<std::string>& seeds) {
  const fs::path folder = scratch() / "seeds";
  create_directory(folder);
  for (std::size_t i = 0; i < seeds.size(); ++i) save(folder / std::to_string(i), seeds[i]);
  return folder;
}

}  // namespace

void require(bool holds, const char* property) {
  if (holds) return;
  dprintf(STDERR_FILENO, "This does not hold: %s\n", property);
  std::abort();
}

const fs::path& scratch() {
  static const struct Folder {
    fs::path path;
    ~Folder() { remove_all(path); }
  } folder{[] {
    std::string name = fs::temp_directory_path() / "ulpine-fuzz-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "a temporary folder can be made");
    return name;
  }()};
  return folder.path;
}

void save(const fs::path& path, std::string_view contents) {
  remove(path);  // Some file systems wait for the disk when a file is overwritten.
  require(bool(std::ofstream(path, std::ios::binary) << contents << std::flush), "a file is saved");
}

std::vector<std::string> samples(const std::string& folder) {
  std::set<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry);
  }
  std::vector<std::string> contents(paths.size());
  std::ranges::transform(paths, contents.begin(), [](const auto& path) { return readFile(path); });
  return contents;
}

/// Adds the dictionary and the seeds to the command line, unless that names inputs to replay.
extern "C" int LLVMFuzzerInitialize(int* count, char*** given) {
  static std::vector<std::string> arguments(*given, *given + *count);
  const auto isFile = [](const std::string& argument) { return fs::is_regular_file(argument); };
  if (std::any_of(arguments.begin() + 1, arguments.end(), isFile)) return 0;
  const auto [seeds, words, safetensors] = start();
  inputsAreSafetensors = safetensors;
  // With a mutator of ours, libFuzzer would otherwise try its longest inputs from the start.
  arguments.insert(arguments.begin() + 1, {"-dict=" + saveDictionary(words), "-len_control=100"});
  arguments.push_back(saveSeeds(seeds));
  static std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  *count = int(arguments.size());
  *given = pointers.data();
  // libFuzzer counts only wall time. This has it stop in good order at `ulimit -S -t`.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  test({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  std::uint64_t length = 0;
  if (inputsAreSafetensors && size >= sizeof length) std::memcpy(&length, data, sizeof length);
  if (length == 0 || length > size - sizeof length || size > room || seed % 4 == 0) {
    return LLVMFuzzerMutate(data, size, room);
  }
  char* const header = data + sizeof length;
  const std::string tensors(header + length, data + size);
  length = LLVMFuzzerMutate(header, length, room - sizeof length - tensors.size());
  std::memcpy(data, &length, sizeof length);
  return std::ranges::copy(tensors, header + length).out - data;
}

}  // namespace ulpine::fuzz
