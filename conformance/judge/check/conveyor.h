// Items that are made once, ahead of need, and read in order by several readers side by side.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <numeric>
#include <span>
#include <vector>

namespace ulpine {

/// How many items may exist at once, and how much they may weigh together. One always may.
struct Lookahead {
  std::size_t items;
  double weight;
};

template <class Item>
class Conveyor {
 public:
  /// Gets an item's index and the item, and says whether it wants the next.
  using Reader = std::function<bool(std::size_t, const Item&)>;

  /// There is one item for each weight. `make` is called on threads of its own.
  Conveyor(std::vector<double> weights, Lookahead lookahead, std::function<Item(std::size_t)> make)
      : weights_(std::move(weights)), lookahead_(lookahead), make_(std::move(make)) {}

  /// Call it once. The first reader runs on this thread. If `make` or a reader throws, the others
  /// stop at their next item, and the exception is thrown again here.
  void feed(std::span<const Reader> readers) {
    places_.assign(readers.size(), 0);
    std::vector<std::future<void>> others;
    for (std::size_t i = 1; i < readers.size(); ++i) {
      others.push_back(std::async(std::launch::async, [=, this] { read(i, readers[i]); }));
    }
    read(0, readers[0]);
    for (std::future<void>& other : others) other.get();
  }

 private:
  void read(std::size_t who, const Reader& reader) {
    const std::size_t end = weights_.size();
    try {
      for (std::size_t at = 0;; ++at) {
        const std::shared_future<Item> item = moveTo(who, at);
        if (!item.valid() || !reader(at, item.get())) break;
      }
    } catch (...) {
      moveTo(who, end, true);
      throw;
    }
    moveTo(who, end);
  }

  /// Gives nothing past the last item, or once anyone has failed.
  std::shared_future<Item> moveTo(std::size_t who, std::size_t at, bool failed = false) {
    std::unique_lock lock(mutex_);
    failed_ = failed_ || failed;
    places_[who] = at;
    const std::size_t slowest = std::ranges::min(places_);
    for (; dropped_ < std::min(slowest, items_.size()); ++dropped_) items_[dropped_] = {};
    while (!failed_ && slowest < weights_.size() && hasRoom()) {
      items_.push_back(std::async(std::launch::async, make_, items_.size()).share());
    }
    moved_.notify_all();
    moved_.wait(lock, [&] { return failed_ || at == weights_.size() || at < items_.size(); });
    return failed_ || at == weights_.size() ? std::shared_future<Item>() : items_[at];
  }

  bool hasRoom() const {
    if (items_.size() == weights_.size()) return false;
    const auto held = std::span(weights_).subspan(dropped_, items_.size() + 1 - dropped_);
    return held.size() == 1 || (held.size() <= lookahead_.items &&
                                std::reduce(held.begin(), held.end()) <= lookahead_.weight);
  }

  std::vector<double> weights_;
  Lookahead lookahead_;
  std::function<Item(std::size_t)> make_;
  std::mutex mutex_;
  std::condition_variable moved_;
  std::vector<std::size_t> places_;              // For each reader.
  std::vector<std::shared_future<Item>> items_;  // Those begun, less the first `dropped_`.
  std::size_t dropped_ = 0;
  bool failed_ = false;
};

}  // namespace ulpine
