# PocketFFT is one header, which Debian has in gemmi-dev.
find_path(OCELOT_POCKETFFT pocketfft_hdronly.h PATH_SUFFIXES pocketfft gemmi/third_party)
if(NOT OCELOT_POCKETFFT)
  message(WARNING "pocketfft_hdronly.h was not found, so Ocelot's cufft is not built. "
                  "Install gemmi-dev, or set -DOCELOT_POCKETFFT=FOLDER.")
  return()
endif()

ocelot_replacement(cufft HEADER cufft.h SONAMES libcufft.so.12)
if(TARGET ocelot_cufft)
  ocelot_embed_ptx(callback_kernel callbacks.cpp callback_job.h)
  target_include_directories(ocelot_cufft SYSTEM PRIVATE ${OCELOT_POCKETFFT})
  target_compile_options(ocelot_cufft PRIVATE -fno-strict-aliasing)
endif()
