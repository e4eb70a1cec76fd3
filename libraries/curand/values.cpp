#include "libraries/curand/values.h"

#include <boost/math/special_functions/erf.hpp>

namespace ocelot::libraries::curand {

double inverseErfc(double p) {
  namespace policies = boost::math::policies;
  return boost::math::erfc_inv(p, policies::make_policy(policies::promote_double<false>()));
}

}  // namespace ocelot::libraries::curand
