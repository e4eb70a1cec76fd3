#include "runtime/streams/attributes.h"

#include "runtime/properties.h"

namespace ocelot::runtime {

CUlaunchAttributeValue defaultAttribute(CUlaunchAttributeID which) {
  CUlaunchAttributeValue value{};
  if (which == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY) value.syncPolicy = CU_SYNC_POLICY_AUTO;
  if (which == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP) value.memSyncDomainMap = {0, 1};
  return value;
}

void requireValidHint(CUlaunchAttributeID which, const CUlaunchAttributeValue& value) {
  constexpr unsigned kMostDomains = 4;
  switch (which) {
    case CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY:
      return require(value.syncPolicy >= CU_SYNC_POLICY_AUTO &&
                     value.syncPolicy <= CU_SYNC_POLICY_BLOCKING_SYNC);
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
      return require(static_cast<unsigned>(value.memSyncDomain) <=
                     CU_LAUNCH_MEM_SYNC_DOMAIN_REMOTE);
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
      return require(value.memSyncDomainMap.default_ < kMostDomains &&
                     value.memSyncDomainMap.remote < kMostDomains);
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW: {
      const CUaccessPolicyWindow& window = value.accessPolicyWindow;
      return require(window.num_bytes <=
                         deviceSize(CU_DEVICE_ATTRIBUTE_MAX_ACCESS_POLICY_WINDOW_SIZE) &&
                     window.hitRatio >= 0 && window.hitRatio <= 1 &&
                     window.missProp != CU_ACCESS_PROPERTY_PERSISTING);
    }
    default: return;
  }
}

}  // namespace ocelot::runtime
