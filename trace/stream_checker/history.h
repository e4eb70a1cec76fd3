#pragma once

#include <functional>
#include <memory>
#include <unordered_map>
#include <vector>

#include "trace/stream_checker/touches.h"
#include "trace/stream_checker/work.h"

namespace ocelot::trace {

// One side of a finding.
struct Access {
  std::shared_ptr<const Work> work;
  Use use;
  const Site* site;  // Null unless a kernel did it.
};

// What finished work has touched, for as long as other work may be unordered with it.
class History {
 public:
  // Is told of earlier work that nothing orders with the touch, and of a byte that both have used.
  using Visit = std::function<void(const Access& earlier, unsigned offset)>;

  void forEachUnordered(const Work& work, const Touch& touch, const Visit& visit) const;
  void add(const std::shared_ptr<const Work>& work, Touch touch);
  void forget(Address begin, Address end);
  void clear();

 private:
  struct Entry {
    std::shared_ptr<const Work> work;
    Touch touch;
  };

  std::unordered_map<Address, std::vector<Entry>> pages_;
};

}  // namespace ocelot::trace
