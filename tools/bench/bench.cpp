#include "tools/bench/bench.h"

#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "reference/threads/threads.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

std::map<std::string, const Race*>& races() {
  static std::map<std::string, const Race*> byName;
  return byName;
}

/// "cpu" and "cpu-linear" both select "cpu-linear-changing".
bool selects(const std::string& word, const std::string& race) {
  return race == word || race.starts_with(word + "-");
}

std::vector<std::string> chosenRaces(const std::vector<std::string>& words) {
  const std::vector<std::string> all = raceNames();
  for (const std::string& word : words) {
    if (std::ranges::none_of(all, [&](const std::string& race) { return selects(word, race); })) {
      throw InputError(unknownName("race", word, all));
    }
  }
  std::vector<std::string> chosen;
  std::ranges::copy_if(all, std::back_inserter(chosen), [&](const std::string& race) {
    return words.empty() ||
           std::ranges::any_of(words, [&](const std::string& word) { return selects(word, race); });
  });
  return chosen;
}

}  // namespace

Race::Race(const std::string& name, void (*run)(Track&)) : run(run) { races()[name] = this; }

std::vector<std::string> raceNames() {
  std::vector<std::string> names;
  for (const auto& [name, race] : races()) names.push_back(name);
  return names;
}

Report measure(const Options& options) {
  const std::vector<std::string> chosen = chosenRaces(options.races);
  for (const std::string& peer : options.without) indexOfName("peer", peer, peerLibraries);
  const reference::ThreadLimit limit(options.threads);
  Track track(options);
  for (const std::string& name : chosen) track.hold(name, *races().at(name));
  return track.report();
}

}  // namespace ulpine::bench
