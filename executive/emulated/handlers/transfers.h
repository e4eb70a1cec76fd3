// Plain loads and stores.
#pragma once

#include "executive/emulated/lowering/lowerer.h"

namespace ocelot::emulated {

struct Element {
  unsigned bytes;
  bool isSigned = false;
};

Step& appendLoad(Lowerer& in, const AddressOperand& address, Element element, Values results);
Step& appendStore(Lowerer& in, const AddressOperand& address, Element element, Values values);

}  // namespace ocelot::emulated
