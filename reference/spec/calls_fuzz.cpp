// The input is what `ulpine spec` reads.
#include <algorithm>
#include <fstream>
#include <set>
#include <sstream>

#include "fuzzing.h"
#include "reference/spec/calls.h"

namespace ulpine::fuzz {
namespace {

constexpr std::uint64_t mostSteps = 3000;

/// The answers, then why they stop.
std::pair<std::string, std::string> answer(const std::string& text) {
  std::istringstream calls(text);
  std::ostringstream answers;
  try {
    reference::answerCalls(calls, answers, mostSteps);
    return {answers.str(), ""};
  } catch (const std::invalid_argument& error) {
    return {answers.str(), error.what()};
  }
}

std::string withOtherSpacing(std::string_view calls) {
  std::string text;
  for (const char c : calls) text += c == ' ' ? "\t " : c == '\n' ? " \r\n" : std::string(1, c);
  return text;
}

}  // namespace

Start start() {
  Start start{.words = {" -", " 0", " 1", ",0", ",7ff0000000000000", ",fff8000000000001",
                        "ffffffffffffffff", "8000000000000000", "100000000", "40862e42fefa39ef"}};
  std::ifstream recorded("golden/spec/calls.txt");
  std::set<std::string> seeds;
  for (std::string call; std::getline(recorded, call);) {
    if (call.size() < 400) seeds.insert(call);
    // The same function at its smallest: one word serves as any argument.
    std::string smallest = call.substr(0, call.find(' '));
    for (auto left = std::ranges::count(call, ' '); left > 0; --left) smallest += " 2";
    seeds.insert(smallest);
  }
  require(!seeds.empty(), "the recorded calls are found");
  start.seeds.assign(seeds.begin(), seeds.end());
  start.seeds.emplace_back("softmax 3ff0000000000000,c000000000000000\r\ndot - -\n\nexp 0");
  return start;
}

void test(std::string_view input) {
  const auto [answers, complaint] = answer(std::string(input));
  require(std::ranges::all_of(complaint, [](char c) { return c >= ' ' && c <= '~'; }) &&
              complaint.size() < 200,
          "a complaint is one short line that is safe to print");
  require(answer(withOtherSpacing(input)) == std::pair(answers, complaint), "spacing is free");
  std::istringstream lines(answers);
  for (std::string line; std::getline(lines, line);) {
    // splitMix gives integers, of which some would be read as NaN and change.
    if (std::ranges::count(line, ',') == 1) continue;
    require(reference::answerCall("appendBlock - " + line) == line, "an answer reads as itself");
  }
}

}  // namespace ulpine::fuzz
