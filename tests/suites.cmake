# The tests that use the built tools. Those marked FULL run only under `scripts/test --full`.
cmake_path(GET OCELOT_NVCC PARENT_PATH nvcc_folder)
set(tests ${CMAKE_CURRENT_SOURCE_DIR})
set(skipped 77)  # The status of a test that this build cannot run, as in accept.py.

# One marked LLVM is skipped in a build without that device, where it would only test the interpreter again.
function(ocelot_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite "FULL;LLVM" "" "COMMAND;ENVIRONMENT")
  if(suite_LLVM AND NOT TARGET ocelot_llvm)
    set(suite_COMMAND sh -c "echo Ocelot was built without LLVM && exit ${skipped}")
  endif()
  add_test(NAME ${name} COMMAND ${suite_COMMAND})
  set(environment OCELOT_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1 ${suite_ENVIRONMENT})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 SKIP_RETURN_CODE ${skipped} ENVIRONMENT "${environment}"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${nvcc_folder})
  if(suite_FULL)
    set_tests_properties(${name} PROPERTIES LABELS full)
  endif()
endfunction()

# Each test_NAME.py is a unittest program.
file(GLOB files CONFIGURE_DEPENDS */test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/(.*)/test_(.*)\\.py$" "\\1.\\2" name ${file})
  ocelot_suite(${name} COMMAND Python3::Interpreter ${file})
endforeach()

# So is each full_NAME.py, but a slow one.
file(GLOB files CONFIGURE_DEPENDS */full_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/(.*)/full_(.*)\\.py$" "\\1.\\2" name ${file})
  ocelot_suite(${name} FULL COMMAND Python3::Interpreter ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 3600)
endforeach()

# Runs ROOT/programs/GROUP/*.cu in several ways, and compares each output with its NAME.expected.
function(ocelot_programs root group)
  set(accept ${Python3_EXECUTABLE} ${tests}/acceptance/accept.py programs ^${group}/
    --root ${tests}/${root} --ocelot $<TARGET_FILE:ocelot>)
  set(name ${root}.${group})
  ocelot_suite(${name} ${ARGN} COMMAND ${accept})
  ocelot_suite(${name}.memory ${ARGN} COMMAND ${accept} --check memory)
  ocelot_suite(${name}.one_worker FULL COMMAND ${accept} --workers 1)
  ocelot_suite(${name}.llvm FULL LLVM COMMAND ${accept} --device llvm --timeout 600)
  # They share their compiled programs, which one of them should make.
  set_tests_properties(${name}.memory ${name}.one_worker ${name}.llvm PROPERTIES DEPENDS ${name})
  if(root STREQUAL acceptance)
    ocelot_suite(${name}.all_checks FULL COMMAND ${accept} --check all)
    set_tests_properties(${name}.all_checks PROPERTIES DEPENDS ${name})
  endif()
  if(name STREQUAL acceptance.basic)
    ocelot_suite(${name}.shared_cudart COMMAND ${accept} --cudart shared)
  endif()
endfunction()

file(GLOB groups CONFIGURE_DEPENDS RELATIVE ${tests} */programs/*/*.expected)
list(TRANSFORM groups REPLACE "/[^/]*$" "")
list(REMOVE_DUPLICATES groups)
foreach(path IN LISTS groups)
  string(REPLACE /programs/ ";" root_and_group ${path})
  if(path MATCHES "^acceptance/" AND NOT path MATCHES "/basic$")
    ocelot_programs(${root_and_group} FULL)
  else()
    ocelot_programs(${root_and_group})
  endif()
endforeach()

# Each defect is compiled twice, so the quick run has only the smallest group.
set(defects ${Python3_EXECUTABLE} ${tests}/acceptance/accept.py defects)
set(launcher --ocelot $<TARGET_FILE:ocelot>)
ocelot_suite(acceptance.defects.api COMMAND ${defects} ^api/ ${launcher})
foreach(group memory init race sync stream clean)
  ocelot_suite(acceptance.defects.${group} FULL COMMAND ${defects} ^${group}/ ${launcher})
endforeach()

ocelot_suite(acceptance.replay FULL COMMAND
  Python3::Interpreter ${tests}/checkpoints/replay_programs.py --ocelot $<TARGET_FILE:ocelot>)

ocelot_suite(end_to_end.docs.slow FULL COMMAND Python3::Interpreter ${tests}/end_to_end/test_docs.py
  ENVIRONMENT OCELOT_FULL=1)

ocelot_suite(unit.executive.random FULL COMMAND test_executive "many more*")

set(conform $<TARGET_FILE:ocelot> run --check none --
  ${Python3_EXECUTABLE} ${tests}/conformance/conform.py check --exact)
ocelot_suite(conformance COMMAND ${conform})
list(TRANSFORM conform REPLACE "^run$" "run;--device;llvm" OUTPUT_VARIABLE compiled)
ocelot_suite(conformance.llvm FULL LLVM COMMAND ${compiled})

file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
set(levels baseline)
if(features MATCHES " avx2")
  list(APPEND levels avx2)
endif()
if(features MATCHES " avx512vl")
  list(APPEND levels avx512)
endif()
foreach(level IN LISTS levels)
  ocelot_suite(conformance.${level} FULL COMMAND ${conform} ENVIRONMENT OCELOT_SIMD=${level})
endforeach()
