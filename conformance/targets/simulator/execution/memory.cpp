// Steps that go through a pointer: where each lane's access falls, and what it reads or writes.
#include <fmt/core.h>
#include <cstring>

#include "conformance/data/errors.h"
#include "conformance/targets/simulator/execution/machine.h"

namespace ulpine::simulator {
namespace {

/// What one lane's access to one scalar costs.
constexpr std::uint64_t accessCost = 10;

// A copy of a known size is one instruction.
Bits bitsAt(const void* from, unsigned bytes) {
  Bits bits = 0;
  if (bytes == 4) {
    std::memcpy(&bits, from, 4);
  } else {
    std::memcpy(&bits, from, bytes);
  }
  return bits;
}

void setBitsAt(void* to, unsigned bytes, Bits bits) {
  if (bytes == 4) {
    std::memcpy(to, &bits, 4);
  } else {
    std::memcpy(to, &bits, bytes);
  }
}

}  // namespace

Machine::Region Machine::regionIn(Buffer& buffer, Space space, std::uint64_t start,
                                  std::uint64_t size, const std::string& name) {
  if (start + size > buffer.bytes.size())
    throw std::logic_error("a binding passes its buffer's end");
  auto storage = std::ranges::find(storages_, &buffer, &Storage::buffer);
  if (storage == storages_.end()) {
    storages_.push_back({&buffer, space, start, start});
    storage = std::prev(storages_.end());
  }
  storage->begin = std::min(storage->begin, start >> granuleShift_ << granuleShift_);
  storage->end = std::max(storage->end, start + size);
  return {&*storage, start, size, name};
}

void Machine::bind() {
  regionIn(shared_, Space::shared, 0, code_.sharedBytes, "");  // So that its storage is the first.
  push_.upload(0, dispatch_.push);
  const std::vector<Binding>& bindings = dispatch_.bindings;
  for (const Binding& one : bindings)
    regions_.push_back(regionIn(*one.buffer, Space::buffer, one.offset, one.bytes, one.name));
  for (const auto& [name, space, start, size, startsAtZero, written] : code_.variables) {
    if (space == Space::buffer) {
      const auto found = std::ranges::find(bindings, start, &Binding::number);
      if (found == bindings.end()) throw InputError(fmt::format("binding {} is not bound", start));
      regions_.push_back(Region(regions_[found - bindings.begin()]));
    } else if (space == Space::registers) {
      regions_.push_back({nullptr, start, size});
    } else {
      regions_.push_back(space == Space::shared
                             ? regionIn(shared_, space, start, size, name)
                             : regionIn(push_, space, 0, push_.bytes.size(), name));
    }
  }
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    Storage* const storage = regions_[i].storage;
    const bool written = code_.writesByAddress ||
                         (i >= bindings.size() && code_.variables[i - bindings.size()].written);
    if (!storage || !written || storage->history || storage->space == Space::push) continue;
    const std::size_t granules = ((storage->end - storage->begin) >> granuleShift_) + 1;
    storage->history.emplace(ordering_, storage->space, granules, code_.hasAtomics);
    cost_ += 4 * granules;
  }
}

void Machine::locateAddresses(const Step& step, Lanes lanes) {
  static const Region nowhere;
  const Place& place = code_.accesses[step.detail].place;
  for (const Lane lane : lanes) {
    const auto [address, shadow] = registers_.cell(place.address, lane);
    if (shadow) reportUndefined(step, lane, shadow.origin, "an address");
    // The nearest start, which may lie ahead.
    const std::uint64_t index = (((address >> (addressShift - 1)) + 1) >> 1) - 1;
    const bool exists = index < regions_.size() && regions_[index].storage;
    spots_[lane] = {exists ? &regions_[index] : &nowhere,
                    address - addressOf(index) + place.offset};
  }
}

void Machine::locate(const Step& step, Lanes lanes, bool writes) {
  const Access& access = code_.accesses[step.detail];
  const Place& place = access.place;
  cost_ += lanes.size() * (place.indices.size() + accessCost * access.parts.size());
  if (place.variable) {
    const Spot start{&regions_[dispatch_.bindings.size() + *place.variable], place.offset};
    for (const Lane lane : lanes) spots_[lane] = start;
  } else {
    locateAddresses(step, lanes);
  }
  for (const auto [slot, number, stride, length] : place.indices) {
    const Bits* const values = registers_.values(slot);
    const bool doubtful = registers_.anyUndefined(slot, lanes);
    for (const Lane lane : lanes) {
      Spot& spot = spots_[lane];
      const auto index = std::uint64_t(number.withSign(values[lane]));
      spot.offset += index * stride;
      spot.stray |= length != Index::unbounded && index >= length;
      const Shadow shadow = doubtful ? registers_.shadow(slot, lane) : Shadow();
      if (!shadow) continue;
      spot.doubt = shadow;
      if (writes || length == Index::unsized || (index | shadow.bits) >= length)
        reportUndefined(step, lane, shadow.origin, "an address");
    }
  }
  if (step.kind == Step::Kind::address) return;

  const bool robust = place.variable && code_.variables[*place.variable].space == Space::buffer;
  const bool forgiven =
      writes ? robust && code_.robustness == Robustness::zeroed
             : (robust && code_.robustness != Robustness::none) || code_.containsEveryRead;
  for (const Lane lane : lanes) {
    Spot& spot = spots_[lane];
    const std::uint64_t size = spot.region->size;
    spot.stray |= spot.offset >= size || access.extent > size - spot.offset;
    if (spot.stray && !forgiven) reportStray(step, lane, writes);
    if ((spot.offset & (access.alignment - 1)) == 0) continue;
    report(
        "alignment", step, lane, writes ? "writes" : "reads",
        fmt::format(" at an address that is no multiple of {}, as it promises", access.alignment));
  }
}

Cell Machine::strayValue(const Step& step, const Spot& spot, Number number, Lane lane) const {
  if (spot.doubt) return {0, {allBitsOf(number), spot.doubt.origin}};
  if (code_.robustness == Robustness::zeroed) return {};
  return undefined(step, number, lane, Origin::stray);
}

void Machine::gather(const Step& step, Lanes lanes) {
  locate(step, lanes, false);
  for (const auto& [offset, number, slot] : code_.accesses[step.detail].parts) {
    registers_.define(slot, lanes);
    for (const Lane lane : lanes) {
      const Spot& spot = spots_[lane];
      registers_.set(slot, lane,
                     spot.stray || spot.doubt
                         ? strayValue(step, spot, number, lane)
                         : fetched(step, spot.region->start + spot.offset + offset, number, lane));
    }
  }
}

void Machine::scatter(const Step& step, Lanes lanes) {
  locate(step, lanes, true);
  for (const auto& [offset, number, slot] : code_.accesses[step.detail].parts) {
    for (const Lane lane : lanes) {
      const Spot& spot = spots_[lane];
      registers_.set(spot.region->start + spot.offset + offset, lane, registers_.cell(slot, lane));
    }
  }
}

void Machine::takeAddress(const Step& step, Lanes lanes) {
  Bits* const out = registers_.define(step.out, lanes);
  if (step.kind == Step::Kind::length) {
    const std::uint32_t variable = *code_.accesses[step.detail].place.variable;
    for (const Lane lane : lanes) out[lane] = regions_[dispatch_.bindings.size() + variable].size;
    return;
  }
  locate(step, lanes, true);
  for (const Lane lane : lanes) {
    const Spot& spot = spots_[lane];
    out[lane] = (spot.region->storage ? addressOf(spot.region - regions_.data()) : 0) + spot.offset;
  }
}

Touch Machine::touchBy(const Step& step, Lane lane, bool writes) const {
  return {ordering_.now(), indexOf(step), lane, writes, code_.accesses[step.detail].place.coherent};
}

inline void Machine::watch(const Access& access, const Spot& spot, const Part& part, Touch touch,
                           bool same) {
  Storage& storage = *spot.region->storage;
  if (!storage.history) return;
  History& history = *storage.history;
  const std::uint64_t at = spot.region->start + spot.offset + part.offset - storage.begin;
  const std::uint64_t last = (at + part.number.bytes() - 1) >> granuleShift_;
  for (std::uint64_t granule = at >> granuleShift_; granule <= last; ++granule) {
    const Touch* twin = nullptr;
    const Touch* const other = access.atomicity != Scope::invocation
                                   ? history.atomic(granule, touch, access.atomicity)
                               : !touch.writes ? history.read(granule, touch)
                               : same          ? history.echo(granule, touch, twin)
                                               : history.write(granule, touch);
    if (other) reportRace(*other, touch);
    if (twin && observations_.notes.empty()) noteTwins(*twin, touch);
  }
  if (access.atomicity != Scope::invocation)
    ordering_.passThrough(&storage.buffer->bytes[storage.begin + at], touch.lane, touch.writes);
}

inline Cell Machine::read(const Step& step, const Spot& spot, const Part& part, Lane lane) const {
  const Storage& storage = *spot.region->storage;
  const std::uint64_t at = spot.region->start + spot.offset + part.offset;
  const unsigned bytes = part.number.bytes();
  const Bits value = bitsAt(&storage.buffer->bytes[at], bytes) & part.number.mask();
  const Bits lost = bitsAt(&storage.buffer->undefined[at], bytes) & part.number.mask();
  if (lost == 0) return {value};
  Origin origin;
  if (!storage.stains.empty())
    origin = storage.stains[at - storage.begin + std::countr_zero(lost) / 8].origin;
  if (origin.reason == Origin::none) origin = {indexOf(step), lane, Origin::unwritten};
  return {value, {bytes == 8 ? allBitsOf(part.number) : std::uint32_t(lost), origin}};
}

void Machine::write(const Spot& spot, const Part& part, Touch touch, const Cell& cell) {
  Storage& storage = *spot.region->storage;
  const std::uint64_t at = spot.region->start + spot.offset + part.offset;
  const unsigned bytes = part.number.bytes();
  setBitsAt(&storage.buffer->bytes[at], bytes, cell.value);
  setBitsAt(&storage.buffer->undefined[at], bytes, Bits(cell.shadow.bits) << 32 | cell.shadow.bits);
  if (!cell.shadow) return;
  if (storage.stains.empty()) cost_ += storage.end - storage.begin;
  storage.stains.resize(storage.end - storage.begin);
  std::fill_n(&storage.stains[at - storage.begin], bytes, Stain{cell.shadow.origin, touch});
}

void Machine::load(const Step& step, Lanes lanes) {
  locate(step, lanes, false);
  const Access& access = code_.accesses[step.detail];
  Touch touch = touchBy(step, 0, false);
  for (const Part& part : access.parts) {
    registers_.define(part.slot, lanes);
    for (const Lane lane : lanes) {
      const Spot& spot = spots_[lane];
      if (spot.stray || spot.doubt) {
        registers_.set(part.slot, lane, strayValue(step, spot, part.number, lane));
        continue;
      }
      touch.lane = lane;
      watch(access, spot, part, touch, false);
      registers_.set(part.slot, lane, read(step, spot, part, lane));
    }
  }
}

void Machine::store(const Step& step, Lanes lanes) {
  locate(step, lanes, true);
  const Access& access = code_.accesses[step.detail];
  for (const Part& part : access.parts) {
    for (const Lane lane : lanes) {
      const Spot& spot = spots_[lane];
      if (spot.stray) continue;
      const Cell old = read(step, spot, part, lane), cell = registers_.cell(part.slot, lane);
      const Touch touch = touchBy(step, lane, true);
      // Two undefined values are no worse than one.
      const bool same = old.shadow.bits == cell.shadow.bits &&
                        (old.value == cell.value || cell.shadow.bits == allBitsOf(part.number));
      watch(access, spot, part, touch, same);
      write(spot, part, touch, cell);
    }
  }
}

void Machine::update(const Step& step, Lanes lanes) {
  locate(step, lanes, true);
  cost_ += 4 * accessCost * lanes.size();
  const Access& access = code_.accesses[step.detail];
  const Part& part = access.parts.front();
  for (const Lane lane : lanes) {
    const Spot& spot = spots_[lane];
    const Cell old = spot.stray ? Cell() : read(step, spot, part, lane);
    registers_.set(step.out, lane, old);
    if (spot.stray) continue;
    Cell next = registers_.cell(step.in[0], lane);
    if (step.operation) {
      // An exchange is a conversion of the new value alone.
      next = applied(step, lane, {step.operation->arity == 1 ? next : old, next});
    } else if (const Cell expected = registers_.cell(step.in[1], lane);
               old.shadow || expected.shadow) {
      next.shadow = {allBitsOf(part.number), (old.shadow ? old : expected).shadow.origin};
    } else if (old.value != expected.value) {
      next = old;
    }
    const Touch touch = touchBy(step, lane, true);
    watch(access, spot, part, touch, false);
    write(spot, part, touch, next);
  }
}

}  // namespace ulpine::simulator
