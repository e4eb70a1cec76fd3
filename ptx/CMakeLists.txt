find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

ocelot_layer(ptx ocelot_support ${ZSTD_LIBRARY} ${LZ4_LIBRARY})
