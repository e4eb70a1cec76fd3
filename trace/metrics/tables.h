// The tables that the stock generators write, and that `ocelot report` reads. See docs/metrics.md.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace ocelot::metrics {

struct Table {
  std::string_view name;  // Its file is NAME.csv.
  // With commas between them. A mark before a name says how a report joins rows whose other
  // columns agree: + adds, > takes the greatest, < the least, and - leaves the column out.
  // A table with no marks is a log, whose rows are not joined.
  std::string_view columns;
  std::string_view ratios;  // What a report adds: "name=column/column", or with % for a share.
};

inline constexpr Table kTimes{"kernelTimer",
                              "-launch,kernel,device,grid,block,+threadInstructions,+nanoseconds"};
inline constexpr Table kInstructions{
    "instruction", "-launch,kernel,class,opcode,>static,+warpInstructions,+threadInstructions",
    "activeLanes=threadInstructions/warpInstructions"};
inline constexpr Table kParallelism{
    "parallelism", "-launch,kernel,+blocks,+warpInstructions,+threadInstructions,+longestBlock",
    "simd=threadInstructions/warpInstructions,mimd=warpInstructions/longestBlock"};
inline constexpr Table kBranches{
    "branch", "-launch,kernel,+branches,+divergent,+warpInstructions,+threadInstructions",
    "divergence=divergent%branches,activeLanes=threadInstructions/warpInstructions"};
inline constexpr Table kBranchSites{
    "branchSites", "-launch,kernel,function,pc,source,+branches,+divergent,+threads,+taken",
    "divergence=divergent%branches"};
inline constexpr Table kBasicBlocks{
    "basicBlockCount", "-launch,kernel,function,pc,source,>instructions,+warpVisits,+threadVisits"};
inline constexpr Table kThreadVisits{"threadVisits",
                                     "launch,kernel,block,thread,function,pc,visits"};
inline constexpr Table kConvergence{"warpSynchronous",
                                    "-launch,kernel,width,category,+issued,+converged",
                                    "convergence=converged%issued"};
inline constexpr Table kHotPaths{"hotPaths",
                                 "-launch,kernel,fromFunction,from,toFunction,to,+threads"};
inline constexpr Table kMemory{
    "memory",
    "-launch,kernel,space,kind,+requests,+accesses,+bytes,+sectors,+segments,+bankConflicts,"
    "<begin,>end",
    "sectorsPerRequest=sectors/requests"};
inline constexpr Table kAccesses{"memoryAccesses",
                                 "launch,kernel,block,thread,function,pc,space,kind,address,bytes"};
inline constexpr Table kSharing{"sharedComputation",
                                "-launch,kernel,+loads,+stores,+crossThreadLoads",
                                "sharing=crossThreadLoads%loads"};
inline constexpr Table kCache{"cacheSimulator",
                              "-launch,kernel,+accesses,+hits,+misses,+writebacks,+time",
                              "missRate=misses%accesses,meanTime=time/accesses"};
inline constexpr Table kApiCalls{"runtimeApiTrace", "-start,-thread,call,status,+nanoseconds"};
inline constexpr Table kTrace{"instructionTrace",
                              "launch,kernel,block,thread,function,pc,instruction,reads,writes"};

inline constexpr std::array kTables{&kTimes,       &kInstructions, &kParallelism,  &kBranches,
                                    &kBranchSites, &kBasicBlocks,  &kThreadVisits, &kConvergence,
                                    &kHotPaths,    &kMemory,       &kAccesses,     &kSharing,
                                    &kCache,       &kApiCalls,     &kTrace};

// trace.database itself: a row for each process. `run` is the folder of its tables.
inline constexpr Table kDatabase{"database", "run,application,pid,started"};

inline constexpr std::string_view kColumnMarks = "+><-";

// Without their marks.
std::vector<std::string> columnNames(const Table& table);

}  // namespace ocelot::metrics
