// What a fuzz target, a file x_fuzz.cpp, defines and may use. See docs/testing.md.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ulpine::fuzz {

struct Start {
  std::vector<std::string> seeds;
  /// For the mutator to insert, besides some telling numbers.
  std::vector<std::string> words;
  /// Whether inputs are safetensors, whose header's length most mutations should keep right.
  bool safetensors = false;
};

/// Each target defines these two. An exception that leaves `test` is a finding.
Start start();
void test(std::string_view input);

/// Ends the run with a finding unless `holds`.
void require(bool holds, const char* property);

/// A folder of this run's own.
const std::filesystem::path& scratch();
void save(const std::filesystem::path& path, std::string_view contents);

/// The contents of the files in a folder of the source tree, in order of name.
std::vector<std::string> samples(const std::string& folder);

}  // namespace ulpine::fuzz
