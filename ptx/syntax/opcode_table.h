// The one table of opcodes: their modifiers, their operands and what they write.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ptx/opcode.h"

namespace ocelot::ptx::syntax {

struct OpcodeRow {
  std::string_view name;
  std::uint8_t fewestOperands, mostOperands;
  // When the first operand, unless it is an address, is written: always, never, or with this
  // modifier. No instruction writes any other.
  std::string_view writes;
  std::string_view modifiers;  // Separated by spaces; $name stands for a group.
};

inline constexpr std::string_view kAlways = "*", kNever = "";

struct ModifierGroup {
  std::string_view name, modifiers;
};

// clang-format off
inline constexpr auto kModifierGroups = std::to_array<ModifierGroup>({
    {"$bits", "b16 b32 b64"},
    {"$int", "u16 u32 u64 s16 s32 s64"},
    {"$word", "u32 s32"},
    {"$long", "u32 s32 u64 s64"},
    {"$half", "f16 f16x2 bf16 bf16x2"},
    {"$float", "f32 f64 ftz"},
    {"$round", "rn rz rm rp"},
    {"$arithmetic", "$int $half $float $round f32x2 sat"},
    {"$packed", "u16x2 s16x2 u8x4 s8x4"},
    {"$extremum", "$int $half $float $packed relu NaN xorsign abs"},
    {"$scalar", "$bits $int f32 f64"},
    {"$data", "$scalar b8 u8 s8 b128 v2 v4 v8"},
    {"$order", "eq ne lt le gt ge"},
    {"$compare", "$order lo ls hi hs equ neu ltu leu gtu geu num nan and or xor $scalar $half ftz"},
    {"$shared", "shared shared::cta shared::cluster"},
    {"$space", "$shared global local const param param::entry param::func"},
    {"$scope", "cta cluster gpu sys"},
    {"$sync", "$scope relaxed acquire release acq_rel"},
    {"$evict", "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
               "L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last L2::cache_hint"},
    {"$prefetch", "L2::64B L2::128B L2::256B"},
    {"$access", "$data $space $sync $evict weak volatile mmio"},
    {"$reduce", "and or xor add inc dec min max"},
    {"$atomic", "$reduce $scalar $half $shared $sync global noftz v2 v4 v8 L2::cache_hint"},
    {"$mbarrier", "mbarrier::complete_tx::bytes"},
    {"$barrier", "cta sync arrive red popc and or u32 pred aligned"},
    {"$narrow", "e4m3 e5m2 e3m2 e2m3 e2m1"},
    {"$matrix", "sync aligned row col f16 bf16 tf32 f32 f64 s32 u8 s8 u4 s4 b1 xor and popc "
                "satfinite $round"},
    {"$scaled", "block_scale scale_vec::1X scale_vec::2X scale_vec::4X kind::f8f6f4 "
                "kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4"},
    {"$fragments", "sync aligned m8n8 x1 x2 x4 trans shared shared::cta b16 b8"},
    {"$unpack", "b8x16 b6x16_p32 b4x16_p64"},
    {"$group", "cta_group::1 cta_group::2"},
    {"$geometry", "1d 2d 3d a1d a2d"},
    {"$surface", "$geometry b p b8 $bits v2 v4 trap clamp zero"},
    {"$query", "b32 width height depth channel_data_type channel_order array_size"},
    {"$video", "$word sat add min max"},
    {"$simd", "$word sat add"},
});

// In the order of the enumeration. The shapes of wgmma are too many to list.
inline constexpr std::array<OpcodeRow, kOpcodeCount> kOpcodeRows{{
    {"abs", 2, 2, kAlways, "s16 s32 s64 $half $float"},
    {"activemask", 1, 1, kAlways, "b32"},
    {"add", 3, 3, kAlways, "$arithmetic $packed cc"},
    {"addc", 3, 3, kAlways, "$long cc"},
    {"alloca", 2, 3, kAlways, "u32 u64 local"},
    {"and", 3, 3, kAlways, "$bits pred"},
    {"applypriority", 2, 2, kNever, "global L2::evict_normal"},
    {"atom", 3, 5, kAlways, "$atomic cas exch b128"},
    {"bar", 1, 4, "red", "$barrier warp"},
    {"barrier", 0, 4, "red", "$barrier cluster wait release relaxed acquire"},
    {"bfe", 4, 4, kAlways, "$long"},
    {"bfi", 5, 5, kAlways, "b32 b64"},
    {"bfind", 2, 2, kAlways, "$long shiftamt"},
    {"bmsk", 3, 3, kAlways, "b32 clamp wrap"},
    {"bra", 1, 2, kNever, "uni"},
    {"brev", 2, 2, kAlways, "b32 b64"},
    {"brkpt", 0, 0, kNever, ""},
    {"brx", 2, 2, kNever, "idx uni"},
    {"call", 3, 4, kAlways, "uni"},
    {"clusterlaunchcontrol", 2, 2, kAlways,
     "try_cancel query_cancel async shared::cta $mbarrier multicast::cluster::all is_canceled "
     "get_first_ctaid get_first_ctaid::x get_first_ctaid::y get_first_ctaid::z pred v4 b32 b128"},
    {"clz", 2, 2, kAlways, "b32 b64"},
    {"cnot", 2, 2, kAlways, "$bits"},
    {"copysign", 3, 3, kAlways, "f32 f64"},
    {"cos", 2, 2, kAlways, "approx ftz f32"},
    {"cp", 0, 8, kNever,
     "async ca cg $shared global L2 L2::cache_hint $prefetch commit_group wait_group wait_all "
     "mbarrier arrive noinc bulk reduce prefetch tensor 1d 2d 3d 4d 5d tile tile::gather4 "
     "tile::scatter4 im2col im2col::w im2col::w::128 im2col_no_offs $mbarrier bulk_group "
     "multicast::cluster $group cp_mask ignore_oob read $reduce noftz $scalar f16 bf16"},
    {"createpolicy", 1, 4, kAlways,
     "range fractional cvt global L2 L2::evict_last L2::evict_normal L2::evict_first "
     "L2::evict_unchanged b64"},
    {"cvt", 2, 4, kAlways,
     "$int $half $float $round u8 s8 u4 s4 u2 s2 b32 tf32 rni rzi rmi rpi rna rs sat satfinite "
     "relu pack e4m3x2 e5m2x2 e2m1x2 e2m3x2 e3m2x2 ue8m0x2 e4m3x4 e5m2x4 e2m1x4 e2m3x4 e3m2x4 "
     "s2f6x2 scaled::n2::ue8m0"},
    {"cvta", 2, 2, kAlways, "to $space u32 u64"},
    {"discard", 2, 2, kNever, "global L2"},
    {"div", 3, 3, kAlways, "$int $float $round approx full"},
    {"dp2a", 4, 4, kAlways, "$word lo hi"},
    {"dp4a", 4, 4, kAlways, "$word"},
    {"elect", 2, 2, kAlways, "sync"},
    {"ex2", 2, 2, kAlways, "approx ftz f32 $half"},
    {"exit", 0, 0, kNever, ""},
    {"fence", 0, 2, kNever,
     "$sync sc proxy alias async global shared::cta shared::cluster mbarrier_init "
     "tensormap::generic async::generic sync_restrict::shared::cta sync_restrict::shared::cluster"},
    {"fma", 4, 4, kAlways, "$half $float $round f32x2 sat relu oob"},
    {"fns", 4, 4, kAlways, "b32"},
    {"getctarank", 2, 2, kAlways, "shared::cluster u32 u64"},
    {"griddepcontrol", 0, 0, kNever, "launch_dependents wait"},
    {"isspacep", 2, 2, kAlways, "$space"},
    {"istypep", 2, 2, kAlways, "texref samplerref surfref"},
    {"ld", 2, 3, kAlways, "$access $prefetch ca cg cs lu cv nc"},
    {"ldmatrix", 2, 2, kAlways, "$fragments $unpack m16n16 m8n16"},
    {"ldu", 2, 2, kAlways, "$data global"},
    {"lg2", 2, 2, kAlways, "approx ftz f32"},
    {"lop3", 5, 6, kAlways, "b32 and or"},
    {"mad", 4, 4, kAlways, "$int $float $round lo hi wide sat cc"},
    {"mad24", 4, 4, kAlways, "$word lo hi sat"},
    {"madc", 4, 4, kAlways, "$long lo hi cc"},
    {"mapa", 3, 3, kAlways, "shared::cluster u32 u64"},
    {"match", 3, 3, kAlways, "any all sync b32 b64"},
    {"max", 3, 4, kAlways, "$extremum"},
    {"mbarrier", 1, 4, kAlways,
     "init inval expect_tx complete_tx arrive arrive_drop noComplete test_wait try_wait parity "
     "pending_count $shared $sync b64"},
    {"membar", 0, 0, kNever, "cta gl sys proxy alias async global shared::cta shared::cluster"},
    {"min", 3, 4, kAlways, "$extremum"},
    {"mma", 4, 10, kAlways,
     "$matrix $narrow $scaled ue8m0 ue4m3 sp sp::ordered_metadata m8n8k4 m8n8k16 m8n8k32 m8n8k128 "
     "m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 m16n8k128 m16n8k256"},
    {"mov", 2, 2, kAlways, "$scalar pred b128 f16 f16x2 v2 v4"},
    {"movmatrix", 2, 2, kAlways, "sync aligned m8n8 trans b16"},
    {"mul", 3, 3, kAlways, "$arithmetic lo hi wide"},
    {"mul24", 3, 3, kAlways, "$word lo hi"},
    {"multimem", 2, 4, kAlways,
     "ld_reduce st red cp reduce async bulk bulk_group cp_mask $atomic weak acc::f32 acc::f16 e4m3 "
     "e5m2 e4m3x2 e5m2x2 e4m3x4 e5m2x4"},
    {"nanosleep", 1, 1, kNever, "u32"},
    {"neg", 2, 2, kAlways, "s16 s32 s64 s8x4 $half $float"},
    {"not", 2, 2, kAlways, "$bits pred"},
    {"or", 3, 3, kAlways, "$bits pred"},
    {"pmevent", 1, 1, kNever, "mask"},
    {"popc", 2, 2, kAlways, "b32 b64"},
    {"prefetch", 1, 1, kNever, "global local const param L1 L2 L2::evict_last L2::evict_normal tensormap"},
    {"prefetchu", 1, 1, kNever, "L1"},
    {"prmt", 4, 4, kAlways, "b32 f4e b4e rc8 ecl ecr rc16"},
    {"rcp", 2, 2, kAlways, "$float $round approx"},
    {"red", 2, 3, kNever, "$atomic async mmio $mbarrier"},
    {"redux", 3, 3, kAlways, "sync add min max and or xor $word b32 f32 abs NaN"},
    {"rem", 3, 3, kAlways, "$int"},
    {"ret", 0, 0, kNever, "uni"},
    {"rsqrt", 2, 2, kAlways, "$float approx"},
    {"sad", 4, 4, kAlways, "$int"},
    {"selp", 4, 4, kAlways, "$scalar"},
    {"set", 3, 4, kAlways, "$compare"},
    {"setmaxnreg", 1, 1, kNever, "inc dec sync aligned u32"},
    {"setp", 3, 4, kAlways, "$compare"},
    {"shf", 4, 4, kAlways, "l r clamp wrap b32"},
    {"shfl", 4, 5, kAlways, "sync up down bfly idx b32"},
    {"shl", 3, 3, kAlways, "$bits"},
    {"shr", 3, 3, kAlways, "$bits $int"},
    {"sin", 2, 2, kAlways, "approx ftz f32"},
    {"slct", 4, 4, kAlways, "$scalar ftz"},
    {"sqrt", 2, 2, kAlways, "$float $round approx"},
    {"st", 2, 3, kNever, "$access wb cg cs wt async bulk $mbarrier"},
    {"stackrestore", 1, 1, kNever, "u32 u64"},
    {"stacksave", 1, 1, kAlways, "u32 u64"},
    {"stmatrix", 2, 2, kNever, "$fragments m16n8"},
    {"sub", 3, 3, kAlways, "$arithmetic $packed cc"},
    {"subc", 3, 3, kAlways, "$long cc"},
    {"suld", 2, 2, kAlways, "$surface ca cg cs cv $word f32"},
    {"suq", 2, 2, kAlways, "$query memory_layout"},
    {"sured", 2, 2, kNever, "$surface add min max and or $long"},
    {"sust", 2, 2, kNever, "$surface wb cg cs wt $word f32"},
    {"szext", 3, 3, kAlways, "$word clamp wrap"},
    {"tanh", 2, 2, kAlways, "approx f32 $half"},
    {"tcgen05", 0, 10, "ld",
     "alloc dealloc relinquish_alloc_permit ld st cp shift mma commit wait::ld wait::st "
     "fence::before_thread_sync fence::after_thread_sync $group sync aligned $shared b32 b64 "
     "16x64b 16x128b 16x256b 32x32b 16x32bx2 128x256b 4x256b 128x128b 64x128b 32x128b x1 x2 x4 x8 "
     "x16 x32 x64 x128 pack::16b unpack::16b red min max abs NaN f32 $word warpx2::02_13 "
     "warpx2::01_23 warpx4 $unpack down sp ws $scaled kind::f16 kind::tf32 kind::i8 block16 "
     "block32 ashift mbarrier::arrive::one multicast::cluster collector::a::fill collector::a::use "
     "collector::a::lastuse collector::a::discard collector::b0::fill collector::b0::use "
     "collector::b0::lastuse collector::b0::discard collector::b1::fill collector::b1::use "
     "collector::b1::lastuse collector::b1::discard collector::b2::fill collector::b2::use "
     "collector::b2::lastuse collector::b2::discard collector::b3::fill collector::b3::use "
     "collector::b3::lastuse collector::b3::discard"},
    {"tensormap", 2, 3, kNever,
     "replace tile global_address rank box_dim global_dim global_stride element_stride elemtype "
     "interleave_layout swizzle_mode swizzle_atomicity fill_mode global shared::cta b1024 b32 b64 "
     "cp_fenceproxy tensormap::generic release $scope sync aligned"},
    {"testp", 2, 2, kAlways, "finite infinite number notanumber normal subnormal f32 f64"},
    {"tex", 2, 6, kAlways, "$geometry cube acube 2dms a2dms base level grad v2 v4 $word f16 f16x2 f32"},
    {"tld4", 2, 4, kAlways, "r g b a 2d a2d cube acube v4 $word f32"},
    {"trap", 0, 0, kNever, ""},
    {"txq", 2, 3, kAlways,
     "$query level normalized_coords num_mipmap_levels num_samples force_unnormalized_coords "
     "filter_mode addr_mode_0 addr_mode_1 addr_mode_2"},
    {"vabsdiff", 3, 4, kAlways, "$video"},
    {"vabsdiff2", 4, 4, kAlways, "$simd"},
    {"vabsdiff4", 4, 4, kAlways, "$simd"},
    {"vadd", 3, 4, kAlways, "$video"},
    {"vadd2", 4, 4, kAlways, "$simd"},
    {"vadd4", 4, 4, kAlways, "$simd"},
    {"vavrg2", 4, 4, kAlways, "$simd"},
    {"vavrg4", 4, 4, kAlways, "$simd"},
    {"vmad", 4, 4, kAlways, "$word sat po shr7 shr15"},
    {"vmax", 3, 4, kAlways, "$video"},
    {"vmax2", 4, 4, kAlways, "$simd"},
    {"vmax4", 4, 4, kAlways, "$simd"},
    {"vmin", 3, 4, kAlways, "$video"},
    {"vmin2", 4, 4, kAlways, "$simd"},
    {"vmin4", 4, 4, kAlways, "$simd"},
    {"vote", 2, 3, kAlways, "sync all any uni ballot pred b32"},
    {"vset", 3, 4, kAlways, "$word $order add min max"},
    {"vset2", 4, 4, kAlways, "$word $order add"},
    {"vset4", 4, 4, kAlways, "$word $order add"},
    {"vshl", 3, 4, kAlways, "$video clamp wrap"},
    {"vshr", 3, 4, kAlways, "$video clamp wrap"},
    {"vsub", 3, 4, kAlways, "$video"},
    {"vsub2", 4, 4, kAlways, "$simd"},
    {"vsub4", 4, 4, kAlways, "$simd"},
    {"wgmma", 0, 10, "mma_async", "mma_async fence commit_group wait_group sp $matrix e4m3 e5m2"},
    {"wmma", 2, 4, kAlways,
     "load store mma a b c d $matrix global shared shared::cta m16n16k16 m8n32k16 m32n8k16 "
     "m16n16k8 m8n8k4 m8n8k32 m8n8k128"},
    {"xor", 3, 3, kAlways, "$bits pred"},
}};
// clang-format on

inline const OpcodeRow& rowOf(Opcode opcode) {
  return kOpcodeRows[static_cast<std::size_t>(opcode)];
}

}  // namespace ocelot::ptx::syntax
