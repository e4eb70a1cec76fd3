// The level of detail, in fixed point: how far down the mipmap a sample is taken.
#pragma once

#include "executive/texture/addressing.h"

namespace ocelot::texture {

// What an instruction with neither level nor gradients asks for. No bias can outweigh it.
inline constexpr std::int32_t kFinestDetail = -32 * kOne;

std::int32_t detailFromLevel(float level);
std::int32_t detailFromGradients(const Image& image, const Vector& point,
                                 const std::array<Vector, 2>& gradients);

// Sets the sampler's bias and clamps.
void limitDetail(Sampler& sampler, float bias, float lowest, float highest);
// A bias for which that gives the sampler's.
float requestedBias(const Sampler& sampler);

}  // namespace ocelot::texture
