// What the machine has seen, in words and as data.
#include <fmt/core.h>

#include "conformance/targets/simulator/execution/machine.h"

namespace ulpine::simulator {
namespace {

std::string at(const Event& event) { return event.source.empty() ? "" : " at " + event.source; }

/// "invocation 3 of workgroup 1"
std::string who(const Event& event, bool withWorkgroup) {
  return fmt::format("invocation {}{}", *event.invocation,
                     withWorkgroup ? fmt::format(" of workgroup {}", *event.workgroup) : "");
}

/// "invocation 3 writes at tiled.comp:21"
std::string told(const Event& event) {
  return fmt::format("{} {}{}", who(event, event.workgroup.value_or(0) != 0), event.action,
                     at(event));
}

/// "tile[3]: ", for a text to follow.
std::string lead(const std::string& variable) { return variable.empty() ? "" : variable + ": "; }

/// "tile", of "tile[\1][3]".
std::string rootOf(const Place& place) { return place.path.substr(0, place.path.find('[')); }

}  // namespace

Event Machine::eventOf(const Step& step, Lane lane, const char* action) const {
  return {action, workgroup_, lane, code_.lines[step.line]};
}

Event Machine::eventOf(Touch touch) const {
  const Step& step = code_.steps[touch.step];
  const bool atomic = code_.accesses[step.detail].atomicity != Scope::invocation;
  Event event = eventOf(step, touch.lane,
                        !touch.writes ? "reads"
                        : atomic      ? "writes atomically"
                                      : "writes");
  event.workgroup = ordering_.workgroupOf(touch);
  return event;
}

std::string Machine::placeOf(const Access& access, Lane lane) const {
  const Spot& spot = spots_[lane];
  if (!access.place.variable || access.place.path.empty()) {
    if (!spot.region->storage && !access.place.variable) return "an address in no buffer";
    return fmt::format("byte {} of {}", std::int64_t(spot.offset), spot.region->name);
  }
  std::string text;
  auto index = access.place.indices.begin();
  for (const char letter : access.place.path) {
    if (letter != '\1') {
      text += letter;
      continue;
    }
    text += std::to_string(index->number.withSign(registers_.values(index->slot)[lane]));
    ++index;
  }
  return text;
}

void Machine::reportRace(Touch earlier, Touch later) const {
  const std::string place = placeOf(code_.accesses[code_.steps[later.step].detail], later.lane);
  const Event first = eventOf(earlier), second = eventOf(later);
  const bool apart = ordering_.isForeign(earlier);
  std::string verb = first.action;
  verb.erase(std::min(verb.find(' '), verb.size()) - 1, 1);
  throw Finding{"race",
                place,
                fmt::format("{}: {} {}{} while {} may still {}{}{}", place, who(second, apart),
                            second.action, at(second), who(first, apart), verb, at(first),
                            !apart && ordering_.isBeforeLastBarrier(earlier)
                                ? "; the barrier between them does not cover this kind of memory"
                                : ""),
                {first, second}};
}

void Machine::noteTwins(Touch earlier, Touch later) {
  const Event first = eventOf(earlier), second = eventOf(later);
  observations_.notes.push_back(
      fmt::format("{}several invocations write the same value{}{}, with no barrier between",
                  lead(rootOf(code_.accesses[code_.steps[later.step].detail].place)), at(first),
                  first.source == second.source ? "" : " and" + at(second)));
}

void Machine::reportStray(const Step& step, Lane lane, bool writes) const {
  const Access& access = code_.accesses[step.detail];
  const Region& region = *spots_[lane].region;
  const Event event = eventOf(step, lane, writes ? "writes" : "reads");
  std::string limit = !region.storage ? ""
                      : region.storage->space == Space::buffer
                          ? fmt::format(", outside the {} bytes of {}", region.size, region.name)
                          : fmt::format(", outside its {} bytes", region.size);
  for (const auto& [slot, number, stride, length] : access.place.indices) {
    if (length != Index::unbounded && length != Index::unsized &&
        Bits(number.withSign(registers_.values(slot)[lane])) >= length)
      limit = fmt::format(", outside an array of {}", length);
  }
  const std::string place = placeOf(access, lane);
  throw Finding{
      writes ? "stray-write" : "stray-read", place, lead(place) + told(event) + limit, {event}};
}

Finding Machine::describeOrigin(Origin origin) const {
  const Step& step = code_.steps[origin.step];
  Finding finding{"undefined-value"};
  const char* action = "reads";
  const char* rest = origin.reason == Origin::stray
                         ? " outside its bounds, which may give any value"
                         : " what nothing has written";
  if (origin.reason == Origin::misuse) {
    rest = "";
    action = step.kind == Step::Kind::shuffle ? "reads a lane that is inactive or does not exist"
             : step.kind == Step::Kind::scan  ? "reduces a cluster wider than its subgroup"
                                              : step.operation->misuse;
  } else if (step.kind == Step::Kind::fetch) {
    for (const Variable& variable : code_.variables) {
      if (variable.space == Space::registers && step.in[0] - variable.start < variable.size)
        finding.variable = variable.name;
    }
  } else if (step.kind >= Step::Kind::gather && step.kind <= Step::Kind::update) {
    const Place& place = code_.accesses[step.detail].place;
    finding.variable = rootOf(place);
    const Storage* const storage =
        place.variable ? regions_[dispatch_.bindings.size() + *place.variable].storage : nullptr;
    if (origin.reason == Origin::unwritten && storage && storage->buffer->stain)
      return *storage->buffer->stain;
  }
  Event& event = finding.events.emplace_back(eventOf(step, origin.lane, action));
  event.workgroup.reset();  // A value may have come through a buffer.
  finding.text = lead(finding.variable) + told(event) + rest;
  return finding;
}

void Machine::reportUndefined(const Step& step, Lane lane, Origin origin, const char* use) const {
  Finding finding = describeOrigin(origin);
  finding.events.push_back(eventOf(step, lane, "uses the value"));
  finding.text += fmt::format(", and the value reaches {}{}", use, at(finding.events.back()));
  throw std::move(finding);
}

void Machine::leaveStains() {
  for (const Storage& storage : storages_) {
    for (std::size_t i = 0; storage.space == Space::buffer && i < storage.stains.size(); ++i) {
      const auto [origin, store] = storage.stains[i];
      if (origin.reason == Origin::none || storage.buffer->undefined[storage.begin + i] == 0)
        continue;
      Finding finding = describeOrigin(origin);
      finding.events.push_back(eventOf(store));
      const std::string name = rootOf(code_.accesses[code_.steps[store.step].detail].place);
      finding.text += fmt::format(", and the value reaches {}{}", name.empty() ? "a buffer" : name,
                                  at(finding.events.back()));
      storage.buffer->stain = std::move(finding);
      break;
    }
  }
}

void Machine::reportDivergence(const Step& step, Lane lane, Lane other, const char* what) const {
  const Event first =
      eventOf(step, lane,
              step.kind == Step::Kind::leave ? "reaches the barrier" : "uses a cooperative matrix");
  throw Finding{"divergent-barrier",
                "",
                fmt::format("{}, and invocation {} {}", told(first), other, what),
                {first, eventOf(step, other, what)}};
}

void Machine::report(const char* kind, const Step& step, Lane lane, const char* action,
                     const std::string& rest) const {
  const Event event = eventOf(step, lane, action);
  throw Finding{kind, "", told(event) + rest, {event}};
}

}  // namespace ulpine::simulator
