#include "conformance/targets/adapters/opencl/build_log.h"

#include <algorithm>
#include <array>
#include <regex>
#include <sstream>
#include <vector>

namespace ulpine::opencl {
namespace {

/// What a compiler that has never heard of a feature complains of.
struct Symptom {
  const char* feature;
  const char* pattern;
};

constexpr std::array symptoms{
    Symptom{"cl_khr_fp16", R"((type|name) '(__private |const )*half\d*'|'(convert|as)_half)"},
    Symptom{"cl_khr_fp64", R"((type|name) '(__private |const )*double\d*'|'(convert|as)_double)"},
    Symptom{"cl_intel_subgroups", "'intel_sub_group_"},
    Symptom{"cl_khr_subgroups", R"('(get_(max_|num_|enqueued_num_)?)?sub_group)"},
    Symptom{"cl_khr_subgroup_shuffle", "'sub_group_shuffle(_xor)?'"},
    Symptom{"cl_khr_subgroup_shuffle_relative", "'sub_group_shuffle_(up|down)'"},
    Symptom{"cl_khr_subgroup_ballot", "'sub_group_(inverse_)?ballot"},
    Symptom{"cl_khr_subgroup_clustered_reduce", "'sub_group_clustered_reduce"},
    Symptom{"__opencl_c_work_group_collective_functions",
            R"(('|_Z\d+)work_group_(all|any|broadcast|reduce|scan))"}};

/// Each is cut short, since std::regex recurses once for every letter.
std::vector<std::string> linesOf(const std::string& log) {
  constexpr std::size_t mostBytes = 2000;
  std::vector<std::string> lines;
  std::istringstream text(log);
  for (std::string line; std::getline(text, line);) lines.push_back(line.substr(0, mostBytes));
  return lines;
}

bool isError(const std::string& line) {
  static const std::regex error(R"(\berror ?:|^Cannot find symbol|^Invalid build option)");
  return std::regex_search(line, error);
}

}  // namespace

std::string missingFeature(const std::string& log, const std::set<std::string>& offered) {
  static const std::regex name(
      R"(\bcl_(khr|ext|amd|arm|img|intel|nv|qcom)_\w+|__opencl_c_\w+|-cl-std=CL(\d\.\d|C\+\+\w*))");
  for (const std::string& line : linesOf(log)) {
    const bool error = isError(line);
    std::smatch named;
    if (std::regex_search(line, named, name) && !offered.contains(named.str())) {
      // Many files enable more than they use, so an ignored #pragma is the cause only of errors
      // that could not be told from it.
      if (error || std::ranges::count(symptoms, named.str(), &Symptom::feature) == 0)
        return named.str();
    }
    for (const auto& [feature, pattern] : symptoms) {
      if (error && !offered.contains(feature) && std::regex_search(line, std::regex(pattern)))
        return feature;
    }
  }
  return "";
}

// The built-in functions are overloaded, so their names are mangled and the source's own are not.
bool blamesSource(const std::string& log) {
  static const std::regex place(R"(:\d+:|\bline \d+|Cannot find symbol (?!_Z))");
  return std::ranges::any_of(linesOf(log), [](const std::string& line) {
    return isError(line) && std::regex_search(line, place);
  });
}

}  // namespace ulpine::opencl
