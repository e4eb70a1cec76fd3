# It is apart from cuFFT, so that a program which has both cuFFT and the real FFTW keeps the latter.
if(TARGET ocelot_cufft)
  ocelot_replacement(cufftw HEADER cufftw.h SONAMES libcufftw.so.12)
endif()
if(TARGET ocelot_cufftw)
  target_sources(ocelot_cufftw PRIVATE ../cufft/statuses.cpp)
  target_link_libraries(ocelot_cufftw PRIVATE ocelot_cufft)
endif()
