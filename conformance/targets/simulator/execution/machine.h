// Runs one dispatch: a workgroup at a time, and each step across all the lanes that have reached
// it. A finding is thrown from where it is made to `run`.
#pragma once

#include <deque>

#include "conformance/targets/simulator/execution/detour.h"
#include "conformance/targets/simulator/execution/history.h"
#include "conformance/targets/simulator/execution/registers.h"

namespace ulpine::simulator {

class Machine {
 public:
  Machine(const Code& code, const Dispatch& dispatch);

  Observations run() &&;

 private:
  /// Who stored an undefined byte, and where it came from.
  struct Stain {
    Origin origin;
    Touch store;
  };
  /// All that the dispatch can reach of one buffer.
  struct Storage {
    Buffer* buffer;
    Space space;
    std::uint64_t begin, end;
    /// Unset if nothing can write here.
    std::optional<History> history;
    /// For each byte from `begin`, once there is any.
    std::vector<Stain> stains;
  };
  /// A binding, a shared variable, or the slots of a lane's own.
  struct Region {
    Storage* storage = nullptr;
    std::uint64_t start = 0, size = 0;
    std::string name;
  };
  /// Where one lane's access falls.
  struct Spot {
    const Region* region;
    std::uint64_t offset;
    bool stray;
    /// Of an index that is undefined, but inside its array whatever it is.
    Shadow doubt;
  };
  /// A lane on a detour, and if it was sent down the only side, what the other leaves in its slots.
  struct Doubt {
    const Detour* detour;
    Lane lane;
    Origin origin;
    std::vector<Cell> before;
  };

  // control.cpp

  void runWorkgroup(std::uint64_t index);
  void setBuiltIns(const std::array<std::uint32_t, 3>& workgroup);
  /// Gives the block at whose barrier all of the team stand, or nothing if all have ended.
  std::optional<std::uint32_t> runTeam(std::size_t team, std::uint32_t start);
  void execute(const Step& step, Lanes lanes);
  void branch(std::uint32_t from, std::size_t team);
  /// The target of a lane whose selector is undefined, or else its own `target`.
  std::uint32_t beginDetour(std::uint32_t from, Lane lane, std::uint32_t target);
  void endDetours(std::uint32_t join);
  /// Throws if the dispatch has cost too much, or if `trips` of the loop that `step` closes have.
  void watchCost(const Step* step, std::uint64_t trips) const;

  // values.cpp

  void compute(const Step& step, Lanes lanes);
  void copy(const Step& step, Lanes lanes);
  /// What `step` gets from a variable's slot.
  Cell fetched(const Step& step, Slot slot, Number number, Lane lane) const;
  /// The step's operation on one lane's operands.
  Cell applied(const Step& step, Lane lane, const std::array<Cell, 3>& operands) const;
  /// All of a value, undefined from this step on.
  Cell undefined(const Step& step, Number number, Lane lane, Origin::Reason reason) const;

  // memory.cpp

  void bind();
  Region regionIn(Buffer& buffer, Space space, std::uint64_t start, std::uint64_t size,
                  const std::string& name);
  /// Sets `spots_`. A stray one is left only where robust access makes that no finding.
  void locate(const Step& step, Lanes lanes, bool writes);
  void locateAddresses(const Step& step, Lanes lanes);
  void gather(const Step& step, Lanes lanes);
  void scatter(const Step& step, Lanes lanes);
  void takeAddress(const Step& step, Lanes lanes);
  void load(const Step& step, Lanes lanes);
  void store(const Step& step, Lanes lanes);
  void update(const Step& step, Lanes lanes);
  Cell strayValue(const Step& step, const Spot& spot, Number number, Lane lane) const;
  Cell read(const Step& step, const Spot& spot, const Part& part, Lane lane) const;
  void write(const Spot& spot, const Part& part, Touch touch, const Cell& cell);
  /// Looks for a race. `same` says that a plain write leaves the value as it is.
  void watch(const Access& access, const Spot& spot, const Part& part, Touch touch, bool same);
  Touch touchBy(const Step& step, Lane lane, bool writes) const;

  // subgroups.cpp

  void scan(const Step& step, Lanes lanes);
  void shuffle(const Step& step, Lanes lanes);
  void cooperate(const Step& step, Lanes lanes);
  void multiply(const Step& step, Lanes lanes);

  // findings.cpp

  Event eventOf(const Step& step, Lane lane, const char* action) const;
  Event eventOf(Touch touch) const;
  /// "tile[3][17]", as the lane's present access has it.
  std::string placeOf(const Access& access, Lane lane) const;
  Finding describeOrigin(Origin origin) const;
  [[noreturn]] void reportRace(Touch earlier, Touch later) const;
  void noteTwins(Touch earlier, Touch later);
  [[noreturn]] void reportStray(const Step& step, Lane lane, bool writes) const;
  /// `use` is "a branch" or "an address".
  [[noreturn]] void reportUndefined(const Step& step, Lane lane, Origin origin,
                                    const char* use) const;
  /// Of a barrier or a cooperative matrix, which `lane` reaches and `other` does not, or not alike.
  [[noreturn]] void reportDivergence(const Step& step, Lane lane, Lane other,
                                     const char* what) const;
  /// Of one invocation's `action`, which `rest` goes on about.
  [[noreturn]] void report(const char* kind, const Step& step, Lane lane, const char* action,
                           const std::string& rest) const;
  /// Tells each buffer where the undefined values that are left in it came from.
  void leaveStains();

  std::uint32_t indexOf(const Step& step) const { return &step - code_.steps.data(); }

  const Code& code_;
  const Dispatch& dispatch_;
  Observations observations_;
  std::uint64_t cost_ = 0, workgroup_ = 0;
  Registers registers_;
  Ordering ordering_;

  /// The lanes that run together from barrier to barrier.
  std::vector<std::vector<Lane>> teams_;
  std::vector<Lane> active_;
  /// By block.
  std::vector<std::vector<Lane>> waiting_;
  /// The blocks at which any wait, descending.
  std::vector<std::uint32_t> pending_;
  /// By team and loop header, since it was last entered.
  std::vector<std::vector<std::uint64_t>> trips_;
  std::map<std::uint32_t, std::optional<Detour>> detours_;
  std::vector<Doubt> doubts_;

  Buffer shared_, push_;
  std::deque<Storage> storages_;
  /// The dispatch's bindings, and then the code's variables. An address counts them from 1.
  std::vector<Region> regions_;
  int granuleShift_;
  /// By lane.
  std::vector<Spot> spots_;
};

}  // namespace ulpine::simulator
