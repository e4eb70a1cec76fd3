# Writes the bytes of INPUT as the definition that bitcode.h declares.
file(READ ${INPUT} bytes HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
file(WRITE ${OUTPUT} "#include \"executive/llvm/codegen/bitcode.h\"
alignas(16) static const char kBytes[] = \"${bytes}\";
std::string_view ocelot::jit::laneFunctionBitcode() { return {kBytes, sizeof kBytes - 1}; }
")
