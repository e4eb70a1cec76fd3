#pragma once

#include "runtime/counted.h"
#include "runtime/streams/operation.h"

namespace ocelot::runtime {

// Something of the application's that is destroyed when neither it, nor a graph, nor a launch needs
// it.
class UserObject final : public Counted<UserObject, CUuserObject> {
 public:
  explicit UserObject(HostCall destructor) : destructor_(destructor) {}
  ~UserObject() override {
    runCallback([this] { destructor_.function(destructor_.argument); });
  }

 private:
  const HostCall destructor_;
};

}  // namespace ocelot::runtime
